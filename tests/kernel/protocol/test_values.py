"""Values of every type through each writer and back as parameters, with PostgreSQL and psycopg as the oracles."""

import struct
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.features.dates.intervals import Interval
from minidb.features.encodings import LATIN1
from minidb.features.python_values import objects_of, python_parameter
from minidb.kernel.errors import SqlError
from minidb.kernel.protocol.framing import Format
from minidb.kernel.protocol.rows import to_cells
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter, decode_parameter
from minidb.kernel.settings import Settings
from minidb.kernel.types.names import BUILT_IN_TYPES, find_type

DAY = 86_400_000_000


def signed(bits):
    return st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def column_of(values):
    return st.lists(values | st.none(), min_size=1, max_size=12)


def decimals(digits, scale):
    return digits.map(lambda number: Decimal(f"{number}E-{scale}"))


TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8) | st.just("é" * 200)
ROUND_NUMBERS = st.builds(lambda number, zeros: number * 10**zeros, st.integers(-99, 99), st.integers(0, 16))
PACKED_NUMERICS = st.integers(0, 18).flatmap(lambda scale: column_of(decimals(signed(64) | ROUND_NUMBERS, scale)))
ANY_NUMERIC = st.integers(0, 50).flatmap(lambda scale: decimals(signed(150) | ROUND_NUMBERS, scale))
TIMESTAMPS = (
    st.integers(-2_451_545 * DAY, 106_751_983 * DAY - 1)
    | st.integers(-50_000 * DAY, 50_000 * DAY)
    | st.sampled_from([-(2**63), 2**63 - 1])
)
COLUMNS = {
    "bool": column_of(st.booleans()),
    "int2": column_of(signed(16)),
    "int4": column_of(signed(32)),
    "int8": column_of(signed(64)),
    "float4": column_of(st.floats(width=32, allow_nan=False) | st.just(float("nan"))),
    "float8": column_of(st.floats(allow_nan=False) | st.just(float("nan"))),
    "numeric": PACKED_NUMERICS | column_of(ANY_NUMERIC | st.sampled_from(["NaN", "Inf", "-Inf"]).map(Decimal)),
    "text": column_of(TEXTS),
    "varchar": column_of(TEXTS),
    "bpchar": column_of(TEXTS),
    "bytea": column_of(st.binary(max_size=8) | st.just(b"\0" * 300)),
    "date": column_of(st.integers(-2_451_545, 2_145_031_948) | signed(16) | st.sampled_from([-(2**31), 2**31 - 1])),
    "time": column_of(st.integers(0, DAY)),
    "timestamp": column_of(TIMESTAMPS),
    "timestamptz": column_of(TIMESTAMPS),
    "interval": column_of(st.builds(Interval, signed(60), signed(28), signed(24))),
    "xid": column_of(st.integers(0, 2**32 - 1)),
    "tid": column_of(st.integers(-1, 2**48 - 2)),
}


@pytest.fixture(scope="module")
def oracle(postgres_address):
    with psycopg.connect(postgres_address, autocommit=True) as connection:
        yield connection


def echo(oracle, sql_type, items, given_as, wanted_as):
    """What PostgreSQL sends back for these parameters."""
    sql = "SELECT " + ", ".join(f"${number + 1}" for number in range(len(items)))
    types, formats = [sql_type.oid] * len(items), [given_as] * len(items)
    return oracle.pgconn.exec_params(sql.encode(), items, types, formats, wanted_as)


def fields(result):
    assert result.ntuples == 1, result.error_message
    return [result.get_value(0, index) for index in range(result.nfields)]


@pytest.mark.parametrize("sql_type", BUILT_IN_TYPES, ids=str)
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_both_forms_are_postgresqls(oracle, sql_type, data):
    column = sql_type.column(data.draw(COLUMNS[sql_type.short_name]))
    texts, binaries = (to_cells(column, writer).to_list() for writer in (TextWriter(), BinaryWriter()))
    assert texts == fields(echo(oracle, sql_type, binaries, Format.BINARY, Format.TEXT))
    assert binaries == fields(echo(oracle, sql_type, texts, Format.TEXT, Format.BINARY))
    for form, items in {Format.TEXT: texts, Format.BINARY: binaries}.items():
        decoded = sql_type.column([decode_parameter(sql_type, item, form, Settings()).value for item in items])
        assert to_cells(decoded, BinaryWriter()).to_list() == binaries


@pytest.mark.parametrize("sql_type", BUILT_IN_TYPES, ids=str)
@settings(max_examples=settings().max_examples // 4)
@given(data=st.data())
def test_direct_send_changes_no_byte(sql_type, data):
    column = sql_type.column(data.draw(COLUMNS[sql_type.short_name]))
    for wrap in (lambda writer: writer, BinaryWriter):
        on, off = (to_cells(column, wrap(TextWriter(direct))).to_list() for direct in (True, False))
        assert on == off


def test_direct_send_makes_no_strings(monkeypatch):
    bigint = find_type("int8")
    monkeypatch.setattr(type(bigint), "format", lambda self, value: "string")
    column = bigint.column(list(range(100)))
    assert to_cells(column, TextWriter(direct=True)).to_list()[42] == b"42"
    assert to_cells(column, TextWriter(direct=False)).to_list()[42] == b"string"


@pytest.mark.parametrize("direct", [True, False])
def test_text_is_converted_to_another_character_set(direct):
    text, writer = find_type("text"), TextWriter(direct, LATIN1)
    assert to_cells(text.column(["é"]), writer).to_list() == [b"\xe9"]
    with pytest.raises(SqlError) as caught:
        to_cells(text.column(["€"]), writer)
    assert caught.value.state == "22P05"


def numeric(*words):
    return struct.pack(f">{len(words)}H", *(word % 2**16 for word in words))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        *[("int4", bytes(size)) for size in (0, 3, 5)],
        *[("bool", item) for item in (b"", b"\2", b"\0\0")],
        *[("text", item) for item in (b"\xff", b"a\0")],
        *[("date", struct.pack(">i", days)) for days in (-2_451_546, -2_451_545, 2_145_031_948, 2_145_031_949)],
        *[("time", struct.pack(">q", count)) for count in (-1, DAY, DAY + 1)],
        *[("timestamp", struct.pack(">q", 106_751_983 * DAY + step)) for step in (-1, 0)],
        *[("timestamptz", struct.pack(">q", -2_451_545 * DAY + step)) for step in (-1, 0)],
        ("float4", b"\x7f\x80\0\1"),
        ("interval", bytes(15)),
        ("numeric", numeric(1, 0, 0x1000, 0, 1)),
        ("numeric", numeric(1, 0, 0, 0x4000, 1)),
        ("numeric", numeric(1, 0, 0, 0, 10_000)),
        ("numeric", numeric(2, 0, 0, 0, 1)),
        ("numeric", numeric(3, 1, 0x4000, 2, 0, 7, 1299)),
        ("numeric", numeric(1, -3, 0x4000, 2, 5)),
        ("numeric", numeric(1, 2000, 0, 1, 5)),
        ("numeric", numeric(0, 5, 0, 3)),
    ],
)
def test_odd_binary_parameters_fare_as_in_postgresql(oracle, name, data):
    sql_type = find_type(name)
    result = echo(oracle, sql_type, [data], Format.BINARY, Format.TEXT)
    try:
        ours = sql_type.format(decode_parameter(sql_type, data, Format.BINARY, Settings()).value)
    except SqlError as error:
        ours = error.state
    assert ours == (result.error_field(ord("C")) or result.get_value(0, 0)).decode()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bool", "t"),
        ("int2", "-7"),
        ("float4", "0.1"),
        ("float4", "-Infinity"),
        ("float8", "1e300"),
        ("numeric", "12.50"),
        ("bpchar", "é "),
        ("bytea", r"\x0100"),
        ("date", "0001-01-01"),
        ("date", "9999-12-31"),
        ("time", "00:00"),
        ("time", "23:59:59.999999"),
        ("timestamp", "1969-12-31 23:59:59.5"),
        ("timestamptz", "2024-01-02 03:04:05+02"),
        ("interval", "1 year 2 months 3 days 04:05:06.7"),
        ("interval", "-14 months 1 day -1 second"),
    ],
)
def test_python_objects_are_psycopgs(oracle, name, text):
    sql_type = find_type(name)
    (expected,) = oracle.execute(f"SELECT %s::{name}", [text]).fetchone()
    value, null = objects_of(sql_type, sql_type.column([sql_type.parse(text), None]))
    assert (type(value), value, str(value), null) == (type(expected), expected, str(expected), None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("date", "infinity"),
        ("date", "0001-12-31 BC"),
        ("time", "24:00"),
        ("timestamp", "10000-01-01"),
        ("timestamptz", "-infinity"),
        ("interval", "2000000000 days"),
    ],
)
def test_what_python_cannot_hold_is_an_error_unless_it_is_null(name, text):
    sql_type = find_type(name)
    column = sql_type.column([sql_type.parse(text), None])
    with pytest.raises(SqlError) as caught:
        objects_of(sql_type, column)
    assert caught.value.state == "22008"
    assert objects_of(sql_type, column[1:]) == [None]


@pytest.mark.parametrize(
    ("value", "name", "text"),
    [
        ("7", "unknown", "7"),
        (True, "bool", "t"),
        (-(2**31), "int4", "-2147483648"),
        (2**31, "int8", "2147483648"),
        (2**63, "numeric", "9223372036854775808"),
        (Decimal("1E+3"), "numeric", "1000"),
        (0.5, "float8", "0.5"),
        (bytearray(b"\0"), "bytea", r"\x00"),
        (date(1999, 12, 31), "date", "1999-12-31"),
        (time(1, 2, 3, 4), "time", "01:02:03.000004"),
        (datetime(2024, 1, 2, 3), "timestamp", "2024-01-02 03:00:00"),
        (datetime(2024, 1, 2, 3, tzinfo=timezone(timedelta(hours=2))), "timestamptz", "2024-01-02 01:00:00+00"),
        (timedelta(seconds=-1), "interval", "-1 days +23:59:59"),
        (np.bool_(False), "bool", "f"),
        (np.uint64(2**64 - 1), "numeric", "18446744073709551615"),
        (np.float32(0.1), "float4", "0.1"),
        (np.datetime64("2024-01-02"), "date", "2024-01-02"),
        (np.datetime64("2024-01-02T03:04", "ns"), "timestamp", "2024-01-02 03:04:00"),
        (np.timedelta64(90, "m"), "interval", "01:30:00"),
    ],
)
def test_python_parameters(value, name, text):
    typed = python_parameter(value)
    assert (typed.type.short_name, typed.type.format(typed.value)) == (name, text)


def test_a_missing_time_of_pandas_is_null():
    assert python_parameter(pd.NaT).value is None


@pytest.mark.parametrize("value", [{1}, object(), 1j, np.complex64(1), time(1, tzinfo=UTC)])
def test_python_objects_without_a_type(value):
    with pytest.raises(SqlError) as caught:
        python_parameter(value)
    assert caught.value.state == "0A000"
