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
from minidb.catalog.table import Table
from minidb.engine import copy, ddl, queries
from minidb.engine.client import Client
from minidb.engine.database import Database
from minidb.engine.result import Result
from minidb.errors import Notice, SqlError, SqlState, as_sql_error
from minidb.executor.operator import Context, Interrupts
from minidb.planner.binder.parameters import Parameters
from minidb.planner.binder.scope import Scope
from minidb.planner.binder.writes import bind_statement
from minidb.settings import Settings, spelled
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
        self, database: Database, client: Client, user: str = "minidb", options: Mapping[str, str] | None = None
    ) -> None:
        self.status = TransactionStatus.IDLE
        self.settings = Settings(session_user=user)
        for name, value in (options or {}).items():
            self.settings = self.settings.changed(name, value)
        # What RESET, COMMIT and ROLLBACK each go back to. They differ by SET, and by SET LOCAL.
        self._initial_settings = self._settings_on_commit = self._settings_on_rollback = self.settings
        self._database = database
        self._client = client
        self._transaction: Transaction | None = None
        self._read_only = False
        self._interrupts = Interrupts()

    def parse(self, sql: str, qmark: bool = False) -> list[ast.Statement]:
        with self._failing_on_error():
            return parse(sql, qmark)

    def describe(self, statement: ast.Statement, parameter_types: Sequence[SqlType] = ()) -> Description:
        """The types that a statement takes and the columns that it gives, without running it."""
        with self._failing_on_error():
            self._check_not_failed(statement)
            parameters = Parameters(None, list(parameter_types))
            transaction = self._transaction
            snapshot = transaction.start_reading() if transaction else self._database.transactions.committed
            fields = self._fields(statement, Scope(Namespace(self._database.catalog, snapshot), parameters))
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

    def tables(self) -> list[Table]:
        transaction = self._transaction
        snapshot = transaction.start_reading() if transaction else self._database.transactions.committed
        return self._database.catalog.tables(snapshot)

    def close(self) -> None:
        self.status = TransactionStatus.IDLE
        self._end_transaction(commit=False)

    def _run(self, statement: ast.Statement, parameters: Parameters) -> Result:
        match statement:
            case ast.Begin():
                return self._begin(statement)
            case ast.Commit() | ast.Rollback():
                return self._end_block(commit=isinstance(statement, ast.Commit))
            case ast.Set():
                self._set(statement.name, statement.value, statement.local)
                return Result("SET")
            case ast.Reset():
                self._set(statement.name, None, local=False)
                return Result("RESET")
            case ast.Show(name=name):
                rows = [(self.settings.show(name.text),)] if name else self.settings.listing()
                return queries.text_result("SHOW", _show_fields(statement), rows)
            case ast.Deallocate(name=name):
                self._client.deallocate(name.text if name else None)
                return Result("DEALLOCATE" if name else "DEALLOCATE ALL")
        context = self._context(_writes(statement))
        return self._run_on_tables(
            statement, Scope(Namespace(self._database.catalog, context.snapshot), parameters), context
        )

    def _run_on_tables(self, statement: ast.Statement, scope: Scope, context: Context) -> Result:
        match statement:
            case ast.Query():
                return queries.run_query(statement, scope, context)
            case ast.Insert() | ast.Update() | ast.Delete():
                return queries.run_write(statement, scope, context)
            case ast.Explain():
                return queries.run_explain(statement, scope, context)
            case ast.CreateTable():
                return ddl.create_table(statement, scope, context, self._client)
            case ast.CreateTableAs():
                return ddl.create_table_as(statement, scope, context, self._client)
            case ast.Drop():
                return ddl.drop_table(statement, scope, context, self._client)
            case ast.CopyFrom():
                return copy.copy_from(statement, scope, context, self._client)
            case ast.CopyTo():
                return copy.copy_to(statement, scope, context, self._client)
        raise AssertionError(f"nothing runs {statement}")

    def _fields(self, statement: ast.Statement, scope: Scope) -> tuple[Field, ...] | None:
        match statement:
            case ast.Query() | ast.Insert() | ast.Update() | ast.Delete():
                return bind_statement(statement, scope).fields
            case ast.Explain():
                bind_statement(statement.statement, scope)
                return queries.PLAN_FIELDS
            case ast.CreateTableAs():
                bind_statement(statement.query, scope)
            case ast.Show():
                return _show_fields(statement)
        return None

    def _context(self, writes: bool) -> Context:
        database, transaction = self._database, self._open_transaction()
        if writes and self._read_only:
            raise SqlError(SqlState.READ_ONLY_SQL_TRANSACTION, "cannot write in a read-only transaction")
        check = self._interrupts.check
        snapshot = transaction.start_writing(check) if writes else transaction.start_reading()
        return Context(
            snapshot,
            self.settings,
            transaction.start_time,
            database.memory,
            check,
            transaction,
            Namespace(database.catalog, snapshot),
            Namespace(database.catalog, snapshot),
            database.workers,
        )

    def _set(self, name: ast.Name | None, value: str | None, local: bool) -> None:
        """No name means every setting, and no value means the one that the session started with."""

        def changed(settings: Settings) -> Settings:
            if name is None:
                return evolve(self._initial_settings, transaction_isolation=settings.transaction_isolation)
            return settings.changed(name.text, self._initial_settings.show(name.text) if value is None else value)

        self.settings = changed(self.settings)
        if not local:
            self._settings_on_commit = changed(self._settings_on_commit)
        elif self.status is TransactionStatus.IDLE:
            self._warn(SqlState.NO_ACTIVE_SQL_TRANSACTION, "SET LOCAL can only be used in transaction blocks")

    def _begin(self, statement: ast.Begin) -> Result:
        if self.status is TransactionStatus.IN_BLOCK:
            self._warn(SqlState.ACTIVE_SQL_TRANSACTION, "there is already a transaction in progress")
        transaction = self._open_transaction()
        if statement.isolation and statement.isolation != self.settings.transaction_isolation:
            if transaction.has_read:
                raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, "the isolation level must be set before any query")
            transaction.keeps_snapshot = statement.isolation in ("repeatable read", "serializable")
            self.settings = evolve(self.settings, transaction_isolation=statement.isolation)
        self._read_only |= statement.read_only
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
        self._transaction = self._transaction or Transaction(self._database.transactions)
        return self._transaction

    def _end_transaction(self, commit: bool) -> None:
        self.settings = self._settings_on_commit if commit else self._settings_on_rollback
        self._settings_on_commit = self._settings_on_rollback = self.settings
        self._read_only = False
        if transaction := self._transaction:
            transaction.commit() if commit else transaction.rollback()
            self._transaction = None
            self._database.catalog.forget_dropped(self._database.transactions.oldest_snapshot())

    def _check_not_failed(self, statement: ast.Statement) -> None:
        if self.status is TransactionStatus.FAILED and not isinstance(statement, ast.Commit | ast.Rollback):
            message = "current transaction is aborted, commands ignored until end of transaction block"
            raise SqlError(SqlState.IN_FAILED_SQL_TRANSACTION, message, hint="Run ROLLBACK to carry on.")

    def _warn(self, state: SqlState, message: str) -> None:
        self._client.notify(Notice("WARNING", state, message))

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


def _writes(statement: ast.Statement) -> bool:
    if isinstance(statement, ast.Explain):
        return queries.explain_options(statement).get("analyze", False) and _writes(statement.statement)
    return not isinstance(statement, ast.Query | ast.CopyTo)


def _show_fields(statement: ast.Show) -> tuple[Field, ...]:
    names = [spelled(statement.name.text)] if statement.name else ["name", "setting", "description"]
    return tuple(Field(name, TEXT) for name in names)
