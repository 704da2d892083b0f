"""The transactions that MySQL's clients expect, made out of the engine's.

    in PostgreSQL                           here
    an error dooms the transaction          it undoes only its statement, unless it says "try again"
    a transaction starts with BEGIN         or with any statement, if autocommit is off
    CREATE and DROP can be rolled back      they first commit what is open, and so does BEGIN
    SET can be rolled back                  it cannot
    REPEATABLE READ takes its snapshot      it takes it at the first plain query, and until then is READ COMMITTED
    at the first statement
    its writes read that snapshot           they read the latest rows, so one fails if that makes a difference
    a table's lock ends with a transaction  LOCK TABLES lasts until UNLOCK TABLES

The engine is told little of this. Each statement of a transaction simply runs under a savepoint of its own. While
tables are locked, one transaction of the engine stays open to hold the locks, even with autocommit on.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from attrs import evolve

from minidb.features.alter.grammar import Alter
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.kernel.types.base import TypedValue
from minidb.tools.mysql.errors import Number, number_of
from minidb.tools.mysql.variables import Variables, engine_level

BEGIN, COMMIT, ROLLBACK = ast.Begin(span=NOWHERE), ast.Commit(span=NOWHERE), ast.Rollback(span=NOWHERE)
_NO_NAME = ast.Name("", span=NOWHERE)  # no client can spell it
_SAVE = ast.Savepoint("SAVEPOINT", _NO_NAME, span=NOWHERE)
_UNDO = ast.Savepoint("ROLLBACK", _NO_NAME, span=NOWHERE)
_RELEASE = ast.Savepoint("RELEASE", _NO_NAME, span=NOWHERE)


class Transactions:
    def __init__(self, engine: Session, variables: Variables) -> None:
        self._engine, self._variables = engine, variables
        self._next_modes: ast.SetTransaction | None = None
        self._unsaved: dict[str, ast.Set] = {}  # the settings that a rollback would put back
        self._locked: tuple[ast.TableName, ...] = ()
        self._wants_snapshot = False

    @property
    def is_open(self) -> bool:
        """Whether the client is in a transaction."""
        return self._is_in_block and not (self._locked and self._variables.autocommit)

    @property
    def _is_in_block(self) -> bool:
        return self._engine.status is not TransactionStatus.IDLE

    def start(self, begin: ast.Begin | None) -> None:
        """Unless one is open. Without `begin` it lasts for one statement."""
        if self._is_in_block:
            return
        modes, self._next_modes = self._next_modes, None
        isolation = (modes and modes.isolation) or self._variables.isolation
        self._wants_snapshot = isolation == "repeatable read" and begin is not None
        if modes:
            self._engine.execute(evolve(modes, isolation=engine_level(isolation)))
        if begin:
            self._engine.execute(begin)

    def before_query(self, query: ast.Query) -> None:
        """The first query that reads a table and locks nothing fixes what REPEATABLE READ sees."""
        locks_rows = any(clause.locks_rows for clause in query.clauses)
        is_due = self._wants_snapshot and self.is_open and not locks_rows
        if is_due and _reads_table(query):
            transaction = self._engine.block.open()
            if not transaction.transaction_snapshot:  # keep one snapshot from now on, as if the transaction began here
                transaction.has_read = False
                transaction.active_snapshots.remove(transaction.start_statement("repeatable read"))
            self._wants_snapshot = False

    def check_sees_latest(self, statement: ast.Statement, parameters: Sequence[TypedValue]) -> None:
        """InnoDB's writes and locking reads ignore the snapshot. Fail if the latest rows would give another result."""
        transaction = self._engine.transaction
        if not transaction or not (kept := transaction.transaction_snapshot):
            return
        if transaction.current_state()[0].commits == kept.commits or not (query := _rows_read_by(statement)):
            return
        in_snapshot = self._fingerprint(query, parameters)
        transaction.active_snapshots.append(kept)  # so that VACUUM keeps its rows meanwhile
        transaction.transaction_snapshot = None
        try:
            latest = self._fingerprint(query, parameters)
        finally:
            transaction.transaction_snapshot = kept
            transaction.active_snapshots.remove(kept)
        if latest != in_snapshot:
            message = "another transaction has changed the rows that this statement reads"
            raise SqlError(SqlState.SERIALIZATION_FAILURE, message, hint="Try the transaction again.")

    def _fingerprint(self, query: ast.Query, parameters: Sequence[TypedValue]) -> int:
        """A number that depends on the query's rows, but not on their order."""
        with closing(self._engine.execute(query, parameters)) as result:
            batches = (zip(*(column.to_list() for column in batch.columns), strict=True) for batch in result)
            return sum(hash(repr(row)) for rows in batches for row in rows)

    def lock(self, tables: tuple[ast.TableName, ...]) -> None:
        """Give up the tables that are locked, and lock these."""
        if tables or self._locked:
            self._locked = tables
            self.control(COMMIT)

    def unlock(self) -> None:
        """The client has left without UNLOCK TABLES. What it wrote with autocommit on must stay."""
        if self._locked:
            ending = ROLLBACK if self.is_open else COMMIT
            self._locked = ()
            self.control(ending)

    def control(self, statement: ast.TransactionControl) -> None:
        try:
            self._control(statement)
        finally:
            for setting in list(self._unsaved.values()):
                self._engine.execute(setting)
            self._engine.commit_implicit()
            if not self._is_in_block:
                self._unsaved.clear()
                self._take_locks()

    def _control(self, statement: ast.TransactionControl) -> None:
        match statement:
            case ast.Begin():
                self._locked = ()
                self.control(COMMIT)
                self.start(statement)
            case ast.SetTransaction() if self.is_open:
                raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, "SET TRANSACTION must come before its transaction")
            case ast.SetTransaction():
                engine_level(statement.isolation or self._variables.isolation)  # for its error
                self._next_modes = statement
            case ast.Savepoint(verb="ROLLBACK" | "RELEASE"):
                with self.alone(then=None):  # which releases every later savepoint, and so ours
                    self._engine.execute(statement)
            case ast.Rollback() if self._locked and self._variables.autocommit:
                pass
            case _ if self._is_in_block:
                self._engine.execute(statement)

    def _take_locks(self) -> None:
        """An ALTER TABLE that changes nothing still keeps other writers out of its table."""
        tables, self._locked = self._locked, ()
        if tables:
            self.start(BEGIN)
            try:
                for table in tables:
                    self._engine.execute(Alter("table", table, (), if_exists=True, span=table.span))
            except SqlError:
                self.control(ROLLBACK)
                raise
            self._locked = tables

    def set(self, name: str, value: str | None) -> None:
        setting = ast.Set(ast.Name(name, span=NOWHERE), value, span=NOWHERE)
        with self.alone():
            self._engine.execute(setting)
        if self._is_in_block:
            self._unsaved[name] = setting

    @contextmanager
    def alone(self, then: ast.Savepoint | None = _RELEASE) -> Iterator[None]:
        """What runs in here succeeds or fails on its own."""
        if was_open := self._is_in_block:
            self._engine.execute(_SAVE)
            if transaction := self._engine.transaction:  # MySQL's now() is the start of the statement
                transaction.start_time = time.time()
        try:
            yield
        except Exception as error:
            if not was_open:
                self._engine.fail()
            elif isinstance(error, SqlError) and number_of(error) is Number.DEADLOCK and self.is_open:
                self.control(ROLLBACK)
            else:
                self._engine.execute(_UNDO)
                self._engine.execute(_RELEASE)
            raise
        if was_open and then:
            self._engine.execute(then)
        self._engine.commit_implicit()


def _rows_read_by(statement: ast.Statement) -> ast.Query | None:
    """A plain query for what a write or a locking query reads. None if the statement reads no table in that way."""

    def selecting(values: Sequence[ast.Node], table: ast.FromTable | None, where: ast.Expression | None) -> ast.Query:
        targets = tuple(ast.Target(value, span=NOWHERE) for value in values if isinstance(value, ast.Expression))
        return ast.Query(ast.Select(targets, table, where, span=NOWHERE), span=NOWHERE)

    star = ast.Star(None, span=NOWHERE)
    match statement:
        case ast.Query() if any(clause.locks_rows for clause in statement.clauses):
            return evolve(statement, clauses=tuple(clause for clause in statement.clauses if not clause.locks_rows))
        case ast.Delete(table, where=where):
            return selecting([star], table, where)
        case ast.Update(table, assignments, where=where):
            return selecting([star, *(each.value for each in assignments if _reads_table(each))], table, where)
        case ast.Insert(source=ast.Query(ast.Values(rows)) as source) if _reads_table(source):
            cells = [cell for row in rows if isinstance(row, tuple) for cell in row]
            return selecting([*filter(_reads_table, cells)], None, None)
        case ast.Insert(source=source) if _reads_table(source):
            return source
    return None


def _reads_table(part: ast.Node) -> bool:
    return any(isinstance(node, ast.FromTable) for node, _ in nodes_in(part))
