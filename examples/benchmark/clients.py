"""One client for each protocol, both written in C. A timed result stays inside them, and becomes no Python objects."""

import csv
import ctypes
import subprocess
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_uint, c_ulong, c_void_p
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Protocol

import psycopg
from psycopg import pq

Rows = Sequence[Sequence[object]]
MARIADB_LIBRARY = "libmariadb.so.3"


class Client(Protocol):
    def run(self, sql: str) -> object:
        """What is timed: run a statement until the client holds all of its rows."""

    def rows(self, sql: str) -> Rows: ...

    def copy_file(self, table: str, path: Path) -> None:
        """Load a CSV file with a header."""

    def interrupt(self) -> None:
        """Make the running statement fail. Another thread calls this."""

    def close(self) -> None: ...


class Libpq:
    def __init__(self, address: str, binary: bool = False) -> None:
        self.connection = psycopg.connect(address, autocommit=True, prepare_threshold=None, client_encoding="UTF8")
        self._binary = binary

    def run(self, sql: str) -> pq.abc.PGresult:
        link = self.connection.pgconn
        result = link.exec_params(sql.encode(), None, result_format=1) if self._binary else link.exec_(sql.encode())
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise RuntimeError(result.get_error_message())
        return result

    def rows(self, sql: str) -> Rows:
        result = self.run(sql)
        columns = ([result.get_value(row, field) for row in range(result.ntuples)] for field in range(result.nfields))
        return list(zip(*(column if self._binary else map(_text, column) for column in columns), strict=True))

    def copy_file(self, table: str, path: Path) -> None:
        statement = f"COPY {table} FROM STDIN (FORMAT csv, HEADER)".encode()
        with self.connection.cursor().copy(statement) as copy, path.open("rb") as file:
            while piece := file.read(2**20):
                copy.write(piece)

    def interrupt(self) -> None:
        self.connection.cancel()

    def close(self) -> None:
        self.connection.close()


class Libmariadb:
    """MariaDB's C library, through ctypes. Results come in binary if the statement is prepared."""

    def __init__(self, port: int, database: str | None, binary: bool = False) -> None:
        self._c, self._binary = _mariadb_library(), binary
        self._link = c_void_p(self._c.mysql_init(None))
        name, flags = database.encode() if database else None, c_ulong(0)
        self._check(not self._c.mysql_real_connect(self._link, b"127.0.0.1", b"root", None, name, port, None, flags))
        self._check(self._c.mysql_set_character_set(self._link, b"utf8mb4"))

    def run(self, sql: str) -> None:
        if self._binary:
            self._c.mysql_stmt_close(self._execute(sql))
        else:
            self._c.mysql_free_result(self._query(sql))

    def rows(self, sql: str) -> Rows:
        return self._binary_rows(sql) if self._binary else self._text_rows(sql)

    def copy_file(self, table: str, path: Path) -> None:
        with path.open(encoding="utf-8", newline="") as file:
            rows = islice(csv.reader(file), 1, None)
            while some := list(islice(rows, 10_000)):  # Python quotes a string as MySQL does
                self.run(f"INSERT INTO {table} VALUES " + ",".join(f"({repr(row)[1:-1]})" for row in some))

    def interrupt(self) -> None:
        self._c.mariadb_cancel(self._link)

    def close(self) -> None:
        self._c.mysql_close(self._link)

    def _query(self, sql: str) -> c_void_p:
        self._check(self._c.mysql_query(self._link, sql.encode()))
        result = c_void_p(self._c.mysql_store_result(self._link))
        self._check(self._c.mysql_errno(self._link))
        return result

    def _text_rows(self, sql: str) -> Rows:
        result, rows = self._query(sql), []
        width = self._c.mysql_field_count(self._link)
        while result and (row := self._c.mysql_fetch_row(result)):
            rows.append(tuple(map(_text, row[:width])))
        self._c.mysql_free_result(result)
        return rows

    def _execute(self, sql: str) -> c_void_p:
        c, text = self._c, sql.encode()
        statement = c_void_p(c.mysql_stmt_init(self._link))
        failed = c.mysql_stmt_prepare(statement, text, c_ulong(len(text)))
        if failed or c.mysql_stmt_execute(statement) or c.mysql_stmt_store_result(statement):
            raise RuntimeError(c.mysql_stmt_error(statement).decode())
        return statement

    def _binary_rows(self, sql: str) -> Rows:
        """The library spells each value as text, into a buffer for its column."""
        statement, rows = self._execute(sql), []
        buffers = [ctypes.create_string_buffer(1024) for _ in range(self._c.mysql_stmt_field_count(statement))]
        binds = [_Bind(buffer=ctypes.addressof(each), buffer_length=len(each), buffer_type=_STRING) for each in buffers]
        self._c.mysql_stmt_bind_result(statement, (_Bind * len(binds))(*binds))
        while self._c.mysql_stmt_fetch(statement) == 0:
            rows.append(tuple(buffer.value.decode() for buffer in buffers))
        self._c.mysql_stmt_close(statement)
        return rows

    def _check(self, failed: object) -> None:
        if failed:
            raise RuntimeError(self._c.mysql_error(self._link).decode())


_STRING = 254


class _Bind(ctypes.Structure):
    """MYSQL_BIND, with names for only the fields that we set."""

    _fields_ = (
        *(("_1", c_void_p * 2), ("buffer", c_void_p), ("_2", c_void_p * 5), ("buffer_length", c_ulong)),
        *(("_3", c_ulong * 2), ("_4", c_uint * 2), ("buffer_type", c_int), ("_5", c_int), ("_6", c_void_p)),
    )


@cache
def _mariadb_library() -> ctypes.CDLL:
    library = ctypes.CDLL(MARIADB_LIBRARY)
    for name in "mysql_init", "mysql_real_connect", "mysql_store_result", "mysql_stmt_init":
        getattr(library, name).restype = c_void_p
    library.mysql_error.restype = library.mysql_stmt_error.restype = c_char_p
    library.mysql_fetch_row.restype = POINTER(c_char_p)
    return library


def run_program(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def _text(value: bytes | None) -> str | None:
    return None if value is None else value.decode()
