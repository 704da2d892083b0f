"""COPY's options, reader and writer, against PostgreSQL's."""

from unittest import mock

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.features import encodings
from minidb.features.characters import VARCHAR
from minidb.features.copy import lines as copy_lines
from minidb.features.copy.options import copy_options
from minidb.features.copy.reader import read_rows
from minidb.features.copy.writer import write_rows
from minidb.kernel.errors import SqlError
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import BATCH_ROWS, Columns
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT

CSV = {"format": "csv"}
DIALECTS = [
    {},
    {"delimiter": ",", "null": "a"},
    {"delimiter": "]", "null": "", "header": "true"},
    CSV,
    CSV | {"escape": "\\"},
    CSV | {"quote": "'", "delimiter": "\t", "null": "a", "header": "true"},
    CSV | {"quote": "^", "escape": "]", "null": "\\N"},
]
FORCED = [{"force_null": ("a",)}, {"force_not_null": ("a",)}, {"force_null": ("a",), "force_not_null": ("a",)}]
FRAGMENTS = [*'aaN,,\t\t""\'\\.^] é\n\r\b\v', "\\N", "\\.", '""', '"a"', "\\x41", "\\101", "\\t", "\\\\", "\r\n"]
MORE = max(settings().max_examples, 400)

texts = st.lists(st.sampled_from(FRAGMENTS), max_size=4).map("".join)


def text_fields(width):
    return [Field(name, TEXT) for name in "ab"[:width]]


def spell(options):
    def argument(value):
        return f"({', '.join(value)})" if isinstance(value, tuple) else "*" if value == "*" else f"$v${value}$v$"

    listed = ", ".join(name if value is None else f"{name} {argument(value)}" for name, value in options.items())
    return f"({listed})" if options else ""


def read(data, options, fields, piece_size=1 << 16):
    chosen = copy_options(list(options.items()), [field.name for field in fields], reading=True)
    pieces = (data[start : start + piece_size] for start in range(0, len(data), piece_size))
    batches = read_rows(pieces, chosen, "t", fields, Settings())
    return [row for batch in batches for row in zip(*(column.to_list() for column in batch.columns), strict=True)]


def write(rows, options, width):
    names = [field.name for field in text_fields(width)]
    batch = Columns([TEXT.column([row[index] for row in rows]) for index in range(width)], len(rows))
    return list(write_rows([batch], copy_options(list(options.items()), names, reading=False), names))


def postgres_read(postgres, data, options, fields):
    with postgres.transaction(force_rollback=True):
        postgres.execute(f"CREATE TABLE t ({', '.join(f'{name} {sql_type}' for name, sql_type, _ in fields)})")
        with postgres.cursor().copy(f"COPY t FROM STDIN {spell(options)}") as copy:
            copy.write(data)
        return postgres.execute("TABLE t").fetchall()


def postgres_write(postgres, rows, options, width):
    arrays = [[row[index] for row in rows] for index in range(width)]
    source = f"unnest({', '.join(['%s::text[]'] * width)}) AS t({', '.join('ab'[:width])})"
    with postgres.cursor().copy(f"COPY (SELECT * FROM {source}) TO STDOUT {spell(options)}", arrays) as copy:
        return [bytes(line) for line in copy]


def outcome(function, *arguments, in_full=False):
    try:
        return function(*arguments)
    except SqlError as error:
        return (error.state, error.message, error.context) if in_full else error.state
    except psycopg.Error as error:
        return (error.sqlstate, error.diag.message_primary, error.diag.context) if in_full else error.sqlstate


@settings(max_examples=MORE)
@given(
    st.data(), st.sampled_from(DIALECTS + [CSV | forced for forced in FORCED]), st.integers(1, 2), st.integers(1, 30)
)
def test_any_input_reads_as_in_postgresql(postgres, data, options, width, size):
    delimiter = options.get("delimiter", "," if "format" in options else "\t")
    lines = data.draw(st.lists(st.lists(texts, min_size=width, max_size=width).map(delimiter.join), max_size=4))
    newline = data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
    header = ["x"] if "header" in options else []
    source = (newline.join(header + lines) + data.draw(st.sampled_from([newline, ""]))).encode()
    expected = outcome(postgres_read, postgres, source, options, text_fields(width))
    assert outcome(read, source, options, text_fields(width)) == expected
    with mock.patch.object(copy_lines, "CHUNK_BYTES", size):
        assert outcome(read, source, options, text_fields(width), size) == expected


@given(st.data(), st.sampled_from([*DIALECTS, CSV | {"force_quote": "*"}]), st.integers(1, 2), st.integers(1, 30))
def test_rows_are_written_as_in_postgresql_and_read_back(postgres, data, options, width, size):
    rows = data.draw(st.lists(st.tuples(*[st.none() | texts] * width), max_size=8))
    lines = write(rows, options, width)
    assert lines == postgres_write(postgres, rows, options, width)
    if "format" in options or "null" not in options:  # the text format cannot protect a value that looks like NULL
        reading = {name: value for name, value in options.items() if name != "force_quote"}
        with mock.patch.object(copy_lines, "CHUNK_BYTES", size):
            assert read(b"".join(lines), reading, text_fields(width), size) == rows


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (b"1\ta\n2\tb\nx\tc\n", {}),
        (b"1\ta\n2\tlong\nx\tc\n", {}),
        (b"1\ta\n99999999999\tb\n", {}),
        (b"1\ta\n2\n", {}),
        (b"1\ta\nx\n", {}),
        (b"1\ta\n2\tb\tc\n3\n", {}),
        (b"1\ta\n2\tb\r\n", {}),
        (b"1\ta\r\n2\tb\n", {}),
        (b"1\ta\n2\t\xff\n", {}),
        (b"1\ta\n2\t\0\n", {}),
        (b"1\ta\n\\.x\n", {}),
        (b"1\ta\n\\.\r\n", {}),
        (b"1\ta\n\\.\n\xff", {}),
        (b"1\ta\n2\t" + "é".encode() * 70, {}),
        (b"1\t\x81\n", {"encoding": "WIN1252"}),
        (b'1,"\xe9\x80"\n', CSV | {"encoding": "windows-1252"}),
        (b'1,a\n2,"\n\n"\n"x",c\n', CSV),
        (b"1,a\n2,b\r\n", CSV),
        (b"a,b\nx,y\n", CSV | {"header": None}),
        (b'a,"b"\n1,y\n', CSV | {"header": "match"}),
        (b"a,c\n", CSV | {"header": "match"}),
        (b"a,\n", CSV | {"header": "match"}),
        (b"a\n", CSV | {"header": "match"}),
        (b"", CSV | {"header": "match"}),
    ],
)
def test_errors_say_what_and_where_as_postgresqls_do(postgres, data, options):
    fields = [Field("a", INTEGER), Field("b", VARCHAR.modified((3,)))]
    expected = outcome(postgres_read, postgres, data, options, fields, in_full=True)
    assert outcome(read, data, options, fields, in_full=True) == expected


@pytest.mark.parametrize("data", [rb"\0", rb"\x00", rb"\377", rb"\303\251", rb"\xc3", rb"\501", rb"\xg", rb"\9"])
def test_escapes_must_spell_text(postgres, data):
    assert outcome(read, data, {}, text_fields(1)) == outcome(postgres_read, postgres, data, {}, text_fields(1))


@pytest.mark.parametrize("base", [{}, CSV])
def test_options_are_checked_as_in_postgresql(postgres, base):
    arguments = {
        "format": ["xml", "CSV", None],
        "delimiter": ["", "ab", "é", "\n", "\\", "a", "A", "N", "1", '"', None],
        "null": ["\r", "a,\tb", '"', None],
        "header": [None, "off", "TRUE", "Match", "maybe"],
        "quote": ["", "''", ",", "'"],
        "escape": ["", "ab", "\\"],
        "force_quote": ["*", "a", ("a",), ("z",), ("a", "a")],
        "force_not_null": ["*", ("a",), ("z",)],
        "force_null": [("a", "b"), None],
        "encoding": ["utf-8", "Latin1", "klingon", None],
        "freeze": ["off", "maybe"],
        "colour": ["red"],
    }
    for options in (base | {name: value} for name, values in arguments.items() for value in values):
        expected = outcome(postgres_read, postgres, b"", options, text_fields(2))
        assert outcome(read, b"", options, text_fields(2)) == expected, options
        expected = outcome(postgres_write, postgres, [("x", "y")], options, 2)
        assert outcome(write, [("x", "y")], options, 2) == expected, options


@pytest.mark.parametrize(
    ("options", "state"),
    [
        ([("format", "binary"), ("header", None)], "0A000"),
        ([("format", "binary"), ("null", "")], "42601"),
        ([("encoding", "EUC_JP")], "0A000"),
        ([("null", ""), ("null", "")], "42601"),
    ],
)
def test_refused_options(options, state):
    assert outcome(copy_options, options, ["a"], True) == state


def test_every_byte_of_every_encoding_means_what_it_does_in_postgresql(postgres):
    postgres.execute(
        "CREATE FUNCTION converted(data bytea, source name) RETURNS bytea LANGUAGE plpgsql AS"
        " $$BEGIN RETURN convert(data, source, 'UTF8'); EXCEPTION WHEN data_exception THEN RETURN NULL; END$$"
    )
    query = "SELECT b, converted(b, %s) FROM generate_series(0, 255) n, set_byte('x', 0, n) b"
    for spelling in encodings._NAMES:
        encoding = encodings.find_encoding(spelling)
        for byte, expected in postgres.execute(query, [spelling]) if encoding.name != "SJIS" else ():
            assert outcome(encoding.to_utf8, byte) in ([expected] if expected else ["22021", "22P05"]), spelling

    # Python's SJIS has some private characters that PostgreSQL's lacks, and its UHC lacks some.
    query = "SELECT b, converted(b, %s) FROM generate_series(32768, 65535) n, decode(to_hex(n), 'hex') b"
    for name in encodings.CLIENT_ONLY:
        to_utf8 = encodings.find_encoding(name).to_utf8
        pairs = [(outcome(to_utf8, pair), expected) for pair, expected in postgres.execute(query, [name]) if expected]
        assert len(pairs) > 7000 and sum(found == "22021" for found, _ in pairs) < 200
        assert all(found in (expected, "22021") for found, expected in pairs), name


def test_output_is_converted_or_refused():
    assert write([("é€",)], {"encoding": "WIN1252"}, 1) == [b"\xe9\x80\n"]
    assert outcome(write, [("€",)], {"encoding": "LATIN1"}, 1) == "22P05"


@pytest.mark.parametrize("size", [1, 2, 100])
def test_byte_order_marks(size):
    assert read("a\n\ufeffb\n".encode("utf-8-sig"), CSV, text_fields(1), size) == [("a",), ("\ufeffb",)]
    with pytest.raises(SqlError, match="UTF-16"):
        read("a\n".encode("utf-16"), CSV, text_fields(1), size)


@pytest.mark.parametrize("options", [{}, CSV])
def test_a_huge_field_among_small_ones(options):
    rows = [("a",), (("x" * 100 + '"\n\\') * 40_000,), (None,)]
    assert read(b"".join(write(rows, options, 1)), options, text_fields(1), 1000) == rows


def test_batches_are_bounded_and_lines_are_counted_across_them():
    count = 2 * BATCH_ROWS + 5
    batches = read_rows(
        [b"1\n" * count + b"x\n"], copy_options([], ["a"], True), "t", [Field("a", INTEGER)], Settings()
    )
    sizes = []
    with pytest.raises(SqlError) as caught:
        sizes.extend(map(len, batches))
    assert (max(sizes), sum(sizes)) == (BATCH_ROWS, count)
    assert caught.value.context == f'COPY t, line {count + 1}, column a: "x"'


def test_rows_without_columns():
    options = copy_options([], [], True)
    assert list(write_rows([Columns([], 2)], options, [])) == [b"\n", b"\n"]
    assert [len(batch) for batch in read_rows([b"\n\n"], options, "t", [], Settings())] == [2]
    assert outcome(list, read_rows([b"x\n"], options, "t", [], Settings())) == "22P04"
