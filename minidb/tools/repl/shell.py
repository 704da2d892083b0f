"""The shell, which runs scripts. A line that is typed at the prompt is a short script too.

`Shell.run` takes a script's pieces in order. It gives a backslash command to commands.py, and SQL to `Shell.execute`,
which runs it in the current session and prints the result. A session calls the shell back for notices and COPY data.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from time import perf_counter
from typing import Any

from minidb.features.copy.clients import CopyShape
from minidb.features.copy.grammar import CopyFrom, CopyTo
from minidb.kernel.errors import CANCELED_BY_USER, Notice, Span, SqlError, SqlState, as_sql_error, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Client
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.kernel.types.batch import Batch, in_session
from minidb.tools.files import (
    DUMP_MARK,
    PIECE_BYTES,
    STDOUT,
    decode_script,
    read_file,
    real_path,
    stored_version,
    write_file,
)
from minidb.tools.interrupts import CtrlC
from minidb.tools.opening import first_database_name
from minidb.tools.repl.connections import Connections, Report, Task
from minidb.tools.repl.hints import hint_for
from minidb.tools.repl.output import Output
from minidb.tools.repl.progress import Progress
from minidb.tools.repl.saving import Saver
from minidb.tools.repl.script import Script
from minidb.tools.repl.tables import clip

STANDARD_INPUT = "<stdin>"


class ReportedError(Exception):
    """A script stopped at an error, which has been printed. Each script that included it stops too."""

    def __init__(self, error: SqlError) -> None:
        self.error = error


class Shell(Client):
    def __init__(self, database: Database, output: Output, run_command: Callable[["Shell", str], None]) -> None:
        """`run_command` runs a line that starts with a backslash. See commands.py."""
        self._run_command = run_command
        self.output = output
        self.start_on(database)
        self.timing = False
        self.last_statement = ""
        self.stops_on_error = True
        self.restrict_key: str | None = None
        self.scripts: list[Script] = []
        """The scripts that are running. Each was included by the one before."""
        self.read_line: Callable[[], bytes] = sys.stdin.buffer.readline
        """Where COPY's data comes from when the script does not hold it."""
        self._engine_seconds = 0.0
        self._error_count = 0

    def start_on(self, database: Database) -> None:
        self.database = database
        self.connections = Connections(Session(database, self, database_name=first_database_name(database)))
        self.saver = Saver(database)
        self.drawn_trees: dict[str, Any] = {}
        r"""What `\index` last drew of each index, so that it can mark the nodes that have split since."""

    @property
    def session(self) -> Session:
        return self.connections.free_session

    def connect(self, database_name: str, user: str | None = None) -> None:
        """If the new session cannot start, the old one goes on."""
        old = self.session  # first, since asking for one that waits is an error
        session = Session(self.database, self, user or old.settings.session_user, database_name=database_name)
        self._disconnect(old)
        self.connections.add(self.connections.current, session)

    def disconnect(self) -> None:
        self.refuse_waiting()
        for session in self.connections.sessions.values():
            self._disconnect(session)

    def refuse_waiting(self) -> None:
        """At the end of the scripts, a statement that still waits will never run."""
        if names := self.connections.cancel_all():
            message = f"session {names[0]} was still waiting for a lock, so its statement was canceled"
            raise SqlError(SqlState.QUERY_CANCELED, message)

    def close(self) -> None:
        self.connections.cancel_all()  # first, or a rollback below would let one of them through
        for session in self.connections.sessions.values():
            session.close()

    def _disconnect(self, session: Session) -> None:
        if session.status is not TransactionStatus.IDLE:
            self.notify(Notice("WARNING", SqlState.ACTIVE_SQL_TRANSACTION, "rolling back a BEGIN that had no COMMIT"))
        session.close()

    def load(self, path: str) -> Script:
        if path == "-":
            return Script(decode_script(sys.stdin.buffer.read(), STANDARD_INPUT), STANDARD_INPUT)
        script = Script(decode_script(b"".join(read_file(path)), path), path)
        # Scripts have no conditions, so one that includes itself could never stop.
        if real_path(path) in (real_path(running.name) for running in self.scripts if running.name):
            raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, f'script "{path}" includes itself')
        return script

    def run_file(self, path: str) -> Script:
        """Run a script. If it is a dump and all of it loads, then a later dump may replace it."""
        version = stored_version(path)  # before reading, so that a version written meanwhile is not taken for loaded
        had_changes, earlier_errors = self.saver.has_unsaved_changes, self._error_count
        script = self.load(path)
        self.run(script)
        is_whole = self._error_count == earlier_errors and not script.has_quit
        if version and is_whole and script.text.startswith(DUMP_MARK):
            self.saver.allow_replacing(version)
            if not had_changes:
                self.saver.mark_saved()
        return script

    def run(self, script: Script) -> None:
        """Run to the end, or report the first error and raise `ReportedError`."""
        self.scripts.append(script)
        progress = Progress(self.output.status, script.name or "", len(script.text))
        start = 0
        try:
            for start, end in script:
                text = script.text[start:end]
                with self._reporting(script, start, text):
                    if script.name:
                        progress.show(start)
                    if text.startswith("\\"):
                        self._run_command(self, text)
                    else:
                        if not script.name:
                            self.last_statement = text
                        self.execute(text)
                self.resume_ready(script, start)
        except KeyboardInterrupt:  # it came between two statements, and the user must still learn that the rest is lost
            with self._reporting(script, start):
                raise
        finally:
            self.scripts.pop()
            self.output.status("")
            if script.name:  # a dump that fails half-way must not leave the prompt without its commands
                self.restrict_key = None

    @contextmanager
    def _reporting(self, script: Script, start: int, statement: str = "") -> Iterator[None]:
        """Print any error with its place in the script. Raise `ReportedError` if the script should stop there."""
        try:
            yield
        except ReportedError:
            raise
        except (Exception, KeyboardInterrupt) as failure:
            self._error_count += 1
            error = as_sql_error(failure)
            error.hint = hint_for(error, statement)
            if error.span:
                error.span = Span(start + error.span.start, start + error.span.end)
                start = min(error.span.start, len(script.text.rstrip()))
            self.output.error(error, script.text, f"{script.name}:{script.line_at(start)}: " if script.name else "")
            is_ctrl_c = error.message == CANCELED_BY_USER
            if self.stops_on_error or is_ctrl_c or self.output.reader_left:
                raise ReportedError(error) from None

    def execute(self, sql: str) -> None:
        started, session = perf_counter(), self.session
        for statement in session.parse(sql):
            reads_input = isinstance(statement, CopyFrom) and statement.path is None  # which cannot be put off
            if self.connections.could_block and not reads_input:
                work = partial(self._run_apart, session, statement, started)
                self.connections.tasks[self.connections.current] = Task(session, sql, work)
                self._advance(self.connections.current)
                continue
            with CtrlC(session):
                with closing(session.execute(statement)) as result:
                    self._engine_seconds = perf_counter() - started
                    if result.fields is not None:
                        self.output.rows(result.fields, self._timed(_batches(result, session)))
                session.commit_implicit()
                self._report(statement, result, self._engine_seconds)

    def resume_ready(self, script: Script, start: int = 0) -> None:
        """Go on with the statements whose wait is over. Their errors get the place of what ended it."""
        while name := self.connections.next_ready():
            with self._reporting(script, start):
                task = self.connections.tasks[name]
                verb = "resumes" if task.outcome is None else "gives up"
                self.output.say(clip(f"{name} {verb}: {' '.join(task.sql.split())}", 80), "yellow")
                try:
                    self._advance(name)
                except SqlError as error:
                    error.span = None
                    raise

    def _advance(self, name: str) -> None:
        """Let a session's statement run on its thread. Then print its result, or say that it is waiting."""
        task = self.connections.tasks[name]
        if task.outcome is None:
            task.advance()
        if task.outcome is None:
            self.output.say(f"{name} is waiting for a lock.", "yellow")
            return
        del self.connections.tasks[name]
        if isinstance(task.outcome, BaseException):
            raise task.outcome
        task.outcome()
        if task.was_interrupted:  # too late for the statement, but not for the rest of the script
            raise KeyboardInterrupt

    def _run_apart(self, session: Session, statement: ast.Statement, started: float) -> Report:
        """On a task's thread. The rows are kept for the shell to print, and count as a statement's memory does."""
        tracker = session.memory_tracker()
        with closing(session.execute(statement)) as result, tracker:
            batches = [batch.copy() for batch in _batches(result, session)]
        session.commit_implicit()
        seconds = perf_counter() - started

        def report() -> None:
            if result.fields is not None:
                self.output.rows(result.fields, batches)
            self._report(statement, result, seconds)

        return report

    def _report(self, statement: ast.Statement, result: Result, seconds: float) -> None:
        is_query = result.fields is not None and not isinstance(statement, ast.Insert | ast.Update | ast.Delete)
        if not (is_query or (isinstance(statement, CopyTo) and statement.path in (None, STDOUT))):
            self.output.tag(result.tag)
        if self.timing:
            self.output.say(f"Time: {seconds * 1000:.3f} ms", "dim")

    def _timed(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Queries run while their rows are printed, and the terminal's slowness is not theirs."""
        while True:
            started = perf_counter()
            batch = next(batches, None)
            self._engine_seconds += perf_counter() - started
            if batch is None:
                return
            yield batch

    # What the session asks of its client

    def notify(self, notice: Notice) -> None:
        self.output.notice(notice)

    def copy_in(self, path: str | None, shape: CopyShape) -> Iterable[bytes]:
        if path is not None:
            return self.output.progress(read_file(path), path, _size(path))
        _refuse_binary(shape)
        if not self.scripts[-1].holds_data:
            return self._read_data() if sys.stdin.isatty() else self.output.progress(self._read_data(), "COPY", None)
        data = self.scripts[-1].take_data().encode()
        pieces = (data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES))
        return self.output.progress(pieces, "COPY", len(data))

    def copy_out(self, path: str | None, shape: CopyShape, pieces: Iterable[bytes]) -> None:
        if path is None or path == STDOUT:
            _refuse_binary(shape)
            self.output.data(pieces)
        else:
            write_file(path, pieces)

    def _read_data(self) -> Iterator[bytes]:
        """Read no further than the end marker: what follows it is for the next COPY."""
        piece = bytearray()
        while (line := self.read_line()) not in (b"", b"\\.", b"\\.\n", b"\\.\r\n"):
            piece += line
            if len(piece) >= PIECE_BYTES:
                yield bytes(piece)
                piece.clear()
        yield bytes(piece)


def _refuse_binary(shape: CopyShape) -> None:
    if shape.is_binary:
        raise unsupported("binary COPY among a script's text", hint="Name a file instead.")


def _batches(result: Result, session: Session) -> Iterator[Batch]:
    return (in_session(batch, session.settings) for batch in result)


def _size(path: str) -> int | None:
    location = os.path.expanduser(path)
    return os.path.getsize(location) if os.path.isfile(location) else None
