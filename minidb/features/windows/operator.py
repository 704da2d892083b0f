"""WindowAgg: add a column for each window call to rows that are already sorted.

Frames overlap, so aggregating each from scratch would take quadratic time. But states can be merged. Merge the rows
in pairs, and a frame is some whole pairs with perhaps an odd row on either side. Finding the state of the whole pairs
is the same problem at half the size, since neighbouring frames now ask for the same pairs. This is a segment tree,
built and read a level at a time. It never subtracts and never reorders, so it serves min and string_agg as it does sum.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from attrs import evolve, frozen

from minidb.features.windows.calls import Layout, Over, Stretches, WindowCall
from minidb.features.windows.frames import find_frames, runs
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.expressions.registry import Aggregate, Groups
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.logical import Definition, WithCalls, variables
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import ONE_ROW, Batch, Beside, Columns, combine
from minidb.kernel.types.collated import uncollated

WORKING_BYTES = 100  # for each row and window
FEW_ROWS = 2**19
"""Frames with no more rows than this in all are added up one row after another, so floats round as PostgreSQL's do."""


@frozen(eq=False)
class WindowAgg(Operator):
    child: Operator
    calls: tuple[WindowCall, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        windows = dict.fromkeys(call.over for call in self.calls)
        for over in windows:  # a bad offset is an error even if there are no rows
            if not any(offset.arguments or isinstance(offset, InputColumn) for offset in over.offsets):
                _offsets(over, ONE_ROW, context)
        if batch := self.child.collect(context):
            _working = Reservation(len(batch) * (WORKING_BYTES * len(windows) + 16 * len(self.calls)))
            layouts = {over: _lay_out(over, batch, context) for over in windows}
            results = [_evaluate(call, layouts[call.over], batch, context) for call in self.calls]
            yield from Beside(batch, Columns(results, len(batch))).split()

    def explain(self) -> list[str]:
        return ["WindowAgg", *(f"Window: {call}" for call in self.calls)]


def _offsets(over: Over, row: Batch, context: Context) -> list[Any]:
    offsets = [offset.evaluate(row, context).to_list()[0] for offset in over.offsets]
    for which, offset in zip(("starting", "ending"), offsets, strict=True):
        if offset is None:
            raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, f"frame {which} offset must not be null")
        if over.frame.unit != "range" and offset < 0:
            raise SqlError(SqlState.INVALID_PRECEDING_OR_FOLLOWING_SIZE, f"frame {which} offset must not be negative")
    return offsets


def _lay_out(over: Over, batch: Batch, context: Context) -> Layout:
    rows, offsets = np.arange(len(batch), dtype=np.int64), _offsets(over, batch[:1], context)
    partitions = runs([key.evaluate(batch, context) for key in over.partition_by], rows == 0)
    order_by = [key.evaluate(batch, context) for key in over.order_by]
    frames = cache(lambda: find_frames(over, offsets, order_by, layout))
    layout: Layout = Layout(rows, partitions, runs(order_by, rows == partitions.starts), frames)
    return layout


def _evaluate(call: WindowCall, layout: Layout, batch: Batch, context: Context) -> Column:
    check_interrupts()
    function = call.function
    if not isinstance(function, Aggregate):
        return function.body(layout, *(item.evaluate(batch, context) for item in call.inputs))
    states = _row_states(call, function, batch, context)
    pieces = [_frame_states(function, states, piece, context) for piece in layout.frames()]
    if len(pieces) > 1:
        whole = _merge(function, combine(pieces), np.tile(layout.rows, len(pieces)), len(batch))
        return uncollated(function.finish(*whole.columns))
    return uncollated(function.finish(*pieces[0].columns))


def _row_states(call: WindowCall, function: Aggregate, batch: Batch, context: Context) -> Batch:
    """The state of each row alone. It is empty if the row fails the filter or its argument is NULL."""
    rows = np.flatnonzero(is_true(call.condition.evaluate(batch, context)))
    inputs = [item.evaluate(batch[rows], context) if len(rows) else item.type.column([]) for item in call.inputs]
    if function.strict and inputs and inputs[0].nulls is not None:
        present = np.flatnonzero(~inputs[0].nulls)
        inputs[0] = Column(inputs[0].type, inputs[0].values, None, inputs[0].scale)
        inputs, rows = [column[present] for column in inputs], rows[present]
    check_interrupts()
    return Columns(function.start(Groups(rows, len(batch)), *inputs), len(batch))


def _frame_states(function: Aggregate, states: Batch, frames: Stretches, context: Context) -> Batch:
    """For each frame, its rows' states merged."""
    check_interrupts()
    is_new = (np.diff(frames.starts, prepend=-1) != 0) | (np.diff(frames.ends, prepend=-1) != 0)
    starts, ends = distinct = Stretches(frames.starts[is_new], frames.ends[is_new])
    if distinct.sizes.sum() <= 2 * len(states) + FEW_ROWS:  # whole partitions always come this way
        return _merge_each(function, states, distinct)[np.cumsum(is_new) - 1]
    inner = Stretches((starts + 1) // 2, np.maximum(ends // 2, (starts + 1) // 2))
    # A pair that no frame wants is left empty, or a sum across two partitions might overflow for nothing.
    paired = np.flatnonzero(_covered(inner, len(states) // 2).repeat(2))
    pairs = _merge(function, states[paired], paired // 2, len(states) // 2)
    middles = _frame_states(function, pairs, inner, context)
    left, right = (np.flatnonzero(edge & 1 & (starts < ends)) for edge in distinct)
    parts = combine([states[starts[left]], middles, states[ends[right] - 1]])
    merged = _merge(function, parts, np.concatenate([left, np.arange(len(starts)), right]), len(starts))
    return merged[np.cumsum(is_new) - 1]


def _merge_each(function: Aggregate, states: Batch, frames: Stretches) -> Batch:
    """List every row of every frame, and merge them as GROUP BY would."""
    check_interrupts()
    frame_of = np.arange(len(frames.starts)).repeat(frames.sizes)
    rows = np.arange(len(frame_of)) + (frames.ends - frames.sizes.cumsum())[frame_of]
    return _merge(function, states[rows], frame_of, len(frames.starts))


def _merge(function: Aggregate, states: Batch, groups: Array, count: int) -> Batch:
    check_interrupts()
    return Columns(function.merge(Groups(groups, count), *states.columns), count)


def _covered(stretches: Stretches, count: int) -> Array:
    """Which of `count` places are in some stretch: those by which more have started than ended.

    >>> _covered(Stretches(np.array([0, 1, 4]), np.array([2, 3, 5])), 5)
    array([ True,  True,  True, False,  True])
    """
    started, ended = (np.bincount(edges, minlength=count)[:count].cumsum() for edges in stretches)
    return np.asarray(started > ended)


# The logical node Window, and its operator. The kernel's rules treat it as they treat any node that adds columns.


class Window(WithCalls):
    """The input must already be sorted as the calls need it."""

    combines_rows = True


@make_operator.register
def _make_window(plan: Window, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    collated = [Definition(variable, _with_collation_keys(call, planner.collator)) for variable, call in plan.calls]
    calls = planner.place_calls(collated, WindowCall, child.outputs, plan.child)
    return Planned(WindowAgg(child.operator, calls), child.outputs + variables(plan.calls))


def _with_collation_keys(call: Expression, collator: Collator) -> Expression:
    """Partitions and peers are found by testing keys for equality, and min and max order their argument."""
    assert isinstance(call, WindowCall)
    compares = isinstance(call.function, Aggregate) and call.function.compares
    inputs = collator.for_order(*call.inputs) if compares else call.inputs
    over = evolve(call.over, arguments=(*collator.for_grouping(call.over.keys), *call.over.offsets))
    return evolve(call, arguments=(*inputs, call.condition, over))
