"""Ctrl-C, for the front ends that run the engine in the main thread.

Python turns Ctrl-C into an exception at whichever instruction is running, which may be half-way through a commit.
Here it cancels the statement instead, and the engine stops at its next check. Only code that changes nothing is
interrupted on the spot: a front end's own, which may be waiting for a terminal or a pipe and would never check.

The handler is changed twice for each statement. `signal` is a wrapper around `_signal` that turns results into enums,
and that would take a sixth of a short statement's time.
"""

import _signal  # type: ignore[import-not-found]
import signal
import threading
import time
from types import FrameType
from typing import Self

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.session import Session

PATIENCE_SECONDS = 2
"""After this long, a second Ctrl-C interrupts anything, such as an endless loop in somebody's own SQL function."""


class CtrlC:
    """Around the running of statements. Whatever error ends it, the session's transaction fails too."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._pressed_at: float | None = None
        is_main = threading.get_ident() == threading.main_thread().ident
        self._is_ours = is_main and _signal.getsignal(signal.SIGINT) is signal.default_int_handler

    def __enter__(self) -> Self:
        if self._is_ours:  # a program with a handler of its own keeps it
            _signal.signal(signal.SIGINT, self._on_signal)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error:
                self._session.fail()
        finally:
            if self._is_ours:
                _signal.signal(signal.SIGINT, signal.default_int_handler)
        if not error or (isinstance(error, SqlError) and error.state is SqlState.QUERY_CANCELED):
            self.check()

    def check(self) -> None:
        """A session forgets a cancellation that comes between two statements, so ask here before each."""
        if self._pressed_at is not None:
            raise KeyboardInterrupt from None

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self._session.cancel()
        self._pressed_at = self._pressed_at or time.monotonic()
        module = frame.f_globals.get("__name__", "") if frame else ""
        is_harmless = module.startswith("minidb.tools.") and module != __name__
        if is_harmless or time.monotonic() > self._pressed_at + PATIENCE_SECONDS:
            raise KeyboardInterrupt
