"""The guard: how code at any depth asks whether its statement must stop, and says what memory it holds.

Nobody is stopped from outside, which could leave a change half made. Instead, work comes in steps of a fraction of a
second with a check between them. Memory is not measured either: whoever is about to keep some takes a `Hold` first.

A statement's guard is in force while its thread works for it, so that a sort or a string function can reach it
without being handed a context. Where no guard is in force, nothing is limited.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any, TypeVar

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.settings import BYTES

Item = TypeVar("Item")

STEP_BYTES = 2**20
STEP_SECONDS = 0.02


class Guard:
    def __init__(
        self, check: Callable[[], None], limit: int, total: Callable[[int, int], None] = lambda change, held: None
    ) -> None:
        """`check` raises if the statement must stop. `total` is told of each change in memory, and may refuse it."""
        self.check = check
        self.held = 0
        self._limit = limit
        self._total = total
        self._lock = threading.RLock()  # the garbage collector may end a hold at any time, in any thread

    def charge(self, change: int) -> None:
        with self._lock:
            if change > 0 and self._limit and self.held + change > self._limit:
                detail = f"The statement needs more than max_query_memory, which is {BYTES.show(self._limit)}."
                hint = "Look for a missing join condition or an endless recursion, or SET max_query_memory higher."
                raise SqlError(SqlState.OUT_OF_MEMORY, "out of memory", detail=detail, hint=hint)
            self._total(change, self.held + change)
            self.held += change

    def __enter__(self) -> None:
        """Put the guard in force for this thread."""
        self._before = _current.set(self)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _current.reset(self._before)
        if error and isinstance(error, SqlError) and error.state in (SqlState.OUT_OF_MEMORY, SqlState.QUERY_CANCELED):
            error.__traceback__ = None  # or whoever keeps the error would keep all of a runaway's rows


_current: ContextVar[Guard | None] = ContextVar("guard", default=None)


def unguarded() -> Guard:
    """For work that must not be stopped half way, such as a rollback."""
    return Guard(lambda: None, 0)


def check_interrupts() -> None:
    if guard := _current.get():
        guard.check()


def uncounted() -> Guard:
    """For work that makes room, and so must not be refused for want of it. It can still be stopped."""
    guard = _current.get()
    return Guard(guard.check if guard else lambda: None, 0)


class Hold:
    """Some bytes that count against the running statement for as long as this object lives."""

    __slots__ = ("_guard", "size")

    def __init__(self, size: int = 0) -> None:
        self._guard, self.size = _current.get(), 0
        self.resize(size)

    def resize(self, size: int) -> None:
        if self._guard and (change := size - self.size):
            self._guard.charge(change)
            self.size = size
            if change >= STEP_BYTES:  # much memory means much work
                self._guard.check()

    def add(self, size: int) -> None:
        self.resize(self.size + size)

    def __enter__(self) -> "Hold":
        return self

    def __exit__(self, *exception: object) -> None:
        self.resize(0)

    __del__ = __exit__


def require(size: int) -> None:
    """Refuse to go on unless there is room for so many bytes."""
    if size >= STEP_BYTES:
        Hold(size)


def trim_heap() -> None:
    """glibc keeps freed memory for the thread that had it, where it is of no use to tables or other sessions."""
    import ctypes  # few sessions get this far

    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def paced(items: Iterable[Item], step: int = 4096) -> Iterator[Item]:
    """The same items, with a check after each `step` of them. It is for long loops whose every turn is quick."""

    def runs(rest: Iterator[Item]) -> Iterator[list[Item]]:
        while len(run := list(islice(rest, step))) == step:
            yield run
            check_interrupts()
        yield run

    return chain.from_iterable(runs(iter(items)))


def gathered(values: Iterable[Any]) -> list[Any]:
    """`list`, for values of which any one may be large or slow to make."""
    result, size, clock = [], 0, time.monotonic
    next_size, next_time = STEP_BYTES, clock() + STEP_SECONDS
    with Hold() as hold:
        for value in values:
            result.append(value)
            if (size := size + value.__sizeof__()) > next_size or clock() > next_time:
                check_interrupts()
                hold.resize(2 * size)  # they will be copied once more, into a column
                next_size, next_time = size + STEP_BYTES, clock() + STEP_SECONDS
    return result
