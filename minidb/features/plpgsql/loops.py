"""The loops. They differ only in what happens before each turn, so each kind is a generator that yields once a turn."""

from collections.abc import Iterator
from functools import singledispatch
from itertools import repeat

from minidb.features.plpgsql import syntax
from minidb.features.plpgsql.activation import Activation
from minidb.features.plpgsql.interpreter import Signal, run, run_all
from minidb.features.routines.values import result_type, rows_in
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.integers import INTEGER


@run.register
def _loop(loop: syntax.Loop, frame: Activation) -> Signal:
    count, signal = 0, None
    for _ in turns(loop, frame):
        count += 1
        signal = run_all(loop.body, frame)
        if isinstance(signal, syntax.Jump) and signal.label in (None, loop.label):
            continues, signal = signal.continues, None
            if not continues:
                break
        elif signal:
            break
    if type(loop) not in (syntax.Loop, syntax.While):
        frame.note_rows(count, sets_row_count=False)
    return signal


@singledispatch
def turns(loop: syntax.Loop, frame: Activation) -> Iterator[None]:
    return repeat(None)


@turns.register
def _while(loop: syntax.While, frame: Activation) -> Iterator[None]:
    while frame.is_true(loop.condition):
        yield


@turns.register
def _for_range(loop: syntax.ForRange, frame: Activation) -> Iterator[None]:
    first, last, step = (frame.value_as(INTEGER, each, "a bound or the step of a FOR loop") for each in loop.bounds)
    if step <= 0:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "BY value of FOR loop must be greater than zero")
    for number in range(first, last - 1, -step) if loop.reverse else range(first, last + 1, step):
        frame.values[loop.counter.slot] = TypedValue(INTEGER, number)
        yield


@turns.register
def _for_rows(loop: syntax.ForRows, frame: Activation) -> Iterator[None]:
    """The query runs to its end first, so that nothing in the body can disturb it, not even COMMIT."""
    run_all(loop.arguments, frame)
    result = frame.start_query(loop.query)
    batches, row_type = [batch.copy() for batch in result], result_type(result)
    if not batches:
        frame.assign_row(loop.targets, TypedValue(row_type, None))
    for row in rows_in(batches):
        frame.assign_row(loop.targets, TypedValue(row_type, row))
        yield


@turns.register
def _for_each(loop: syntax.ForEach, frame: Activation) -> Iterator[None]:
    array_type, items = frame.evaluate(loop.array)
    if items is None:
        raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, "FOREACH expression must not be null")
    if array_type.element is None:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"FOREACH expression must yield an array, not type {array_type}")
    for item in items:
        if array_type.element.fields:
            frame.assign_row(loop.targets, TypedValue(array_type.element, item))
        else:
            frame.assign(loop.targets[0], TypedValue(array_type.element, item))
        yield
