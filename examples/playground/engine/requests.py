"""What the page can ask for. Each request is a method, and `Methods` in src/protocol.ts has its type."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from examples.playground.engine.console import Console
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.session import Session
from minidb.kernel.transactions import locks as kernel
from minidb.tools.dump.files import dump_pieces
from minidb.tools.inspection.heap import Heap, inspect_heap
from minidb.tools.inspection.index import Tree, inspect_index
from minidb.tools.inspection.locks import inspect_locks
from minidb.tools.inspection.log import Log, inspect_log
from minidb.tools.inspection.plan import Plan
from minidb.tools.inspection.tables import Tables, inspect_tables
from minidb.tools.spreadsheet import spreadsheet_csv

LOG_RECORDS = 60


class DrawnTree(NamedTuple):
    run_number: int
    before: Tree | None
    tree: Tree


class Requests:
    def __init__(self, consoles: dict[str, Console]) -> None:
        self._consoles = consoles
        self._run_number = 0
        self._trees: dict[str, DrawnTree] = {}
        self._deadlock: dict[str, object] | None = None
        self._known_files: set[tuple[str, int]] = set()
        self.watch_for_deadlocks()

    @property
    def _sessions(self) -> dict[str, Session]:
        return {name: console.session for name, console in self._consoles.items()}

    # Statements and their results

    def run(self, session: str, sql: str) -> None:
        if self._consoles[session].has_work:
            raise SqlError(SqlState.OBJECT_IN_USE, f"Session {session} has not finished its last statement.")
        self._consoles[session].begin(sql)
        self._run_number += 1
        self._deadlock = None

    def rows(self, session: str, result: int, start: int) -> list[tuple[str | None, ...]]:
        return self._consoles[session].output.kept.get(result).page(start)

    def too_large(self) -> None:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, "That is too large to send while a session waits for a lock.")

    # Files

    def spreadsheet(self, session: str, result: int) -> str:
        return _as_base64(spreadsheet_csv(*self._consoles[session].output.kept.get(result)))

    def dump(self) -> str:
        return _as_base64(dump_pieces(self._consoles["A"].database))

    def upload(self, name: str, base64: str) -> None:
        Path(name).write_bytes(b64decode(base64))
        self.take_written_files()

    def download(self, name: str) -> str:
        return _as_base64([Path(name).read_bytes()])

    def take_written_files(self) -> list[str]:
        """Return the names of the files that have been written since the last call, by COPY TO for example."""
        files = {(file.name, file.stat().st_mtime_ns) for file in Path().iterdir()}
        written, self._known_files = files - self._known_files, files
        return sorted(name for name, _ in written)

    # Pictures

    def tables(self, session: str) -> Tables:
        return inspect_tables(self._sessions[session])

    def plan(self, session: str) -> Plan | None:
        return self._consoles[session].plan

    def heap(self, session: str, table: str, first_page: int, first_slot: int) -> Heap:
        return inspect_heap(self._sessions[session], table, self._sessions, first_page, first_slot)

    def tree(self, session: str, index: str, key: list[str]) -> Tree:
        """The tree is compared with the last one that was drawn before the latest script ran."""
        drawn, before = self._trees.get(index), None
        if drawn:
            before = drawn.before if drawn.run_number == self._run_number else drawn.tree
        tree = inspect_index(self._sessions[session], index, key, before)
        self._trees[index] = DrawnTree(self._run_number, before, tree)
        return tree

    def log(self, session: str) -> Log:
        return inspect_log(self._sessions[session], LOG_RECORDS)

    def locks(self, session: str) -> dict[str, object]:
        return {"now": inspect_locks(self._sessions[session], self._sessions), "deadlock": self._deadlock}

    def watch_for_deadlocks(self) -> None:
        """A deadlock is gone as soon as it is found. So note the locks at the moment when its error is worded."""
        transactions = self._consoles["A"].database.transactions
        describe = transactions.describe_deadlock

        def note_and_describe(cycle: list[kernel.Locks]) -> str | None:
            for name, session in self._sessions.items():
                if session.transaction and session.transaction.locks is cycle[0]:
                    self._deadlock = {"victim": name, "locks": inspect_locks(session, self._sessions)}
            return describe(cycle)

        transactions.describe_deadlock = note_and_describe


def _as_base64(pieces: Iterable[bytes]) -> str:
    return b64encode(b"".join(pieces)).decode()
