"""Transaction blocks: what BEGIN, SAVEPOINT, COMMIT, ROLLBACK and an error do to a session.

Every statement runs in a transaction. Outside BEGIN ... COMMIT that is an *implicit* one, which commits by itself.

    IDLE --BEGIN--> IN_BLOCK --an error--> FAILED
      ^                |   ^                |  |
      |                |   +--ROLLBACK TO---+  |
      +----------------+---COMMIT, ROLLBACK----+

An error rolls back at once, to the last savepoint if there is one, so that nobody waits for the locks of a transaction
that has failed. The block then refuses every statement until the client rolls back too. In this way half of a
transaction can never be committed by mistake.
"""

from enum import StrEnum
from typing import NamedTuple

from minidb.kernel.errors import SqlError, SqlState, as_sql_error
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.session.portals import Portals
from minidb.kernel.session.state import SavedSettings, SessionState
from minidb.kernel.storage.heap import Heap
from minidb.kernel.transactions.transactions import Transaction


class TransactionStatus(StrEnum):
    IDLE = "I"
    IN_BLOCK = "T"
    FAILED = "E"


class Savepoint(NamedTuple):
    name: str
    statement: int
    settings: SavedSettings


class TransactionBlock:
    def __init__(self, state: SessionState) -> None:
        self.status = TransactionStatus.IDLE
        self.state = state
        self.portals = Portals(state)
        self._queries: dict[Result, int] = {}
        """The queries whose rows are still being read, each with the command id that it started under."""
        self._savepoints: list[Savepoint] = []

    def open(self) -> Transaction:
        """Return the session's transaction, after starting one if there is none."""
        state = self.state
        if state.transaction is None:
            state.transaction = Transaction(state.database.transactions, state.while_waiting)
        return state.transaction

    @property
    def is_open(self) -> bool:
        """Whether the session is inside a block, or an earlier statement of the same text has begun a transaction."""
        return self.state.transaction is not None or self.status is not TransactionStatus.IDLE

    def keep_snapshot(self) -> None:
        """Make the open transaction keep one snapshot from now on, as if REPEATABLE READ had begun here."""
        transaction = self.open()
        if not transaction.transaction_snapshot:
            transaction.has_read = False
            transaction.active_snapshots.remove(transaction.start_statement("repeatable read"))

    def add_query(self, query: Result) -> None:
        """Remember a running query, because the end of the transaction must stop it."""
        self._queries[query] = self.open().command_id

    def remove_query(self, query: Result) -> None:
        del self._queries[query]

    def commit_implicit(self) -> None:
        if self.status is TransactionStatus.IDLE:
            try:
                self.end(commit=True)
            except (Exception, KeyboardInterrupt) as error:
                self.fail()
                raise as_sql_error(error) from error.__cause__

    def run(self, statement: ast.TransactionControl) -> Result:
        match statement:
            case ast.Begin():
                if self.status is TransactionStatus.IN_BLOCK:
                    self._warn(SqlState.ACTIVE_SQL_TRANSACTION, "there is already a transaction in progress")
                self._begin(statement.isolation, statement.read_only)
                return Result(statement.tag)
            case ast.SetTransaction():
                if self.status is TransactionStatus.IDLE and not statement.as_default:
                    self.warn_outside("SET TRANSACTION")
                self._set_modes(statement.isolation, statement.read_only, "default_" * statement.as_default)
                return Result("SET")
            case ast.Savepoint():
                return self._run_savepoint(statement.verb, statement.name.text)
        return self._end_block(isinstance(statement, ast.Commit), statement.chain)

    def check_not_failed(self, statement: ast.Statement | None) -> None:
        """A failed block takes only the statements that end it or return to a savepoint."""
        if self.status is not TransactionStatus.FAILED or isinstance(statement, ast.Commit | ast.Rollback):
            return
        if not (isinstance(statement, ast.Savepoint) and statement.verb == "ROLLBACK"):
            message = "current transaction is aborted, commands ignored until end of transaction block"
            raise SqlError(SqlState.IN_FAILED_SQL_TRANSACTION, message, hint="Run ROLLBACK to carry on.")

    def warn_outside(self, command: str) -> None:
        self._warn(SqlState.NO_ACTIVE_SQL_TRANSACTION, f"{command} can only be used in transaction blocks")

    def fail(self) -> None:
        if self.status is not TransactionStatus.IDLE:
            self.status = TransactionStatus.FAILED
        if self._savepoints:
            self._roll_back_to(self._savepoints[-1])
        else:
            self.end(commit=False)

    def end(self, commit: bool) -> None:
        """A commit that is refused raises an error, after which `fail` rolls back."""
        if self._queries:
            self._close_queries(since=0)
        if self.status is TransactionStatus.IDLE:  # those of a failed block stay, to be refused
            self.portals.close_all()
        self._savepoints.clear()
        transaction, written = self.state.transaction, self.written()
        if transaction:
            has_written = bool(transaction.participants)
            transaction.commit() if commit else transaction.rollback()
            if commit and has_written:
                self.state.database.writing_commits += 1
        self.state.end_transaction(commit)
        if transaction:
            self.state.database.tidy(written)

    def written(self) -> list[Heap]:
        """Return the heaps that the open transaction has changed."""
        participants = self.state.transaction.participants if self.state.transaction else ()
        return [heap for heap in participants if isinstance(heap, Heap)]

    def _begin(self, isolation: str | None, read_only: bool | None) -> None:
        self.open()
        self._set_modes(isolation, read_only)
        self.status = TransactionStatus.IN_BLOCK

    def _set_modes(self, isolation: str | None, read_only: bool | None, prefix: str = "") -> None:
        for name, value in ("transaction_isolation", isolation), ("transaction_read_only", read_only):
            if value is not None:
                self.state.set(prefix + name, str(value), local=False)

    def _end_block(self, commit: bool, chain: bool) -> Result:
        if self.status is TransactionStatus.IDLE:
            if chain:
                raise SqlError(SqlState.NO_ACTIVE_SQL_TRANSACTION, "AND CHAIN can only be used in transaction blocks")
            self._warn(SqlState.NO_ACTIVE_SQL_TRANSACTION, "there is no transaction in progress")
        commit, settings = commit and self.status is not TransactionStatus.FAILED, self.state.settings
        self.status = TransactionStatus.IDLE
        self.end(commit)
        if chain:
            self._begin(settings.transaction_isolation, settings.transaction_read_only)
        return Result("COMMIT" if commit else "ROLLBACK")

    def _run_savepoint(self, verb: str, name: str) -> Result:
        if self.status is TransactionStatus.IDLE:
            raise SqlError(SqlState.NO_ACTIVE_SQL_TRANSACTION, "savepoints can only be used in transaction blocks")
        if verb == "SAVEPOINT":
            self._savepoints.append(Savepoint(name, self.open().savepoint(), self.state.saved()))
            return Result(verb)
        places = (place for place in reversed(range(len(self._savepoints))) if self._savepoints[place].name == name)
        if (place := next(places, None)) is None:
            raise SqlError(SqlState.INVALID_SAVEPOINT_SPECIFICATION, f'savepoint "{name}" does not exist')
        if verb == "ROLLBACK":
            self._roll_back_to(self._savepoints[place])
            self.portals.roll_back_to(self._savepoints[place].statement)
            self.status, place = TransactionStatus.IN_BLOCK, place + 1
        else:
            self.state.restore_read_only(self._savepoints[place].settings)
        del self._savepoints[place:], self.open().savepoints[place:]
        return Result(verb)

    def _roll_back_to(self, savepoint: Savepoint) -> None:
        self._close_queries(savepoint.statement)
        self.open().undo(savepoint.statement)
        self.state.restore(savepoint.settings)

    def _close_queries(self, since: int) -> None:
        for result in [result for result, statement in self._queries.items() if statement >= since]:
            result.abandon()

    def _warn(self, state: SqlState, message: str) -> None:
        self.state.notify(message, state, "WARNING")
