"""A session: one client's settings and transaction, and the door through which its statements come.

The front end calls `sync` to end an implicit transaction. `blocks` has the rules for the explicit ones.
"""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial

from minidb.features.cursors.statements import run_on_cursor
from minidb.kernel.binder.parameters import InferredParameters, Parameters
from minidb.kernel.binder.scope import Assigner, Scope
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.ddl import constraints, drop, tables  # noqa: F401 - they register their statements
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.operator import Context, Interrupts
from minidb.kernel.guard import Guard
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse
from minidb.kernel.session import statements
from minidb.kernel.session.blocks import Block, FailingOnError, TransactionStatus
from minidb.kernel.session.client import Client
from minidb.kernel.session.database import DEFAULT_DATABASE, Database
from minidb.kernel.session.plans import PlanCache, Prepared
from minidb.kernel.session.portals import Portals
from minidb.kernel.session.result import Result
from minidb.kernel.session.state import Access, SessionState
from minidb.kernel.settings import Settings
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import StaleError, Transaction
from minidb.kernel.types.base import SqlType, TypedValue
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.text import TEXT, UNKNOWN


class Session:
    def __init__(
        self,
        database: Database,
        client: Client,
        user: str = "minidb",
        options: Mapping[str, str] | None = None,
        database_name: str = DEFAULT_DATABASE,
        cross_database: bool = False,
        assigner: Assigner | None = None,
        transcodes: bool = False,
    ) -> None:
        """With `cross_database`, `a.b` may also mean the table b in the database a, as it does in MySQL.

        A front end that `transcodes` lets its client choose a `client_encoding`.
        """
        self._cross_database = cross_database
        self._assigner = assigner or Assigner()
        self.number = database.new_session_number()
        self._state = SessionState(client, self.number, database_name, user, options or {}, transcodes)
        self._database = database
        self.use(database_name)
        self._interrupts = Interrupts()
        self._block = Block(database, self._state, partial(_while_waiting, self._interrupts, self._state))
        self._failing_on_error = FailingOnError(self._block)

    @property
    def status(self) -> TransactionStatus:
        return self._block.status

    @property
    def is_waiting(self) -> bool:
        """Whether its statement is waiting for another transaction. Any thread may ask."""
        return (transaction := self._state.transaction) is not None and transaction.is_waiting

    @property
    def database_name(self) -> str:
        return self._state.database_name

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def portals(self) -> Portals:
        return self._block.portals

    def parse(self, sql: str, qmark: bool = False) -> list[ast.Statement]:
        with self._failing_on_error, self._new_guard().in_force():
            return parse(sql, qmark, self.settings.enable_insert_shortcut)

    def prepare(self, statement: ast.Statement, parameter_types: Sequence[SqlType] = ()) -> Prepared:
        """Find the types that a statement takes and the columns that it gives, without running it."""
        with self._failing_on_error, self._new_guard().in_force():
            self.check_not_failed(statement)
            parameters = InferredParameters(types=list(parameter_types))
            names = self.names(as_query=not isinstance(statement, ast.TransactionControl | ast.SessionCommand))
            fields = statements.fields(statement, Scope(names, parameters), self.portals)
            return Prepared(statement, tuple(TEXT if item == UNKNOWN else item for item in parameters.types), fields)

    def execute(self, what: ast.Statement | Prepared, parameters: Sequence[TypedValue] = ()) -> Result:
        statement, cache = (what.statement, what.cache) if isinstance(what, Prepared) else (what, None)
        with self._failing_on_error, (guard := self._new_guard()).in_force():
            self.check_not_failed(statement)
            result = self._run(statement, parameters, cache)
        if result.batches:
            result.batches = self._guarded(result, result.batches, guard)
        return result

    def guard_for_kept_rows(self) -> Guard:
        """Under it, the rows that a front end keeps count as a statement's memory does."""
        return Guard(lambda: None, self.settings.max_query_memory, self._database.memory.charge)

    def check_not_failed(self, statement: ast.Statement | None) -> None:
        self._block.check_not_failed(statement)

    def resume(self) -> None:
        """The client asks for work. Its timeout starts anew, and a cancellation that came while idle is forgotten."""
        self._interrupts.restart(self.settings.statement_timeout)

    def check_interrupts(self) -> None:
        self._interrupts.check()

    def sync(self) -> None:
        """Commit the implicit transaction, if there is one. At SERIALIZABLE that may fail."""
        if self.status is TransactionStatus.IDLE:
            with self._failing_on_error:
                self._block.end(commit=True)

    def fail(self) -> None:
        self._block.fail()

    def cancel(self) -> None:
        """Stop the running statement. This is the one method that another thread may call."""
        self._interrupts.canceled = True

    def on_wait(self, call: Callable[[], None]) -> None:
        """Have a function called before each wait for another transaction, and now and then during it."""
        self._state.on_wait = call

    def restart_clock(self) -> None:
        """Make `now()` give this moment. Otherwise it gives the start of the open transaction."""
        if transaction := self._state.transaction:
            transaction.start_time = time.time()

    def snapshot(self) -> Snapshot:
        """What the next statement would see. Asking fixes nothing, and holds nothing back from VACUUM."""
        now, transaction = self._database.transactions.snapshot(), self._state.transaction
        return transaction.with_own_writes(transaction.transaction_snapshot or now) if transaction else now

    def keep_snapshot(self) -> None:
        """From now on the open transaction keeps one snapshot, as if REPEATABLE READ had begun here."""
        if not (transaction := self._block.open()).transaction_snapshot:
            transaction.has_read = False
            transaction.active_snapshots.remove(transaction.start_statement("repeatable read"))

    def names(self, as_query: bool = True) -> Namespace:
        """The catalog as the next statement would see it. Like a query, looking may fix the transaction's snapshot."""
        if (transaction := self._state.transaction) and as_query:
            transaction.active_snapshots.remove(transaction.start_statement(self.settings.transaction_isolation))
        return self._names(transaction.transaction_snapshot if transaction else None, transaction)

    def use(self, database_name: str) -> None:
        """Move to another database. The settings and any open transaction come along."""
        self._history = self._database.connect(database_name, self)
        self._state.enter(database_name, self._history.at().collation)

    def close(self) -> None:
        self._block.status = TransactionStatus.IDLE
        self._block.end(commit=False)
        self._database.disconnect(self)

    def _run(self, statement: ast.Statement, parameters: Sequence[TypedValue], cache: PlanCache | None) -> Result:
        is_in_transaction = self._state.transaction is not None or self.status is not TransactionStatus.IDLE
        if isinstance(statement, ast.TransactionControl):
            return self._block.run(statement)
        if isinstance(statement, ast.SessionCommand):
            if isinstance(statement, ast.Set) and statement.local and self.status is TransactionStatus.IDLE:
                self._block.warn_outside("SET LOCAL")
            return statements.run_on_session(statement, self._state)
        if isinstance(statement, ast.CursorCommand):
            return run_on_cursor(statement, parameters, self._block, self.execute)
        match statement:
            case ast.CreateDatabase() | ast.Drop(kind="database") | ast.Alter(kind="database"):
                self._state.check_writable()
                return statements.run_on_server(statement, self._database, self._state, is_in_transaction)
            case ast.Vacuum() if is_in_transaction:
                raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, "VACUUM cannot run inside a transaction block")
        if statements.writes(statement):
            self._state.check_writable()
        transaction = self._block.open()
        while True:
            first_step = transaction.command_id + 1
            try:
                return self._attempt(statement, parameters, cache, transaction)
            except StaleError:
                if transaction.transaction_snapshot:
                    raise
                # Keep the table locks, so that DDL cannot invalidate the retry.
                transaction.undo(first_step, release_table_locks=False)

    def _attempt(
        self,
        statement: ast.Statement,
        parameters: Sequence[TypedValue],
        cache: PlanCache | None,
        transaction: Transaction,
    ) -> Result:
        """Run it under a new snapshot. A query goes on running after this returns, and keeps its snapshot in use."""
        if isinstance(statement, ast.Definition) or (isinstance(statement, ast.Vacuum) and statement.full):
            return self._define(statement, parameters, transaction)
        snapshot = transaction.start_statement(self.settings.transaction_isolation)
        try:
            context = self._context(snapshot, transaction, parameters)
            self._database.autovacuum.visit(self._block.written())
            assert context.names is not None
            scope = partial(Scope, context.names, assigner=self._assigner)
            if isinstance(statement, ast.Plannable):
                result = statements.run_planned(statement, scope, context, cache)
            else:
                result = statements.run_on_rows(
                    statement, scope(Parameters(parameters)), context, self._database, self._state
                )
            if isinstance(statement, ast.Query):
                self._block.keep_running(result, snapshot)
            return result
        finally:
            transaction.active_snapshots.remove(snapshot)

    def _define(
        self, statement: ast.Definition | ast.Vacuum, parameters: Sequence[TypedValue], transaction: Transaction
    ) -> Result:
        snapshots: list[Snapshot] = []

        def step() -> Context:
            snapshots.append(transaction.start_statement(self.settings.transaction_isolation, *snapshots[:1]))
            return self._context(snapshots[-1], transaction, parameters)

        try:
            home = self._home_of(statement)
            history = self._database.history(home) if home else self._history
            editor = Editor(history, self._state, Parameters(parameters), step, home)
            result = edit_catalog(statement, editor)
            editor.claim_changes()
            return result
        finally:
            for snapshot in snapshots:
                transaction.active_snapshots.remove(snapshot)

    def _names(self, snapshot: Snapshot | None, transaction: Transaction | None) -> Namespace:
        def neighbours() -> Iterator[Namespace]:
            for name, history in list(self._database.catalogs.items()):
                yield Namespace(history.at(snapshot, transaction), alias=name)

        catalog, path = self._history.at(snapshot, transaction), self.settings.schemas
        return (
            Namespace(catalog, path, self.database_name, neighbours)
            if self._cross_database
            else Namespace(catalog, path)
        )

    def _home_of(self, statement: ast.Statement) -> str | None:
        """The database that a definition changes, if the session can reach several."""
        names = self.names(as_query=False)
        if len(homes := {names.named(name.schema).alias for name in statements.subjects(statement)}) > 1:
            raise unsupported("changing several databases in one statement", statement.span)
        return homes.pop() if homes else names.alias

    def _new_guard(self) -> Guard:
        self.resume()
        return Guard(self._interrupts.check, self.settings.max_query_memory, self._database.memory.charge)

    def _context(self, snapshot: Snapshot, transaction: Transaction, parameters: Sequence[TypedValue]) -> Context:
        names = self._names(snapshot, transaction)
        return Context(
            snapshot,
            self.settings,
            transaction.start_time,
            self._database.memory,
            self._interrupts.check,
            transaction,
            names,
            Access(self._state, names, self._database),
            self._database.workers,
            parameters,
        )

    def _guarded(self, result: Result, batches: Iterator[Batch], guard: Guard) -> Generator[Batch, None, None]:
        """The guard is in force while each batch is made, but not while the caller has it."""
        in_force = guard.in_force()
        with self._failing_on_error:
            try:
                while True:
                    with in_force:
                        batch = next(batches, None)
                    if batch is None:
                        break
                    yield batch
                    self._interrupts.check()
            except BaseException:
                result.is_void = True
                raise
            finally:
                result.close()
        if result.is_void:
            raise SqlError(SqlState.INVALID_CURSOR_NAME, "the query was ended before all its rows were read")


def _while_waiting(interrupts: Interrupts, state: SessionState, seconds: float) -> None:
    interrupts.check()
    if 0 < state.settings.lock_timeout <= seconds * 1000:
        raise SqlError(SqlState.LOCK_NOT_AVAILABLE, "canceling statement due to lock timeout")
    state.on_wait()
    interrupts.check()
