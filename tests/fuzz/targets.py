"""What is fuzzed. Each target takes any bytes, and must soon give an answer or an SQL error other than XX000."""

import struct
import threading
import warnings
from collections import deque
from contextlib import closing, contextmanager
from functools import cache
from unittest.mock import Mock

from minidb.features import load_features
from minidb.features.copy.binary import SIGNATURE, read_binary
from minidb.features.copy.options import copy_options
from minidb.features.copy.reader import read_rows
from minidb.features.databases import CreateDatabase
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.lexer import Lexer
from minidb.kernel.parser.parser import parse
from minidb.kernel.protocol.framing import LIMITS, STARTUP, Decoder, Format
from minidb.kernel.protocol.requests import decoders
from minidb.kernel.protocol.rows import to_cells
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter, decode_parameter
from minidb.kernel.server.startup import greet
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Client
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import in_session
from minidb.kernel.types.encodings import UTF8
from minidb.kernel.types.names import BUILT_IN_TYPES
from minidb.kernel.types.text import TEXT
from minidb.tools.dbapi.lexer import QmarkLexer
from minidb.tools.repl.script import Script, is_complete
from tests.fuzz.files import files
from tests.fuzz.mysql import mysql

load_features()

SETTINGS = Settings().changed("timezone", "Europe/Berlin")
TYPES = list(BUILT_IN_TYPES)
COPY_OPTIONS = [
    [],
    [("format", "csv")],
    [("format", "csv"), ("header", "match"), ("escape", "\\"), ("force_null", ("a",))],
    [("delimiter", "|"), ("null", ""), ("encoding", "LATIN1"), ("header", None)],
]
SCHEMA = """
    CREATE TABLE one (id serial PRIMARY KEY, n numeric(8, 2) CHECK (n > -9), s text UNIQUE, d date, f float8, b bool);
    CREATE TABLE two (id int REFERENCES one ON DELETE CASCADE, s varchar(9), at timestamptz, span interval, raw bytea);
    CREATE INDEX ON two (id, s);
    CREATE VIEW pairs AS SELECT id, one.s, n, at FROM one LEFT JOIN two USING (id);
    INSERT INTO one VALUES (7, 1.5, 'é', '2024-02-29', 'NaN', true), (8, 0, '', 'infinity', -1e300, false);
    INSERT INTO one DEFAULT VALUES;
    INSERT INTO two VALUES (7, 'a%', '2024-03-31 01:30Z', '1 mon -2 days', '\\x00ff'), (7, 'B', NULL, '0', '');
    INSERT INTO two DEFAULT VALUES;
"""
PATIENCE_SECONDS = 1
"""A statement may run for ever if it is asked to. It hangs only if it then ignores being cancelled."""


@contextmanager
def only_sql_errors(sql=""):
    """No input here is long enough to be deep, so running out of stack means endless recursion."""
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            yield
    except SqlError as error:
        if error.state is SqlState.INTERNAL_ERROR or isinstance(error.__cause__, RecursionError):
            raise
        error.render(sql)


def parser(data):
    sql = data.decode(errors="surrogateescape")
    for lexer_class in [Lexer, QmarkLexer] if "?" in sql else [Lexer]:
        with only_sql_errors(sql):
            parse(sql, lexer_class=lexer_class)
    pieces = list(Script(sql))
    assert all(start < end for start, end in pieces) and pieces == sorted(pieces)
    is_complete(sql)


def protocol(data):
    """The first byte picks a decoder, and the next two say how it is set up."""
    which, first, second = data[:3].ljust(3, b"\0")
    DECODERS[which % len(DECODERS)](first, second, data[3:])


def messages(opens, piece_size, data):
    assert _requests(_pieces(data, piece_size), opens % 2) == _requests([data], opens % 2)


def parameter(type_number, binary, data):
    """Whatever is let in must be a value that can be stored and shown."""
    with only_sql_errors():
        sql_type, value = decode_parameter(TYPES[type_number % len(TYPES)], data, Format(binary % 2), SETTINGS)
        _show(sql_type.column([value]))


def copy_data(type_number, style, data):
    fields = [Field("a", TYPES[type_number % len(TYPES)]), Field("b", TEXT)]
    options = copy_options(COPY_OPTIONS[style % len(COPY_OPTIONS)], ["a", "b"], reading=True)
    with only_sql_errors():
        for batch in read_rows(_pieces(data, style), options, "t", fields, SETTINGS):
            for column in batch.columns:
                _show(column)
    with only_sql_errors():  # the same data as one binary value, and as whatever follows that
        row = struct.pack(">hi", 2, len(data)) + data + b"\xff" * 4
        for batch in read_binary(_pieces(SIGNATURE + bytes(8) + row + data, style), options.encoding, "t", fields):
            _show(batch.column(0))


def engine(data):
    """Run the statements, up to the first that fails, on a small database. Then undo them."""
    sql = data.decode(errors="surrogateescape")
    database, statements = _database(), []
    with closing(Session(database, _Client(), options={"max_query_memory": "64MB"})) as session, only_sql_errors(sql):
        statements = session.parse(sql)
        for statement in statements:
            _run(session, statement)
    if any(isinstance(each, ast.Commit | CreateDatabase) for each in statements):  # these cannot be undone
        database.close()
        _database.cache_clear()


DECODERS = [messages, parameter, copy_data]
TARGETS = {target.__name__: target for target in (parser, protocol, engine, mysql, files)}


def _pieces(data, size):
    return [data[start : start + size + 1] for start in range(0, len(data), size + 1)]


def _opening(frame):
    """After a request for encryption, the same message comes again, and is refused."""
    channel = Mock(receive=lambda: frame)
    return greet(channel)


def _requests(pieces, opens):
    """Each message as its request, or as None if it is refused. A fault in the framing ends the list."""
    decoder, found = Decoder(), []
    if opens:
        decoder.expect_startup()
    with only_sql_errors():
        for piece in pieces:
            decoder.feed(piece)
            while frame := decoder.next_frame():
                decoder.limits = LIMITS
                found.append(None)
                with only_sql_errors():
                    found[-1] = _opening(frame) if frame[0] == STARTUP else decoders(UTF8)[frame[0]](frame[1])
    return found


def _show(column):
    to_cells(column, TextWriter())
    to_cells(column, BinaryWriter())


class _Client(Client):
    """It never opens a file, whatever path a statement names."""

    def notify(self, notice):
        pass

    def copy_in(self, path, shape):
        return [b"\t".join([b"1"] * shape.columns)]

    def copy_out(self, path, shape, pieces):
        deque(pieces, maxlen=0)


@cache
def _database():
    database = Database()
    with closing(Session(database, _Client())) as session:
        for statement in session.parse(SCHEMA):
            session.execute(statement)
        session.commit_implicit()
    return database


def _run(session, statement):
    timer = threading.Timer(PATIENCE_SECONDS, session.cancel)
    timer.start()
    try:
        session.prepare(statement)
        for batch in session.execute(statement):
            for column in in_session(batch, session.settings).columns:
                _show(column)
    finally:
        timer.cancel()
