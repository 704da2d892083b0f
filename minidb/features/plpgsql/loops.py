"""The loops. They differ only in what happens before each turn, so each kind is a generator that yields once a turn."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from attrs import frozen

from minidb.features.plpgsql.activation import Activation, Sql
from minidb.features.plpgsql.statements import Body, Jump, Signal
from minidb.features.routines.fragments import Fragment, Reference, Variable
from minidb.features.routines.values import result_type, rows_in
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.integers import INTEGER

Turns: TypeAlias = Callable[[Activation], Iterator[None]]
"""One of the generators below, which the parser has given all its arguments but the frame."""


@frozen
class Loop:
    label: str | None
    turns: Turns
    body: Body
    sets_found: bool

    def run(self, frame: Activation) -> Signal:
        count, signal = 0, None
        for _ in self.turns(frame):
            count += 1
            signal = self.body.run(frame)
            if isinstance(signal, Jump) and signal.label in (None, self.label):
                continues, signal = signal.continues, None
                if not continues:
                    break
            elif signal:
                break
        frame.note_rows(count, self.sets_found, sets_row_count=False)
        return signal


def while_true(condition: Fragment | None, frame: Activation) -> Iterator[None]:
    """A plain LOOP has no condition."""
    while condition is None or frame.is_true(condition):
        yield


def for_range(counter: Variable, bounds: list[Fragment], reverse: bool, frame: Activation) -> Iterator[None]:
    first, last, step = (frame.value_as(INTEGER, each, "a bound or the step of a FOR loop") for each in bounds)
    if step <= 0:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "BY value of FOR loop must be greater than zero")
    for number in range(first, last - 1, -step) if reverse else range(first, last + 1, step):
        frame.values[counter.slot] = TypedValue(INTEGER, number)
        yield


def for_rows(targets: list[Reference], query: Sql, cursor_arguments: Body, frame: Activation) -> Iterator[None]:
    """The query runs to its end first, so that nothing in the body can disturb it, not even COMMIT."""
    cursor_arguments.run(frame)
    result = frame.start_query(query)
    batches, row_type = [batch.copy() for batch in result], result_type(result)
    if not batches:
        frame.assign_row(targets, TypedValue(row_type, None))
    for row in rows_in(batches):
        frame.assign_row(targets, TypedValue(row_type, row))
        yield


def for_each(targets: list[Reference], array: Fragment, frame: Activation) -> Iterator[None]:
    array_type, items = frame.evaluate(array)
    if items is None:
        raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, "FOREACH expression must not be null")
    if array_type.element is None:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"FOREACH expression must yield an array, not type {array_type}")
    for item in items:
        if array_type.element.fields:
            frame.assign_row(targets, TypedValue(array_type.element, item))
        else:
            frame.assign(targets[0], TypedValue(array_type.element, item))
        yield
