"""The shell: runs scripts in one session, and is the client that the session calls back."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from time import perf_counter

from minidb.engine.database import Database
from minidb.engine.session import Session, TransactionStatus
from minidb.errors import Notice, Span, SqlError, SqlState, as_sql_error
from minidb.frontends.files import PIECE_BYTES, decode_script, read_file, write_file
from minidb.frontends.repl.commands import run_command
from minidb.frontends.repl.output import Output
from minidb.frontends.repl.script import Script
from minidb.protocol.writers import localized
from minidb.sql import ast
from minidb.types.batch import Batch

STANDARD_INPUT = "<stdin>"


class ReportedError(Exception):
    """A script stopped at an error, which has been printed. Each script that included it stops too."""

    def __init__(self, error: SqlError) -> None:
        self.error = error


class Shell:
    def __init__(self, database: Database, output: Output) -> None:
        self.database = database
        self.session = Session(database, self)
        self.output = output
        self.timing = False
        self.restrict_key: str | None = None
        self.scripts: list[Script] = []
        """The scripts that are running. Each was included by the one before."""
        self.read_line: Callable[[], bytes] = sys.stdin.buffer.readline
        """Where COPY's data comes from when the script does not hold it."""
        self._engine_seconds = 0.0

    def connect(self, database_name: str, user: str | None = None) -> None:
        """If the new session cannot start, the old one goes on."""
        user = user or self.session.settings.session_user
        session = Session(self.database, self, user, database_name=database_name)
        self.disconnect()
        self.session = session

    def disconnect(self) -> None:
        if self.session.status is not TransactionStatus.IDLE:
            self.notify(Notice("WARNING", SqlState.ACTIVE_SQL_TRANSACTION, "rolling back a BEGIN that had no COMMIT"))
        self.close()

    def close(self) -> None:
        self.session.close()

    def load(self, path: str) -> Script:
        if path == "-":
            return Script(decode_script(sys.stdin.buffer.read(), STANDARD_INPUT), STANDARD_INPUT)
        script = Script(decode_script(b"".join(read_file(path)), path), path)
        # Scripts have no conditions, so one that includes itself could never stop.
        if _identity(path) in (_identity(running.name) for running in self.scripts if running.name):
            raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, f'script "{path}" includes itself')
        return script

    def run(self, script: Script) -> None:
        """Run to the end, or report the first error and raise `ReportedError`."""
        self.scripts.append(script)
        start = 0
        try:
            for start, end in script:
                text = script.text[start:end]
                if text.startswith("\\"):
                    run_command(self, text)
                else:
                    self.execute(text)
        except ReportedError:
            raise
        except (Exception, KeyboardInterrupt) as failure:
            error = as_sql_error(failure)
            if error.span:
                error.span = Span(start + error.span.start, start + error.span.end)
                start = min(error.span.start, len(script.text.rstrip()))
            self.output.error(error, script.text, f"{script.name}:{script.line_at(start)}: " if script.name else "")
            raise ReportedError(error) from None
        finally:
            self.scripts.pop()
            if script.name:  # a dump that fails half-way must not leave the prompt without its commands
                self.restrict_key = None

    def execute(self, sql: str) -> None:
        started = perf_counter()
        for statement in self.session.parse(sql):
            try:
                with closing(self.session.execute(statement)) as result:
                    self._engine_seconds = perf_counter() - started
                    if result.fields is not None:
                        batches = (localized(batch, self.session.settings.timezone) for batch in result)
                        self.output.rows(result.fields, self._timed(batches))
                self.session.sync()
            except BaseException:
                self.session.fail()  # Ctrl-C may have come while we were printing, unknown to the engine
                raise
            is_query = result.fields is not None and not isinstance(statement, ast.Insert | ast.Update | ast.Delete)
            if not (is_query or (isinstance(statement, ast.CopyTo) and statement.path in (None, "/dev/stdout"))):
                self.output.tag(result.tag)
            if self.timing:
                self.output.say(f"Time: {self._engine_seconds * 1000:.3f} ms", "dim")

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

    def copy_in(self, path: str | None, columns: int) -> Iterable[bytes]:
        if path is not None:
            return read_file(path)
        return [self.scripts[-1].take_data().encode()] if self.scripts[-1].holds_data else self._read_data()

    def copy_out(self, path: str | None, columns: int, pieces: Iterable[bytes]) -> None:
        if path is None or path == "/dev/stdout":
            self.output.data(pieces)
        else:
            write_file(path, pieces)

    def deallocate(self, name: str | None) -> None:
        if name is not None:
            raise SqlError(SqlState.INVALID_SQL_STATEMENT_NAME, f'prepared statement "{name}" does not exist')

    def _read_data(self) -> Iterator[bytes]:
        """Read no further than the end marker: what follows it is for the next COPY."""
        piece = bytearray()
        while (line := self.read_line()) not in (b"", b"\\.", b"\\.\n", b"\\.\r\n"):
            piece += line
            if len(piece) >= PIECE_BYTES:
                yield bytes(piece)
                piece.clear()
        yield bytes(piece)


def _identity(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))
