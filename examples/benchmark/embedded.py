"""sqlite3 and DuckDB, which run inside the benchmark's process. Their times include making Python objects of rows."""

import csv
import re
import sqlite3
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from examples.benchmark.clients import Rows


class DuckDb:
    def __init__(self) -> None:
        import duckdb  # here, so that the rest runs without it

        self.connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.connection.execute("SET enable_progress_bar = false")

    def copy_file(self, table: str, path: Path) -> None:
        self.connection.execute(f"COPY {table} FROM '{path}' (FORMAT csv, HEADER)")

    def rows(self, sql: str) -> Rows:
        return self.connection.execute(sql).fetchall()

    run = rows

    def interrupt(self) -> None:
        self.connection.interrupt()

    def close(self) -> None:
        self.connection.close()


class Sqlite:
    def __init__(self) -> None:
        self.connection = sqlite3.connect(":memory:", cached_statements=0)  # it parses each time, as all do
        self.connection.executescript("PRAGMA temp_store = MEMORY; PRAGMA case_sensitive_like = ON")
        self._translations: dict[str, str] = {}

    def copy_file(self, table: str, path: Path) -> None:
        with path.open(encoding="utf-8", newline="") as file, self.connection:
            reader = csv.reader(file)
            places = ", ".join("?" for _ in next(reader))
            self.connection.executemany(f"INSERT INTO {table} VALUES ({places})", reader)

    def rows(self, sql: str) -> Rows:
        if sql not in self._translations:
            self._translations[sql] = for_sqlite(sql)
        with self.connection:
            return self.connection.execute(self._translations[sql]).fetchall()

    run = rows

    def interrupt(self) -> None:
        self.connection.interrupt()

    def close(self) -> None:
        self.connection.close()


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
