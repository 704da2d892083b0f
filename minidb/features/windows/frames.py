"""Finding each row's partition, peers and frame in sorted rows.

An edge of a frame is some distance from the current row. ROWS counts that distance in rows and GROUPS in groups of
peers. RANGE measures it in the ORDER BY value, and has to search for the row that lies so far away.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minidb.features.dates import arithmetic as datetime_arithmetic
from minidb.features.dates.intervals import INTERVAL, Interval
from minidb.features.dates.types import DATE, TIME
from minidb.features.numeric import functions as numerics
from minidb.features.numeric.type import NUMERIC
from minidb.features.windows.calls import Edge, Layout, Over, Stretches
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.floats import DOUBLE, FloatType
from minidb.kernel.types.integers import IntegerType
from minidb.kernel.types.keys import normalized_key


def runs(keys: Sequence[Column], begins: Array) -> Stretches:
    """The run of equal keys that each row is in. A run also begins wherever `begins` is true.

    >>> runs([DOUBLE.column([7, 7, 7, None, None])], np.array([True, False, True, False, False]))
    Stretches(starts=array([0, 0, 2, 3, 3]), ends=array([2, 2, 3, 5, 5]))
    """
    begins = begins.copy()
    for word in (word for key in keys for word in interruptible(normalized_key(key), 1)):
        begins[1:] |= word[1:] != word[:-1]
    check_interrupts()
    borders = np.append(np.flatnonzero(begins), len(begins))
    return Stretches(borders[:-1].repeat(np.diff(borders)), borders[1:].repeat(np.diff(borders)))


def find_frames(over: Over, offsets: Sequence[Any], order_by: Sequence[Column], layout: Layout) -> list[Stretches]:
    rows, partitions, peers, _ = layout
    current = Stretches(rows, rows + 1)

    def find(edge: Edge, offset: Any, is_end: bool) -> Array:
        check_interrupts()
        if abs(edge) == Edge.UNBOUNDED_FOLLOWING:
            return partitions.ends if is_end else partitions.starts
        if over.frame.unit == "range" and edge.has_offset:
            return _measured(layout, order_by[0], over.directions[0].descending, edge, offset, is_end)
        begins = (current if over.frame.unit == "rows" else peers).starts == rows
        return _counted(begins, edge * min(offset, len(rows)) + is_end).clip(*partitions)

    starts = find(over.frame.start, offsets[0], is_end=False)
    ends = np.maximum(starts, find(over.frame.end, offsets[1], is_end=True))
    if not over.frame.exclude:
        return [Stretches(starts, ends)]
    gap = current if over.frame.exclude == "current row" else peers
    pieces = [(starts, gap.starts), *[current] * (over.frame.exclude == "ties"), (gap.ends, ends)]
    return [Stretches(first.clip(starts, ends), last.clip(starts, ends)) for first, last in pieces]


def _counted(begins: Array, distance: int) -> Array:
    """For each row, the start of the group that is `distance` groups after its own.

    >>> _counted(np.array([True, False, True, True]), 1)
    array([2, 2, 3, 4])
    """
    borders = np.append(np.flatnonzero(begins), len(begins))
    starts: Array = borders.take(np.cumsum(begins) - 1 + distance, mode="clip")
    return starts


def _measured(layout: Layout, key: Column, descending: bool, edge: Edge, offset: Any, is_end: bool) -> Array:
    """NULL is at no distance from any value, so a NULL's edges are its peers' and the search leaves them out."""
    edges = (layout.peers.ends if is_end else layout.peers.starts).copy()
    rows = np.flatnonzero(~key.null_mask())
    if len(rows):
        present = Column(key.type.unmodified, key.values[rows], None, key.scale)
        values, targets = _shifted(present, offset, -edge if descending else +edge, is_end != descending)
        comes_before = ((np.less, np.less_equal), (np.greater, np.greater_equal))[descending][is_end]
        low, high = (np.searchsorted(rows, border[rows]) for border in layout.partitions)
        # A binary search for every row at once: try a step, keep it where it falls short, and halve it.
        found = low
        for power in reversed(range(int((high - low).max()).bit_length())):
            check_interrupts()
            trial = np.minimum(found + 2**power, high)
            found = np.where(comes_before(values[trial - 1], targets), trial, found)
        edges[rows] = rows[low] + found - low
    # A month after January 31 at dawn is before a month after January 30 at dusk, but an edge never moves back.
    return np.maximum.accumulate(edges)


def _shifted(key: Column, offset: Any, sign: int, is_upper: bool) -> list[Array]:
    """The keys, and each key plus `sign * offset`, as arrays that can be compared."""
    if key.type == TIME:
        offset = offset.microseconds
    size = offset.length if isinstance(offset, Interval) else offset
    if size != size or size < 0:
        message = "invalid preceding or following size in window function"
        raise SqlError(SqlState.INVALID_PRECEDING_OR_FOLLOWING_SIZE, message)
    if isinstance(key.type, IntegerType) or key.type == TIME:
        return [key.values, datetime_arithmetic.exact_sum((key.values, 1), (np.array([offset]), sign))]
    if isinstance(key.type, FloatType):
        key = Column(DOUBLE, key.values.astype(np.float64))
        with np.errstate(all="ignore"):
            moved = Column(DOUBLE, key.values + sign * offset)
    elif key.type == NUMERIC:
        moved = (numerics.add if sign > 0 else numerics.subtract)(key, NUMERIC.column([offset]).repeat(len(key)))
    else:
        key = datetime_arithmetic.midnight(key) if key.type == DATE else key
        add = datetime_arithmetic.add_intervals if key.type == INTERVAL else datetime_arithmetic.add_interval
        step = INTERVAL.column([offset]).repeat(len(key))
        moved = add(key, step if sign > 0 else datetime_arithmetic.negate(step))
    if size != math.inf:
        return key.type.comparable(key, moved)
    # Infinity minus infinity could be any number, so that edge shuts none out.
    extremes = key.type.column([-sign * offset, offset if is_upper else -offset])
    values, targets, (opposite, widest) = key.type.comparable(key, moved, extremes)
    return [values, np.where(values == opposite, widest, targets)]
