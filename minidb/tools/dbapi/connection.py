"""Connections and cursors.

A statement runs to its end inside `execute`, so its errors come from there and an unread cursor holds no workers.
Its rows wait as columns, and become Python objects only as they are fetched.
"""

from __future__ import annotations

import os
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Any, Self, TypeAlias

import attrs

from minidb.features import load_features
from minidb.features.python_values import python_parameter, python_rows
from minidb.kernel.errors import CANCELED_BY_USER, Notice, Span, SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.kernel.types.base import Field, TypedValue
from minidb.kernel.types.batch import Batch, in_session
from minidb.tools.dbapi.bulk_insert import PLAIN_KINDS, insert_in_bulk, typed
from minidb.tools.dbapi.client import LocalClient
from minidb.tools.dbapi.description import ColumnDescription, describe
from minidb.tools.dbapi.exceptions import InterfaceError, ProgrammingError, translated, translating_errors
from minidb.tools.dbapi.lexer import QmarkLexer
from minidb.tools.dbapi.sharing import SharedDatabase
from minidb.tools.demo import load_demo
from minidb.tools.interrupts import CtrlC
from minidb.tools.opening import IN_MEMORY, first_database_name

KEPT_NOTICES = 100
KEPT_SCRIPTS = 128
KEPT_SCRIPT_LENGTH = 10_000

Row: TypeAlias = tuple[Any, ...]
Outcome: TypeAlias = tuple[list[int | None], tuple[Result, list[Batch]] | None]
"""The row count of each statement that ran, and the result and rows of the last."""


class Script:
    """The statements of one string. A connection keeps it, so that a repeated one is parsed once and has its plans."""

    def __init__(self, session: Session, sql: str) -> None:
        self.statements = [Prepared(tree) for tree in session.parse(sql, QmarkLexer)]
        for statement in self.statements:
            statement.text = sql  # for pg_stat_activity

    @cached_property
    def parameter_count(self) -> int:
        """The number of parameters that it takes, if it takes any."""
        if len(self.statements) > 1:
            raise SqlError(SqlState.SYNTAX_ERROR, "only a single statement can have parameters")
        return _last_parameter([prepared.tree for prepared in self.statements])


def connect(
    database: str | os.PathLike[str] = IN_MEMORY,
    *,
    autocommit: bool = False,
    max_memory: int | None = None,
    dbname: str | None = None,
    demo: bool = False,
) -> Connection:
    """Open a database file, or create it. Without a file, the database lasts only as long as its connections do.

    `max_memory` is in bytes. `dbname` chooses among the databases that CREATE DATABASE has made in the file.
    `demo` loads the sample tables, unless there are tables already.
    """
    connection = Connection(database, autocommit=autocommit, max_memory=max_memory, dbname=dbname)
    if demo:
        with translating_errors(), CtrlC(connection._session):
            load_demo(connection._session)
    return connection


class Connection:
    """Unless `autocommit` is set, the first statement begins a transaction that lasts until `commit` or `rollback`."""

    def __init__(
        self,
        database: str | os.PathLike[str] | SharedDatabase = IN_MEMORY,
        *,
        autocommit: bool = False,
        max_memory: int | None = None,
        dbname: str | None = None,
    ) -> None:
        load_features()
        self.autocommit = autocommit
        self._canceled = False
        self.notices: deque[Notice] = deque(maxlen=KEPT_NOTICES)
        with translating_errors():
            if not isinstance(database, SharedDatabase):
                database = SharedDatabase.open(os.fsdecode(database), max_memory)
            self._shared, self._database = database, database.database
            try:
                name = dbname or first_database_name(self._database)
                self._session = Session(self._database, LocalClient(self.notices), database_name=name)
            except BaseException:
                database.leave()
                raise
        self._kept_script = lru_cache(KEPT_SCRIPTS)(partial(Script, self._session))
        # This also runs when the connection is collected and when Python exits, so that the workers always end.
        self._finalizer = weakref.finalize(self, _shut_down, self._session, database)

    def new_session(self, *, autocommit: bool | None = None, dbname: str | None = None) -> Connection:
        """Return another connection to the same data, which has its own transactions and settings."""
        self._check_open()
        self._shared.join()
        autocommit = self.autocommit if autocommit is None else autocommit
        return Connection(self._shared, autocommit=autocommit, dbname=dbname or self._session.database_name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        """End the transaction. As in sqlite3 the connection stays open."""
        if not self.closed:
            self._end(ast.Rollback if kind else ast.Commit)

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive or self._shared.is_inherited

    def close(self) -> None:
        self._kept_script.cache_clear()
        self._finalizer()

    def commit(self) -> None:
        self._end(ast.Commit)

    def rollback(self) -> None:
        self._end(ast.Rollback)

    def cancel(self) -> None:
        """Stop the running statement. Any thread may call this."""
        self._canceled = True  # the session forgets it when the next statement of an `executemany` starts
        self._session.cancel()

    def cursor(self) -> Cursor:
        self._check_open()
        return Cursor(self)

    def execute(self, sql: str, parameters: Iterable[object] | None = None) -> Cursor:
        return Cursor(self).execute(sql, parameters)

    def executemany(self, sql: str, parameter_rows: Iterable[Iterable[object]]) -> Cursor:
        return Cursor(self).executemany(sql, parameter_rows)

    def _check_open(self) -> None:
        if self.closed:
            raise InterfaceError("the connection is closed")

    def _end(self, how: type[ast.Commit | ast.Rollback]) -> None:
        self._check_open()
        if self._session.status is not TransactionStatus.IDLE:
            with translating_errors(), CtrlC(self._session):
                self._execute(Prepared(how(span=Span(0, 0))))
                self._session.commit_implicit()

    def _execute(self, prepared: Prepared, parameters: Sequence[TypedValue] = ()) -> Result:
        """COMMIT rolls a failed transaction back, and only its tag says so. A program sees no tags, so this raises."""
        result = self._session.execute(prepared, parameters)
        if result.command == "ROLLBACK" and isinstance(prepared.tree, ast.Commit):
            message = "nothing was committed, because an earlier error aborted the transaction"
            hint = "To keep the work before an error, set a SAVEPOINT first, and ROLLBACK TO it afterwards."
            raise SqlError(SqlState.IN_FAILED_SQL_TRANSACTION, message, hint=hint)
        return result

    def _run(self, sql: str, parameter_rows: list[Row]) -> Outcome:
        """Parse once, and run once for each row of parameters. With autocommit, all of it is one transaction."""
        self._canceled = False
        script = self._kept_script(sql) if len(sql) <= KEPT_SCRIPT_LENGTH else Script(self._session, sql)
        for row in parameter_rows if any(parameter_rows) else ():
            if len(row) != script.parameter_count:
                message = f"the statement has {script.parameter_count} parameters, but {len(row)} were given"
                raise SqlError(SqlState.UNDEFINED_PARAMETER, message)
        counts: list[int | None] = []
        last = None
        single_rows: Iterable[Row] = parameter_rows
        if len(parameter_rows) > 1 and len(script.statements) == 1:
            single_rows = insert_in_bulk(self._session, script.statements[0], parameter_rows, counts)
        with CtrlC(self._session) as ctrl_c:
            for row in single_rows:
                parameters = list(map(typed, row))
                for prepared in script.statements:
                    if not self.autocommit:
                        self._begin_before(prepared.tree)
                    ctrl_c.check()
                    if self._canceled:
                        raise SqlError(SqlState.QUERY_CANCELED, CANCELED_BY_USER)
                    result = self._execute(prepared, parameters)
                    last = result, [] if result.fields is None else self._all_batches(result)
                    counts.append(result.row_count)
            self._session.commit_implicit()
        return counts, last

    def _all_batches(self, result: Result) -> list[Batch]:
        """They count as a statement's memory does, until they are fetched."""
        settings = self._session.settings
        with closing(result), self._session.memory_tracker():
            return [in_session(batch, settings).copy() for batch in result]

    def _begin_before(self, statement: ast.Statement) -> None:
        match statement:
            case ast.Begin() | ast.Commit() | ast.Rollback() | ast.Vacuum():
                return
            case ast.Definition(can_be_rolled_back=False):
                return
        if self._session.status is TransactionStatus.IDLE:
            self._session.execute(ast.Begin(span=statement.span))


def _shut_down(session: Session, shared: SharedDatabase) -> None:
    if not shared.is_inherited:
        with translating_errors():
            try:
                session.close()
            finally:
                shared.leave()


class Cursor:
    arraysize = 1
    description: list[ColumnDescription] | None = None
    rowcount = -1
    _closed = False
    _batches: deque[Batch] | None = None
    """The batches of the result that have not been turned into `_rows` yet."""
    _rows: Iterator[Row] = iter(())
    _unread_fields: Sequence[Field] | None = None

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def _drop_rows(self) -> None:
        self._batches, self._rows, self._unread_fields = None, Cursor._rows, None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._drop_rows()

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        """Jupyter shows a result as a table, until its rows begin to be fetched. Showing them uses none up."""
        from minidb.tools.dbapi.display import as_table

        return {} if self._unread_fields is None else as_table(self._unread_fields, self._batches or ())

    def execute(self, sql: str, parameters: Iterable[object] | None = None) -> Self:
        """Run one statement, or several without parameters. The cursor then holds the result of the last."""
        _, last = self._run(sql, [() if parameters is None else parameters])
        if last:
            result, batches = last
            self.rowcount = -1 if result.row_count is None else result.row_count
            if result.fields is not None:
                self.description = [describe(field) for field in result.fields]
                self._batches, self._unread_fields = deque(batches), result.fields
        return self

    def executemany(self, sql: str, parameter_rows: Iterable[Iterable[object]]) -> Self:
        """Run a statement for each row of parameters. `rowcount` is the total, and no rows are kept."""
        counts, _ = self._run(sql, parameter_rows)
        self.rowcount = -1 if None in counts else sum(filter(None, counts))
        return self

    def _run(self, sql: str, parameter_rows: Iterable[Iterable[object]]) -> Outcome:
        self._check_open()
        self.description, self.rowcount = None, -1
        self._drop_rows()
        if not isinstance(sql, str):
            raise ProgrammingError(f"the statement must be a str, not {type(sql).__name__}")
        try:
            return self.connection._run(sql, list(map(_checked_row, parameter_rows)))
        except SqlError as error:
            raise translated(error, sql) from None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        row = self.fetchone()
        if row is None:
            raise StopIteration
        return row

    def fetchone(self) -> Row | None:
        return next(iter(self._fetch(1)), None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._fetch(max(self.arraysize if size is None else size, 0))

    def fetchall(self) -> list[Row]:
        return self._fetch(None)

    def _fetch(self, count: int | None) -> list[Row]:
        self._check_open()
        if self.description is None:
            raise ProgrammingError("there is no result to fetch from")
        rows, self._unread_fields = list(islice(self._rows, count)), None
        while self._batches and len(rows) != count:
            with translating_errors():
                self._rows = iter(python_rows(self._batches[0]))
            self._batches.popleft()  # only now, so that a value which Python cannot hold is never skipped
            rows += islice(self._rows, None if count is None else count - len(rows))
        return rows

    def setinputsizes(self, sizes: object) -> None:
        """PEP 249 asks for this hint, and allows it to be ignored."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """PEP 249 asks for this hint, and allows it to be ignored."""

    def _check_open(self) -> None:
        self.connection._check_open()
        if self._closed:
            raise InterfaceError("the cursor is closed")


def _checked_row(parameters: object) -> Row:
    """Return a row that cannot change. Any value that might be refused is converted now, before anything has run."""
    if type(parameters) is tuple and PLAIN_KINDS.issuperset(map(type, parameters)):
        return parameters
    if isinstance(parameters, str | bytes | Mapping | set) or not isinstance(parameters, Iterable):
        raise ProgrammingError(f"parameters must be a sequence such as a tuple, not {type(parameters).__name__}")
    return tuple([value if type(value) in PLAIN_KINDS else python_parameter(value) for value in parameters])


def _last_parameter(statements: Sequence[ast.Statement]) -> int:
    last = 0
    unvisited: list[object] = list(statements)
    while unvisited:
        match unvisited.pop():
            case ast.Parameter(number):
                last = max(last, number)
            case ast.Node() as node:
                unvisited += attrs.astuple(node, recurse=False)
            case tuple() as items:
                unvisited += items
    return last
