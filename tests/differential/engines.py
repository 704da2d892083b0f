"""minidb and PostgreSQL behind one method, `run`, whose outcome can be compared with `difference`.

Values are compared as the text that a client would be sent, so a numeric's scale and a char's padding count.
"""

import traceback
from collections import Counter
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus

from minidb.features import load_features
from minidb.kernel.errors import SqlError
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Client
from minidb.tools.files import read_file

load_features()

INTERNAL_ERROR = "XX000"
ROWS_SHOWN = 8


class Answer(NamedTuple):
    tag: str
    columns: list[tuple[str, str]]
    """The name and type of each."""
    rows: list[tuple[str | None, ...]]

    def __str__(self):
        header = " | ".join(f"{name} {type_name}" for name, type_name in self.columns)
        return "\n".join(filter(None, [header, show_rows(self.rows), self.tag]))


class Failure(NamedTuple):
    state: str
    message: str

    def __str__(self):
        return f"ERROR {self.state}: {self.message}"


def show_rows(rows):
    lines = [" | ".join(map(show_value, row)) for row in rows[:ROWS_SHOWN]]
    return "\n".join(lines + [f"and {len(rows) - ROWS_SHOWN} more"] * (len(rows) > ROWS_SHOWN))


def show_value(text):
    if text is None:
        return "NULL"
    return text if len(text) <= 60 else f"{text[:25]}...{text[-25:]} ({len(text)} characters)"


def difference(expected, got, ordered=False):
    """How two outcomes differ, or None if they do not. Errors need only have the same SQLSTATE."""
    both = f"expected:\n{expected}\ngot:\n{got}"
    if isinstance(expected, Failure) or isinstance(got, Failure):
        return None if type(expected) is type(got) and expected.state == got.state != INTERNAL_ERROR else both
    if expected.columns != got.columns:
        return f"expected columns: {expected.columns}\ngot columns:      {got.columns}"
    missing, extra = Counter(expected.rows) - Counter(got.rows), Counter(got.rows) - Counter(expected.rows)
    if len(expected.rows) > ROWS_SHOWN and (missing or extra):
        missing, extra = show_rows(list(missing.elements())), show_rows(list(extra.elements()))
        return f"expected {len(expected.rows)} rows, got {len(got.rows)}\nmissing:\n{missing}\nextra:\n{extra}"
    if missing or extra or expected.tag != got.tag:
        return both
    if ordered and expected.rows != got.rows:
        first = next(number for number, row in enumerate(expected.rows) if row != got.rows[number])
        expected, got = show_rows(expected.rows[first:]), show_rows(got.rows[first:])
        return f"the order differs from row {first + 1}\nexpected:\n{expected}\ngot:\n{got}"
    return None


class Engine:
    def run(self, sql):
        """Run one statement or several, and give the first `Failure` or else the last `Answer`."""
        raise NotImplementedError

    def must(self, sql):
        outcome = self.run(sql)
        assert isinstance(outcome, Answer), f"{sql[:1000]}\n{outcome}"
        return outcome


class QuietClient(Client):
    def notify(self, notice):
        pass

    def copy_in(self, path, shape):
        return read_file(path)

    def copy_out(self, path, shape, pieces):
        raise AssertionError("this client only reads files")


class InProcess(Engine):
    """A session of minidb."""

    def __init__(self, session):
        self.session = session

    def run(self, sql):
        answer = Answer("", [], [])
        try:
            for statement in self.session.parse(sql):
                answer = self.read(self.session.execute(statement))
            self.session.commit_implicit()
        except SqlError as error:
            cause = error.__cause__ or error.__context__
            crashed = error.state == INTERNAL_ERROR and cause
            return Failure(str(error.state), describe_crash(cause) if crashed else error.message)
        return answer

    @staticmethod
    def read(result):
        fields, rows = result.fields or (), []
        for batch in result:
            columns = [
                [None if value is None else field.type.format(value) for value in column.to_list()]
                for field, column in zip(fields, batch.columns, strict=True)
            ]
            rows += zip(*columns, strict=True) if columns else [()] * len(batch)
        return Answer(result.tag, [(field.name, field.type.short_name) for field in fields], rows)


def describe_crash(error):
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}: {error}"


class Remote(Engine):
    """A connection to a server, which may be PostgreSQL or minidb."""

    def __init__(self, connection):
        self.connection = connection

    def type_name(self, oid):
        if known := psycopg.postgres.types.get(oid):
            return known.name if known.oid == oid else f"_{known.name}"
        return self.must(f"SELECT typname FROM pg_type WHERE oid = {oid}").rows[0][0]

    def run(self, sql):
        result = self.connection.pgconn.exec_(sql.encode())
        if result.status == ExecStatus.FATAL_ERROR:
            state = result.error_field(DiagnosticField.SQLSTATE)
            if state is None:
                raise ConnectionError(result.get_error_message())
            return Failure(state.decode(), result.error_field(DiagnosticField.MESSAGE_PRIMARY).decode())
        numbers = range(result.nfields)
        columns = [(result.fname(i).decode(), self.type_name(result.ftype(i))) for i in numbers]
        rows = [
            tuple(None if (value := result.get_value(row, i)) is None else value.decode() for i in numbers)
            for row in range(result.ntuples)
        ]
        return Answer((result.command_status or b"").decode(), columns, rows)


@contextmanager
def new_minidb(**settings):
    with closing(Database()) as database, closing(Session(database, QuietClient(), options=settings)) as session:
        yield InProcess(session)


@contextmanager
def connected(address, **options):
    with closing(psycopg.connect(address, autocommit=True, prepare_threshold=None, **options)) as connection:
        yield Remote(connection)


@contextmanager
def new_postgres(address):
    """A new database on the server at `address`. Several processes may each ask for one at the same time."""
    with connected(address) as owner:
        for name in (f"scratch{number}" for number in count()):
            outcome = owner.run(f"CREATE DATABASE {name} TEMPLATE template0")
            if isinstance(outcome, Answer):
                break
            assert outcome.state in ("42P04", "23505"), outcome  # the name is taken
        try:
            with connected(address, dbname=name, options="-c jit=off") as engine:
                yield engine
        finally:
            owner.must(f"DROP DATABASE {name} WITH (FORCE)")
