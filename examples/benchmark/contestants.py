"""The engines that run TPC-H, behind one interface. All of them load the same files and hold them in memory."""

import csv
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Protocol

import duckdb

from examples import tpch
from examples.benchmark.servers import Client

Rows = Sequence[Sequence[object]]


class Contestant(Protocol):
    def copy_file(self, table: str, path: Path) -> None: ...

    def run(self, sql: str) -> object:
        """What is timed: run a statement until the client holds all of its rows."""

    def rows(self, sql: str) -> Rows: ...

    def interrupt(self) -> None:
        """Make the running statement fail. Another thread calls this."""


def load(contestant: Contestant, data: Path, files: dict[str, Path]) -> float:
    """Give the seconds that it took."""
    start = time.perf_counter()
    for statement in tpch.create_tables(data):
        contestant.run(statement)
    for table, path in files.items():
        contestant.copy_file(table, path)
    for statement in *tpch.CREATE_INDEXES, "ANALYZE":
        contestant.run(statement)
    return time.perf_counter() - start


def answer(contestant: Contestant, statements: list[str], timeout: float) -> Rows | None:
    """The rows of the SELECT among the statements, or None if it takes too long."""
    rows = None
    for statement in statements:
        if tpch.is_select(statement):
            with _giving_up(timeout, contestant.interrupt):
                rows = contestant.rows(statement)
        else:
            contestant.run(statement)
    return rows


@contextmanager
def _giving_up(seconds: float, interrupt: Callable[[], None]) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    timer = threading.Timer(seconds, interrupt)
    timer.start()
    try:
        yield
    except (RuntimeError, sqlite3.OperationalError, duckdb.InterruptException):
        if time.monotonic() < deadline:
            raise
    finally:
        timer.cancel()
        timer.join()


class Server(Client):
    """minidb or PostgreSQL."""

    def rows(self, sql: str) -> Rows:
        result = self.run(sql)
        values = ([result.get_value(row, column) for column in range(result.nfields)] for row in range(result.ntuples))
        return [[None if value is None else value.decode() for value in row] for row in values]

    def copy_file(self, table: str, path: Path) -> None:
        statement = f"COPY {table} FROM STDIN (FORMAT csv, HEADER)".encode()
        with self.connection.cursor().copy(statement) as copy, path.open("rb") as file:
            while piece := file.read(2**20):
                copy.write(piece)

    def interrupt(self) -> None:
        self.connection.cancel()


class DuckDb:
    def __init__(self) -> None:
        self.connection = duckdb.connect(config={"autoinstall_known_extensions": False})

    def copy_file(self, table: str, path: Path) -> None:
        self.connection.execute(f"COPY {table} FROM '{path}' (FORMAT csv, HEADER)")

    def rows(self, sql: str) -> Rows:
        return self.connection.execute(sql).fetchall()

    run = rows

    def interrupt(self) -> None:
        self.connection.interrupt()


class Sqlite:
    def __init__(self) -> None:
        self.connection = sqlite3.connect(":memory:")
        self.connection.executescript("PRAGMA temp_store = MEMORY; PRAGMA case_sensitive_like = ON")
        self._translations: dict[str, str] = {}

    def copy_file(self, table: str, path: Path) -> None:
        with path.open(newline="") as file, self.connection:
            reader = csv.reader(file)
            places = ", ".join("?" for _ in next(reader))
            self.connection.executemany(f"INSERT INTO {table} VALUES ({places})", reader)

    def rows(self, sql: str) -> Rows:
        if sql not in self._translations:
            self._translations[sql] = for_sqlite(sql)
        return self.connection.execute(self._translations[sql]).fetchall()

    run = rows

    def interrupt(self) -> None:
        self.connection.interrupt()


def for_sqlite(sql: str) -> str:
    """SQLite keeps dates as text and decimals as floats, so arithmetic on such constants is done for it."""
    sql = re.sub(r"date '([\d-]+)'(?: ([+-]) interval '(\d+)' (day|month|year))?", _date_constant, sql)
    sql = re.sub(r"(0\.\d+) ([+-]) (0\.\d+)", lambda match: str(Decimal(match[1]) + Decimal(match[2] + match[3])), sql)
    sql = re.sub(r"extract\(year from (\w+)\)", r"cast(substr(\1, 1, 4) as integer)", sql)
    sql = re.sub(r"substring\((\w+) from (\d+) for (\d+)\)", r"substr(\1, \2, \3)", sql)
    # It cannot name the columns of a derived table, which query 13 does.
    return re.sub(r"(count\(o_orderkey\))(.*as c_orders) \(c_custkey, c_count\)", r"\1 as c_count\2", sql, flags=re.S)


def _date_constant(match: re.Match[str]) -> str:
    day, amount = date.fromisoformat(match[1]), int(match[2] + match[3]) if match[2] else 0
    if match[4] == "day":
        return f"'{day + timedelta(amount)}'"
    years, month = divmod(day.month - 1 + amount * (12 if match[4] == "year" else 1), 12)
    return f"'{day.replace(day.year + years, month + 1)}'"
