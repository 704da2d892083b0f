"""The memory tracker: it counts the memory that a statement uses, and enforces `max_query_memory`.

Memory is not measured. Code that is about to build something large first makes a *reservation* for it. If the
statement would pass its limit, the reservation raises an error, before the memory has been taken. A reservation
lasts as long as its Python object does, so it is usually stored beside the thing that it pays for.

>>> tracker = MemoryTracker(limit=1024)
>>> with tracker:
...     hash_table = Reservation(600)
...     sort_buffer = Reservation(600)
Traceback (most recent call last):
minidb.kernel.errors.SqlError: out of memory
>>> tracker.reserved
600
>>> del hash_table
>>> tracker.reserved
0

Most operators need no reservation of their own, because there is one in each batch that they keep, and in the sorting
and hashing code.
"""

import time
from collections.abc import Callable, Iterable
from typing import Any, Self

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import RUNNING, check_interrupts
from minidb.kernel.settings import BYTES

STEP_BYTES = 2**20
"""Less memory than this is not worth counting at once."""
STEP_SECONDS = 0.02


class MemoryTracker:
    """The memory of one statement. Inside `with tracker:`, this thread's reservations are charged to it."""

    def __init__(self, limit: int, charge_server: Callable[[int, int], None] = lambda change, total: None) -> None:
        """A limit of 0 means none. `charge_server` hears of each change, and may refuse it if the server is full."""
        self.reserved = 0
        self._limit = limit
        self._charge_server = charge_server

    def charge(self, change: int) -> None:
        if change > 0 and self._limit and self.reserved + change > self._limit:
            detail = f"The statement needs more than max_query_memory, which is {BYTES.show(self._limit)}."
            hint = "Look for a missing join condition or an endless recursion, or SET max_query_memory higher."
            raise SqlError(SqlState.OUT_OF_MEMORY, "out of memory", detail=detail, hint=hint)
        self._charge_server(change, self.reserved + change)
        self.reserved += change

    def __enter__(self) -> None:
        check, _ = RUNNING.get()
        self._previous = RUNNING.set((check, self))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        RUNNING.reset(self._previous)
        drop_traceback(error)


def drop_traceback(error: BaseException | None) -> None:
    """The traceback of a statement that has run away would keep its operators' variables alive, with all their rows."""
    if isinstance(error, SqlError) and error.state in (SqlState.OUT_OF_MEMORY, SqlState.QUERY_CANCELED):
        error.__traceback__ = None


class Reservation:
    """Some bytes that count against the running statement, until this object is freed or its `with` block ends."""

    __slots__ = ("_tracker", "size")

    def __init__(self, size: int = 0) -> None:
        _, self._tracker = RUNNING.get()
        self.size = 0
        self.resize(size)

    def resize(self, size: int) -> None:
        change = size - self.size
        if self._tracker and change:
            self._tracker.charge(change)
            self.size = size
            if change >= STEP_BYTES:  # filling this much memory takes a while
                check_interrupts()

    def add(self, size: int) -> None:
        self.resize(self.size + size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.resize(0)

    __del__ = __exit__


def check_room(size: int) -> None:
    """Raise an error unless the statement has room for this many more bytes. Nothing stays reserved."""
    if size >= STEP_BYTES:
        Reservation(size)


def interruptible_list(values: Iterable[Any]) -> list[Any]:
    """Like `list`, for values of which any one may be large or slow to make. It watches both memory and time."""
    result = []
    size, clock = 0, time.monotonic
    next_size, next_time = STEP_BYTES, clock() + STEP_SECONDS
    with Reservation() as reservation:
        for value in values:
            result.append(value)
            size += value.__sizeof__()
            if size > next_size or clock() > next_time:
                check_interrupts()
                reservation.resize(2 * size)  # the values will be copied once more, into a column
                next_size, next_time = size + STEP_BYTES, clock() + STEP_SECONDS
    return result


def untracked() -> MemoryTracker:
    """Lift the memory limits inside a `with` block. Work that frees memory must not be refused for lack of it."""
    return MemoryTracker(limit=0)


class uninterruptible:  # noqa: N801 - it is used as a function is
    """Lift the interrupts and the memory limits, for work that must not stop half way, such as a rollback."""

    def __enter__(self) -> None:
        self._previous = RUNNING.set((lambda: None, None))

    def __exit__(self, *exception: object) -> None:
        RUNNING.reset(self._previous)
