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

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from minidb.kernel.binder.guard import Guard
from minidb.kernel.errors import SqlError, SqlState, as_sql_error
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.session.portals import Portals
from minidb.kernel.session.state import SavedSettings, SessionState
from minidb.kernel.transactions.transactions import Transaction


class TransactionStatus(StrEnum):
    IDLE = "I"
    IN_BLOCK = "T"
    FAILED = "E"


class Savepoint(NamedTuple):
    name: str
    command_id: int
    settings: SavedSettings


BEFORE_COMMIT: list[Callable[["TransactionBlock"], None]] = []
"""Extension point: functions that do a writer's last work, such as deferred checks. They may refuse its commit."""


class TransactionBlock:
    def __init__(self, state: SessionState) -> None:
        self.status = TransactionStatus.IDLE
        self.state = state
        self.portals = Portals(state)
        self.queries: dict[Result, int] = {}
        """The queries whose rows are still being read, each with its command id. A rollback must stop them."""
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

    def commit_implicit(self) -> None:
        """Commit the transaction, unless it was opened by BEGIN."""
        if self.status is TransactionStatus.IDLE:
            try:
                self.end(commit=True)
            except (Exception, KeyboardInterrupt) as error:
                self.fail(error)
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
                prefix = "default_" if statement.as_default else ""
                self._set_modes(statement.isolation, statement.read_only, prefix)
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

    def fail(self, error: BaseException | None = None) -> None:
        """A statement has failed. Roll back to the last savepoint, or else roll back the whole transaction."""
        if isinstance(error, SqlError):
            Guard.installed.censor(error, self.state)
        if self.status is not TransactionStatus.IDLE:
            self.status = TransactionStatus.FAILED
        if self._savepoints:
            self._roll_back_to(self._savepoints[-1])
        else:
            self.end(commit=False)

    def end(self, commit: bool) -> None:
        """End the transaction. A commit that is refused raises an error, after which `fail` rolls back."""
        self._savepoints.clear()
        if commit and self.state.transaction and self.state.transaction.participants:
            for hook in BEFORE_COMMIT:
                hook(self)
        if self.queries:
            self._close_queries(since=0)
        # A failed block keeps its portals, to give the right error for them.
        if self.portals and self.status is TransactionStatus.IDLE:
            self.portals.end_transaction(commit)
        state = self.state
        transaction = state.transaction
        if transaction is None:
            state.end_transaction(commit)
            return

        changed = transaction.participants
        if commit:
            is_lasting = bool(changed) and any(each.lasts(transaction) for each in changed)
            state.database.commit(transaction, state.settings, state.stand_aside)
            state.database.writing_commits += is_lasting
        else:
            transaction.rollback()
        state.end_transaction(commit)
        state.database.clean_up(changed)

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
        if self.status is TransactionStatus.FAILED:
            commit = False
        settings = self.state.settings
        self.status = TransactionStatus.IDLE
        self.end(commit)
        if chain:  # AND CHAIN begins another transaction like the last
            self._begin(settings.transaction_isolation, settings.transaction_read_only)
        return Result("COMMIT" if commit else "ROLLBACK")

    def _run_savepoint(self, verb: str, name: str) -> Result:
        if self.status is TransactionStatus.IDLE:
            raise SqlError(SqlState.NO_ACTIVE_SQL_TRANSACTION, "savepoints can only be used in transaction blocks")
        if verb == "SAVEPOINT":
            self._savepoints.append(Savepoint(name, self.open().savepoint(), self.state.saved()))
            return Result(verb)

        place = len(self._savepoints) - 1  # a newer savepoint hides an older one of the same name
        while place >= 0 and self._savepoints[place].name != name:
            place -= 1
        if place < 0:
            raise SqlError(SqlState.INVALID_SAVEPOINT_SPECIFICATION, f'savepoint "{name}" does not exist')
        savepoint = self._savepoints[place]
        if verb == "ROLLBACK":
            self._roll_back_to(savepoint)
            self.portals.roll_back_to(savepoint.command_id)
            self.status = TransactionStatus.IN_BLOCK
            place += 1  # the savepoint stays, so that the client can return to it again
        else:
            self.state.restore_read_only(savepoint.settings)
        del self._savepoints[place:]
        del self.open().savepoints[place:]
        return Result(verb)

    def _roll_back_to(self, savepoint: Savepoint) -> None:
        self._close_queries(savepoint.command_id)
        self.open().undo(savepoint.command_id)
        self.state.restore(savepoint.settings)

    def _close_queries(self, since: int) -> None:
        for query, command_id in list(self.queries.items()):
            if command_id >= since:
                query.abandon()

    def _warn(self, state: SqlState, message: str) -> None:
        self.state.notify(message, state, "WARNING")
