"""Named connections, so that one person can play both sides of a conflict between transactions.

A statement that may have to wait for a lock runs on a thread of its own. That thread and the shell take turns, and
never run at once: the statement hands back when it ends or has to wait, and goes on only when the shell says so.
Nothing is left to a race, so a script of several sessions prints the same each time.
"""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import TypeAlias

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionStatus

Report: TypeAlias = Callable[[], None]
"""A function that prints the result of a statement."""


class Task:
    """One statement on its thread. It does nothing until it is first advanced."""

    def __init__(self, session: Session, sql: str, work: Callable[[], Report]) -> None:
        self.sql = sql
        self.outcome: Report | BaseException | None = None
        self.was_interrupted = False
        self._session = session
        self._turns: SimpleQueue[None] = SimpleQueue()
        self._pauses: SimpleQueue[None] = SimpleQueue()
        Thread(target=self._run, args=[work], name="minidb session", daemon=True).start()

    def advance(self) -> None:
        """Let it run until it ends or has to wait. Ctrl-C cancels it."""
        self._turns.put(None)
        while True:
            try:
                self._pauses.get()
            except KeyboardInterrupt:
                self._session.cancel()
                self.was_interrupted = True
            else:
                break
        if self.was_interrupted:
            self.cancel()

    def cancel(self) -> None:
        self._session.cancel()
        while self.outcome is None:
            self.advance()

    def pause(self) -> None:
        """On its own thread: hand back to the shell."""
        self._pauses.put(None)
        self._turns.get()

    def _run(self, work: Callable[[], Report]) -> None:
        self._turns.get()
        try:
            self.outcome = work()
        except BaseException as error:
            self._session.fail()
            self.outcome = error
        finally:
            self._pauses.put(None)


class Connections:
    def __init__(self, first: Session) -> None:
        self.current = "main"
        self.sessions: dict[str, Session] = {}
        self.tasks: dict[str, Task] = {}
        """The statements that have not been reported yet, oldest first."""
        self.add(self.current, first)

    @property
    def current_session(self) -> Session:
        """The current session, even if it is waiting for a lock."""
        return self.sessions[self.current]

    @property
    def free_session(self) -> Session:
        """The current session, for running a statement. This raises if it is still waiting with an earlier one."""
        if self.current in self.tasks:
            hint = "Type \\session NAME to end the transaction that it waits for, or Ctrl-C to cancel its statement."
            raise SqlError(SqlState.OBJECT_IN_USE, f"session {self.current} is waiting for a lock", hint=hint)
        return self.current_session

    @property
    def could_block(self) -> bool:
        """Whether a session other than the current one may hold locks."""
        others = (session for name, session in self.sessions.items() if name != self.current)
        return bool(self.tasks) or any(session.status is not TransactionStatus.IDLE for session in others)

    def add(self, name: str, session: Session) -> None:
        self.sessions[name] = session
        session.on_wait = lambda: self._wait(name)

    def next_ready(self) -> str | None:
        """The session that has waited longest, of those that can go on or have given up."""
        for name, task in self.tasks.items():
            session = self.sessions[name]
            if session.is_waiting and (session.settings.lock_timeout or session.settings.statement_timeout):
                task.advance()  # only so that it looks at the clock
            if not session.is_waiting:
                return name
        return None

    def cancel_all(self) -> list[str]:
        """Abandon the statements that wait, and return the names of their sessions."""
        names = list(self.tasks)
        for name in names:
            self.tasks[name].cancel()
            del self.tasks[name]
        return names

    def _wait(self, name: str) -> None:
        if name in self.tasks:
            self.tasks[name].pause()
        elif self.could_block:  # this is the shell's own thread, so nobody would ever get to release the lock
            message, hint = "this command cannot wait for another session's lock", "End that session's transaction."
            raise SqlError(SqlState.LOCK_NOT_AVAILABLE, message, hint=hint)
