"""What the checks share: a database that says which statement it is running, and ways to count work."""

import sys
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple
from unittest.mock import patch

import minidb

from .reports import WrongError, brief, expect, given


class Database:
    def __init__(self, *statements: str) -> None:
        self._connection = minidb.connect(autocommit=True)
        for statement in statements:
            self.run(statement)

    def run(self, sql: str, **settings: object) -> list[Any]:
        """The rows, if there are any. The settings hold for this statement alone."""
        given("".join(f"SET {name} = '{value}'; " for name, value in settings.items()) + sql)
        for name, value in settings.items():
            self._connection.execute(f"SET {name} = '{value}'")
        try:
            cursor = self._connection.execute(sql)
            return cursor.fetchall() if cursor.description else []
        finally:
            for name in settings:
                self._connection.execute(f"RESET {name}")

    def values(self, sql: str, **settings: object) -> list[Any]:
        return [row[0] for row in self.run(sql, **settings)]

    def plan(self, sql: str, **settings: object) -> str:
        return "\n".join(self.values(f"EXPLAIN {sql}", **settings))

    def refuses(self, sql: str, state: str, **settings: object) -> None:
        try:
            rows = self.run(sql, **settings)
        except minidb.Error as error:
            expect(f"{error.sqlstate}: {error}" if error.sqlstate != state else state, state, "the error")
        else:
            raise WrongError(f"the error {state}", f"no error, and the rows {brief(rows)}")


@cache
def database(*statements: str) -> Database:
    """One that several checks read."""
    return Database(*statements)


def literal(value: object) -> str:
    return "NULL" if value is None else "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def insert(table: str, rows: list[Any]) -> str:
    return f"INSERT INTO {table} VALUES " + ", ".join(f"({', '.join(map(literal, row))})" for row in rows)


@contextmanager
def calls_of(owner: object, name: str) -> Iterator[list[tuple[Any, ...]]]:
    """The arguments of each call of a method, for as long as the block lasts."""
    calls: list[tuple[Any, ...]] = []
    original = getattr(owner, name)

    def spy(*arguments: Any, **named: Any) -> Any:
        calls.append(arguments)
        return original(*arguments, **named)

    with patch.object(owner, name, spy):
        yield calls


class Work(NamedTuple):
    steps: int
    """The lines of Python that ran."""
    objects: int
    """The most new Python objects that were alive at once."""


def work_of(action: Callable[[], object]) -> Work:
    steps, before = 0, sys.getallocatedblocks()
    most = before

    def on_call(*_: object) -> None:
        nonlocal most
        if steps < 2000:  # a count of the blocks is slow, and so many steps are too many anyway
            most = max(most, sys.getallocatedblocks())

    def on_line(*_: object) -> Any:
        nonlocal steps
        steps += 1
        return on_line

    sys.settrace(on_line)
    sys.setprofile(on_call)
    try:
        action()
    finally:
        sys.setprofile(None)
        sys.settrace(None)
    return Work(steps, most - before)


def bytes_allocated(action: Callable[[], object]) -> int:
    """The most new memory that was in use at once, NumPy's included."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
