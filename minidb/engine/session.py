"""A session: one client's settings and transaction, and the door through which its statements come.

Every statement runs in a transaction. Outside BEGIN ... COMMIT that is an implicit one, which the front end ends by
calling `sync`. Any error rolls the transaction back at once. Inside a block the session then refuses everything
until the client ends the block, so that half of it can never be committed by mistake.
"""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import NamedTuple

from attrs import evolve

from minidb.catalog.namespace import Namespace
from minidb.engine import statements
from minidb.engine.client import Client
from minidb.engine.database import DEFAULT_DATABASE, Database
from minidb.engine.ddl import run_definition
from minidb.engine.ddl.editor import Editor
from minidb.engine.result import Result
from minidb.engine.state import Access, SessionState
from minidb.errors import SqlError, SqlState, as_sql_error
from minidb.executor.operator import Context, Interrupts
from minidb.planner.binder.parameters import Parameters
from minidb.planner.binder.scope import Scope
from minidb.settings import Settings
from minidb.sql import ast
from minidb.sql.parser import parse
from minidb.storage.transactions import Transaction
from minidb.types.base import Field, SqlType, TypedValue
from minidb.types.batch import Batch
from minidb.types.text import TEXT, UNKNOWN


class TransactionStatus(StrEnum):
    IDLE = "I"
    IN_BLOCK = "T"
    FAILED = "E"


class Description(NamedTuple):
    parameter_types: tuple[SqlType, ...]
    fields: tuple[Field, ...] | None


class Session:
    def __init__(
        self,
        database: Database,
        client: Client,
        user: str = "minidb",
        options: Mapping[str, str] | None = None,
        database_name: str = DEFAULT_DATABASE,
    ) -> None:
        settings = Settings(session_user=user)
        for name, value in (options or {}).items():
            settings = settings.changed(name, value)
        self.status = TransactionStatus.IDLE
        self._state = SessionState(client, database_name, settings)
        self._database = database
        self._history = database.connect(database_name, self)
        self._transaction: Transaction | None = None
        self._interrupts = Interrupts()

    @property
    def database_name(self) -> str:
        return self._state.database_name

    @property
    def settings(self) -> Settings:
        return self._state.settings

    def parse(self, sql: str, qmark: bool = False) -> list[ast.Statement]:
        with self._failing_on_error():
            return parse(sql, qmark)

    def describe(self, statement: ast.Statement, parameter_types: Sequence[SqlType] = ()) -> Description:
        """The types that a statement takes and the columns that it gives, without running it."""
        with self._failing_on_error():
            self._check_not_failed(statement)
            parameters = Parameters(None, list(parameter_types))
            fields = statements.fields(statement, Scope(self.names(), parameters))
            return Description(tuple(TEXT if item == UNKNOWN else item for item in parameters.types), fields)

    def execute(self, statement: ast.Statement, parameters: Sequence[TypedValue] = ()) -> Result:
        with self._failing_on_error():
            self._check_not_failed(statement)
            self.resume()
            result = self._run(statement, Parameters(parameters))
        if result.batches:
            result.batches = self._guarded(result.batches)
        return result

    def resume(self) -> None:
        """The client asks for work. Its timeout starts anew, and a cancellation that came while idle is forgotten."""
        self._interrupts.restart(self.settings.statement_timeout)

    def sync(self) -> None:
        """Commit the implicit transaction, if there is one."""
        if self.status is TransactionStatus.IDLE:
            self._end_transaction(commit=True)

    def fail(self) -> None:
        if self.status is not TransactionStatus.IDLE:
            self.status = TransactionStatus.FAILED
        self._end_transaction(commit=False)

    def cancel(self) -> None:
        """Stop the running statement. This is the one method that another thread may call."""
        self._interrupts.canceled = True

    def names(self) -> Namespace:
        """The catalog as the next statement would see it."""
        snapshot = self._transaction.start_reading() if self._transaction else None
        return Namespace(self._history.at(snapshot), self.settings.schemas)

    def close(self) -> None:
        self.status = TransactionStatus.IDLE
        self._end_transaction(commit=False)
        self._database.disconnect(self)

    def _run(self, statement: ast.Statement, parameters: Parameters) -> Result:
        match statement:
            case ast.Begin():
                return self._begin(statement)
            case ast.Commit() | ast.Rollback():
                return self._end_block(commit=isinstance(statement, ast.Commit))
            case ast.Set() | ast.Reset() | ast.Show() | ast.Deallocate():
                if isinstance(statement, ast.Set) and statement.local and self.status is TransactionStatus.IDLE:
                    self._warn(SqlState.NO_ACTIVE_SQL_TRANSACTION, "SET LOCAL can only be used in transaction blocks")
                return statements.run_on_session(statement, self._state)
            case ast.CreateDatabase() | ast.Drop(kind="database") | ast.Alter(kind="database"):
                return statements.run_on_server(statement, self._database, self._state, bool(self._transaction))
        if isinstance(statement, ast.Definition):
            editor = Editor(self._history, self._state, parameters, lambda: self._context(writes=True))
            return run_definition(statement, editor)
        context = self._context(statements.writes(statement))
        assert context.names is not None
        return statements.run_on_rows(statement, Scope(context.names, parameters), context, self._state.client)

    def _context(self, writes: bool) -> Context:
        transaction, check = self._open_transaction(), self._interrupts.check
        if writes:
            self._state.check_writable()
        snapshot = transaction.start_writing(check) if writes else transaction.start_reading()
        names = Namespace(self._history.at(snapshot), self.settings.schemas)
        return Context(
            snapshot,
            self.settings,
            transaction.start_time,
            self._database.memory,
            check,
            transaction,
            names,
            Access(self._state, names),
            self._database.workers,
        )

    def _begin(self, statement: ast.Begin) -> Result:
        if self.status is TransactionStatus.IN_BLOCK:
            self._warn(SqlState.ACTIVE_SQL_TRANSACTION, "there is already a transaction in progress")
        transaction = self._open_transaction()
        if statement.isolation and statement.isolation != self.settings.transaction_isolation:
            if transaction.has_read:
                raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, "the isolation level must be set before any query")
            transaction.keeps_snapshot = statement.isolation in ("repeatable read", "serializable")
            self._state.settings = evolve(self.settings, transaction_isolation=statement.isolation)
        self._state.read_only |= statement.read_only
        self.status = TransactionStatus.IN_BLOCK
        return Result(statement.tag)

    def _end_block(self, commit: bool) -> Result:
        if self.status is TransactionStatus.IDLE:
            self._warn(SqlState.NO_ACTIVE_SQL_TRANSACTION, "there is no transaction in progress")
        commit = commit and self.status is not TransactionStatus.FAILED
        self.status = TransactionStatus.IDLE
        self._end_transaction(commit)
        return Result("COMMIT" if commit else "ROLLBACK")

    def _open_transaction(self) -> Transaction:
        self._transaction = self._transaction or Transaction(self._history.transactions)
        return self._transaction

    def _end_transaction(self, commit: bool) -> None:
        self._state.end_transaction(commit)
        if transaction := self._transaction:
            transaction.commit() if commit else transaction.rollback()
            self._transaction = None
            self._history.forget_old()

    def _check_not_failed(self, statement: ast.Statement) -> None:
        if self.status is TransactionStatus.FAILED and not isinstance(statement, ast.Commit | ast.Rollback):
            message = "current transaction is aborted, commands ignored until end of transaction block"
            raise SqlError(SqlState.IN_FAILED_SQL_TRANSACTION, message, hint="Run ROLLBACK to carry on.")

    def _warn(self, state: SqlState, message: str) -> None:
        self._state.notify(message, state, "WARNING")

    def _guarded(self, batches: Generator[Batch, None, None]) -> Generator[Batch, None, None]:
        with self._failing_on_error():
            for batch in batches:
                yield batch
                self._interrupts.check()

    @contextmanager
    def _failing_on_error(self) -> Iterator[None]:
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            self.fail()
            if isinstance(error, SqlError):
                raise
            raise as_sql_error(error) from error
