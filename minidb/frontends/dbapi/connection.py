"""Connections and cursors.

A statement runs to its end inside `execute`, so its errors come from there and an unread cursor holds no workers.
Its rows wait as columns, and become Python objects only as they are fetched.
"""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import Any, Self, TypeAlias

import attrs

from minidb.engine.database import Database
from minidb.engine.result import Result
from minidb.engine.session import Session, TransactionStatus
from minidb.errors import Notice, Span, SqlError, SqlState
from minidb.frontends.dbapi.client import LocalClient
from minidb.frontends.dbapi.description import ColumnDescription, describe
from minidb.frontends.dbapi.exceptions import InterfaceError, ProgrammingError, translating_errors
from minidb.protocol.local import python_parameter, python_rows
from minidb.protocol.writers import localized
from minidb.sql import ast
from minidb.types.base import TypedValue
from minidb.types.batch import Batch

KEPT_NOTICES = 100

Row: TypeAlias = tuple[Any, ...]


def connect(autocommit: bool = False) -> Connection:
    """Make a new, empty database, which lasts as long as the connection."""
    return Connection(autocommit)


class Connection:
    """Unless `autocommit` is set, the first statement begins a transaction that lasts until `commit` or `rollback`."""

    def __init__(self, autocommit: bool = False) -> None:
        self.autocommit = autocommit
        self.notices: deque[Notice] = deque(maxlen=KEPT_NOTICES)
        database = Database()
        self._session = Session(database, LocalClient(self.notices))
        # This also runs when the connection is collected and when Python exits, so that the workers always end.
        self._finalizer = weakref.finalize(self, _shut_down, self._session, database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        """End the transaction. As in sqlite3 the connection stays open, since closing it would lose the data."""
        if not self.closed:
            self._end(ast.Rollback if kind else ast.Commit)

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive

    def close(self) -> None:
        self._finalizer()

    def commit(self) -> None:
        self._end(ast.Commit)

    def rollback(self) -> None:
        self._end(ast.Rollback)

    def cancel(self) -> None:
        """Stop the running statement. Any thread may call this."""
        self._session.cancel()

    def cursor(self) -> Cursor:
        self._check_open()
        return Cursor(self)

    def execute(self, sql: str, parameters: Iterable[object] | None = None) -> Cursor:
        return self.cursor().execute(sql, parameters)

    def executemany(self, sql: str, parameter_rows: Iterable[Iterable[object]]) -> Cursor:
        return self.cursor().executemany(sql, parameter_rows)

    def _check_open(self) -> None:
        if self.closed:
            raise InterfaceError("the connection is closed")

    def _end(self, how: type[ast.Commit | ast.Rollback]) -> None:
        self._check_open()
        if self._session.status is not TransactionStatus.IDLE:
            with translating_errors():
                self._session.execute(how(span=Span(0, 0)))
                self._session.sync()

    def _run(self, sql: str, parameter_rows: Sequence[Sequence[TypedValue]]) -> Iterator[tuple[Result, list[Batch]]]:
        """Parse once, and run once for each row of parameters. With autocommit, all of it is one transaction."""
        statements = self._session.parse(sql, qmark=True)
        if any(parameter_rows):
            _check_counts(statements, parameter_rows)
        try:
            for parameters in parameter_rows:
                for statement in statements:
                    self._begin_before(statement)
                    with closing(self._session.execute(statement, parameters)) as result:
                        batches = [localized(batch.copy(), self._session.settings.timezone) for batch in result]
                    yield result, batches
        except BaseException:  # also an interrupt between two calls of the engine, which must not keep half the work
            self._session.fail()
            raise
        self._session.sync()

    def _begin_before(self, statement: ast.Statement) -> None:
        is_explicit = isinstance(statement, ast.Begin | ast.Commit | ast.Rollback)
        if not self.autocommit and not is_explicit and self._session.status is TransactionStatus.IDLE:
            self._session.execute(ast.Begin(span=statement.span))


def _shut_down(session: Session, database: Database) -> None:
    with closing(database):
        session.close()


class Cursor:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        self._closed = False
        self._clear()

    def _clear(self) -> None:
        self.description: list[ColumnDescription] | None = None
        self.rowcount = -1
        self._batches: deque[Batch] = deque()
        self._rows: Iterator[Row] = iter(())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._batches, self._rows = deque(), iter(())

    def execute(self, sql: str, parameters: Iterable[object] | None = None) -> Self:
        """Run one statement, or several without parameters. The cursor then holds the result of the last."""
        for result, batches in deque(self._run(sql, [() if parameters is None else parameters]), maxlen=1):
            self.description = None if result.fields is None else [describe(field) for field in result.fields]
            self.rowcount = -1 if result.row_count is None else result.row_count
            self._batches = deque(batches)
        return self

    def executemany(self, sql: str, parameter_rows: Iterable[Iterable[object]]) -> Self:
        """Run a statement for each row of parameters. `rowcount` is the total, and no rows are kept."""
        counts = [result.row_count for result, _ in self._run(sql, parameter_rows)]
        self.rowcount = -1 if None in counts else sum(filter(None, counts))
        return self

    def _run(self, sql: str, parameter_rows: Iterable[Iterable[object]]) -> Iterator[tuple[Result, list[Batch]]]:
        self._check_open()
        self._clear()
        if not isinstance(sql, str):
            raise ProgrammingError(f"the statement must be a str, not {type(sql).__name__}")
        with translating_errors(sql):
            yield from self.connection._run(sql, [_typed(parameters) for parameters in parameter_rows])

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
        rows = list(islice(self._rows, count))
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


def _typed(parameters: object) -> list[TypedValue]:
    if isinstance(parameters, str | bytes | Mapping | set) or not isinstance(parameters, Iterable):
        raise ProgrammingError(f"parameters must be a sequence such as a tuple, not {type(parameters).__name__}")
    return [python_parameter(value) for value in parameters]


def _check_counts(statements: Sequence[ast.Statement], parameter_rows: Sequence[Sequence[TypedValue]]) -> None:
    if len(statements) > 1:
        raise SqlError(SqlState.SYNTAX_ERROR, "only a single statement can have parameters")
    needed = _last_parameter(statements)
    for parameters in parameter_rows:
        if len(parameters) != needed:
            message = f"the statement has {needed} parameters, but {len(parameters)} were given"
            raise SqlError(SqlState.UNDEFINED_PARAMETER, message)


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
