"""Interrupts: how a running statement is stopped, by a cancel request or by `statement_timeout`.

No thread is ever stopped from outside, because that could leave a change half made. A cancel request only sets a flag.
The statement does its work in steps of a fraction of a second, and calls `check_interrupts` between them. That call
raises an error if the statement must stop. PostgreSQL does the same with its macro CHECK_FOR_INTERRUPTS.

>>> interrupts = Interrupts()
>>> with checking(interrupts.check):
...     check_interrupts()
...     interrupts.canceled = True  # another thread would do this
...     check_interrupts()
Traceback (most recent call last):
minidb.kernel.errors.SqlError: canceling statement due to user request

Most operators need no check of their own, because there is one in each scan, in `Batch.split`, in every call of a
function, and in the sorting and hashing code.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any, TypeVar

from attrs import define

from minidb.kernel.errors import CANCELED_BY_USER, SqlError, SqlState

Item = TypeVar("Item")

PAUSE_SECONDS = 0.01
"""How long a statement runs before it makes way for other threads."""

RUNNING: ContextVar[tuple[Callable[[], None], Any]] = ContextVar("running", default=(lambda: None, None))
"""The check and the memory tracker of this thread's statement. Code at any depth reaches them without an argument."""


@define(eq=False)
class Interrupts:
    """The reasons why one session's statement may have to stop."""

    deadline: float = math.inf
    canceled: bool = False
    _next_pause: float = math.inf
    started: float = 0

    def restart(self, timeout_milliseconds: int) -> None:
        """Start the clock for a new statement. A timeout of 0 means none."""
        now = self.started = time.monotonic()
        self.canceled = False
        self.deadline = now + timeout_milliseconds / 1000 if timeout_milliseconds else math.inf
        self._next_pause = now + PAUSE_SECONDS

    def check(self) -> None:
        if self.canceled:
            raise SqlError(SqlState.QUERY_CANCELED, CANCELED_BY_USER)
        now = time.monotonic()
        if now > self.deadline:
            raise SqlError(SqlState.QUERY_CANCELED, "canceling statement due to statement timeout")
        if now > self._next_pause:
            # Python forces a switch of threads only if one thread holds the interpreter lock for a long time. A thread
            # that calls NumPy often releases the lock for an instant, and has it back before any other thread wakes.
            # Without this sleep, it could keep the other sessions out for seconds.
            self._next_pause = now + PAUSE_SECONDS
            time.sleep(1e-6)


def check_interrupts() -> None:
    """Raise an error if the running statement must stop. Outside a statement, do nothing."""
    check, _ = RUNNING.get()
    check()


@contextmanager
def checking(check: Callable[[], None]) -> Iterator[None]:
    """Make `check_interrupts` call this function, inside a `with` block."""
    _, tracker = RUNNING.get()
    previous = RUNNING.set((check, tracker))
    try:
        yield
    finally:
        RUNNING.reset(previous)


def interruptible(items: Iterable[Item], step: int = 4096) -> Iterator[Item]:
    """Return the same items, with a check after every `step` of them. Use it for a long loop of quick turns.

    >>> list(interruptible("abcde", step=2))
    ['a', 'b', 'c', 'd', 'e']
    """

    def runs(rest: Iterator[Item]) -> Iterator[list[Item]]:
        while len(run := list(islice(rest, step))) == step:
            yield run
            check_interrupts()
        yield run

    return chain.from_iterable(runs(iter(items)))  # `chain` hands out the items, so Python runs only once for each run
