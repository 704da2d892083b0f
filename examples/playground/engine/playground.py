"""Two sessions that take turns on one thread.

A browser gives Python no threads, and yet one session must be able to wait for the other's lock. A session that waits
calls its `on_wait` again and again. So the other session's statements are run from inside that call:

    A: UPDATE ...                    The row is locked by B.
      on_wait
        B: SELECT ...                A is still waiting, so on_wait goes on.
        B: COMMIT                    This wakes A, so on_wait returns.
    A: ... goes on

The inner session never has to wait in its turn. It could only wait for the outer one, and that is a deadlock.
"""

import json
import os
from contextvars import Context
from pathlib import Path

from examples.playground.engine.console import Console
from examples.playground.engine.page import Page, tell
from examples.playground.engine.requests import Requests
from examples.playground.engine.saving import SavedFiles
from minidb.features import load_features
from minidb.features.durability.database import DurableDatabase
from minidb.kernel.errors import SqlError, SqlState, as_sql_error, unsupported
from minidb.tools import demo
from minidb.tools.csv_import import IMPORT
from minidb.tools.repl.commands import COMMANDS, run_command
from minidb.tools.repl.shell import Shell

DATABASE_FILE = "playground.db"
SAMPLE = Path(demo.__file__).with_name("university.sql")
LISTEN_SECONDS = 0.05
NOT_IN_BROWSER = {
    "\\session": 'Press "Two sessions" instead.',
    "\\queue": "It draws parallel workers, and a browser has none.",
    "\\export": 'Press "Download CSV" under a result instead.',
    "\\e": "The editor is above.",
    "\\x": "A wide result scrolls sideways instead.",
    "\\pager": "A long result is always shown a page at a time.",
}


class Playground:
    def __init__(self, page: Page, folder: str, wants_sample: bool) -> None:
        """`folder` holds the database's files. The user's own files go into a folder below it."""
        load_features()
        COMMANDS["\\import"] = IMPORT
        self._page = page
        path, user_folder = Path(folder, DATABASE_FILE), Path(folder, "files")
        is_new = not path.exists()
        self._saved = SavedFiles(path)
        user_folder.mkdir()
        os.chdir(user_folder)

        database = DurableDatabase(str(path))
        self._consoles = {name: Console(name, page, database, self._run_command, self._wait) for name in "AB"}
        self._requests = Requests(self._consoles)
        if is_new and wants_sample:
            self._load_sample(self._consoles["A"])
        self._report()

    def _load_sample(self, console: Console) -> None:
        try:
            for result in console.session.run(SAMPLE.read_text("utf-8")):
                result.close()
            console.database.checkpoint()  # so that the log shows only what the user does
        except SqlError as error:  # in a lab, a part of minidb may still be missing
            console.output.error(error, place="The sample tables could not be made. ")

    def handle(self, request: str) -> None:
        """Answer a request, and then run whatever it has given the sessions to do."""
        self._answer(request)
        while busy := [console for console in self._consoles.values() if console.has_work]:
            while busy[0].has_work:
                self._step(busy[0])

    def _step(self, console: Console) -> None:
        console.step()
        for name in self._requests.take_written_files():
            console.output.send("file", name=name)
        self._report()

    def _wait(self, console: Console) -> None:
        """Serve the other session and the page, until this session can go on or has to check for an error."""
        session, other = console.session, self._other(console)
        if not self._page.can_interrupt:
            message = "this statement would wait for the other session's lock"
            hint = "This browser does not let the page share memory with minidb, so a session cannot wait here."
            raise SqlError(SqlState.LOCK_NOT_AVAILABLE, message, hint=hint)
        if other.is_in_statement:  # this one statement has woken the other session, and then needed one of its locks
            raise SqlError(SqlState.LOCK_NOT_AVAILABLE, "in a browser, only one session can wait at a time")

        self._report()
        while session.is_waiting and not console.is_stopping():
            # In an empty context, the waiting statement's limits on time and memory do not apply.
            if other.has_work:
                Context().run(self._step, other)
            elif request := self._page.receive(LISTEN_SECONDS):
                Context().run(self._answer, request)
            elif session.settings.lock_timeout or session.settings.statement_timeout:
                return

    def _answer(self, message: str) -> None:
        request = json.loads(message)
        try:
            value, problem = getattr(self._requests, request["method"])(**request["arguments"]), None
        except Exception as error:
            value, problem = None, as_sql_error(error).message
        if request["method"] == "run":
            self._report()
        tell(self._page, "answer", value=value, error=problem)

    def _report(self) -> None:
        """Have the page save what is new in the files, and tell it what the sessions are doing."""
        database = self._consoles["A"].database
        assert isinstance(database, DurableDatabase)
        if pieces := self._saved.take_changes(database):
            tell(self._page, "save", pieces=pieces)
        tell(self._page, "state", sessions={name: _state(console) for name, console in self._consoles.items()})

    def _run_command(self, shell: Shell, line: str) -> None:
        command, other = line.split()[0].rstrip(";"), self._other(shell)
        if command in NOT_IN_BROWSER:
            raise unsupported(f"{command} in a browser", hint=NOT_IN_BROWSER[command])
        if command == "\\crash" and other.has_work:
            raise SqlError(SqlState.OBJECT_IN_USE, f"session {other.name} is in a statement", hint="Stop it first.")
        run_command(shell, line)
        if shell.database is not other.database:  # it has crashed, and the other session has gone with it
            other.start_on(shell.database)
            self._requests.watch_for_deadlocks()

    def _other(self, shell: Shell) -> Console:
        return next(console for console in self._consoles.values() if console is not shell)


def _state(console: Console) -> dict[str, object]:
    session = console.session
    return {
        "activity": "waiting" if session.is_waiting else "running" if console.has_work else "idle",
        "transaction": session.status,
        "isolation": session.settings.transaction_isolation,
        "pid": session.number,
    }
