"""A sequence: a counter that hands out numbers.

Its definition is in the catalog and rolls back. The counter does not, so nobody waits to learn whether a number
will be used, and a failed INSERT leaves a gap.
"""

import threading
from collections.abc import Iterable

import numpy as np
from attrs import define, field, frozen

from minidb.features.sequences.functions import SequenceName
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression, calls_to
from minidb.kernel.types.column import Array
from minidb.kernel.types.integers import IntegerType


@define
class Counter:
    last: int
    is_called: bool = False
    """Whether `last` has been handed out. If not, it comes next."""
    lock: threading.Lock = field(factory=threading.Lock, init=False)


@frozen(eq=False)
class Sequence:
    oid: int
    schema: str
    name: str
    type: IntegerType
    increment: int
    low: int
    high: int
    start: int
    counter: Counter
    cycles: bool = False
    owner: tuple[int, int] | None = None
    """The (oid, column number) that it is dropped with."""
    is_identity: bool = False
    """Whether its owner is an identity column, which cannot be without it."""

    def take(self, count: int) -> Array:
        """The next numbers, a whole run of them in one step."""
        runs, counter, step = [], self.counter, self.increment
        origin, limit = (self.low, self.high) if step > 0 else (self.high, self.low)
        with counter.lock:
            while count:
                first = counter.last + step * counter.is_called
                if not self.low <= first <= self.high:
                    if not self.cycles:
                        end = "maximum" if step > 0 else "minimum"
                        message = f'nextval: reached {end} value of sequence "{self.name}" ({limit})'
                        raise SqlError(SqlState.SEQUENCE_GENERATOR_LIMIT_EXCEEDED, message)
                    first = origin
                length = min(count, (limit - first) // step + 1)
                runs.append(first + step * np.arange(length))
                counter.last, counter.is_called, count = first + step * (length - 1), True, count - length
        return np.concatenate(runs)

    def skip(self, value: int) -> None:
        """Hand out nothing up to `value` from now on."""
        with self.counter.lock:
            if self.increment > 0 and value >= self.counter.last:
                self.counter.last, self.counter.is_called = min(value, self.high), True

    def set(self, value: int, is_called: bool) -> None:
        if not self.low <= value <= self.high:
            message = f'setval: value {value} is out of bounds for sequence "{self.name}" ({self.low}..{self.high})'
            raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, message)
        with self.counter.lock:
            self.counter.last, self.counter.is_called = value, is_called


def need_row_order(expressions: Iterable[Expression]) -> bool:
    """Whether two calls may use the same sequence, as `nextval('s'), currval('s')` do.

    Computing a whole column at a time would then show, so these expressions must be given one row at a time.
    """
    calls = calls_to(expressions, "nextval", "currval", "setval", "lastval")
    distinct = {name.oid for call in calls for name in call.arguments if isinstance(name, SequenceName)}
    return len(calls) > max(len(distinct), 1)
