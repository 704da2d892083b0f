import csv
import io
from itertools import count, islice

from hypothesis import given
from hypothesis import strategies as st

from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT
from minidb.tools.repl import tables

FIELDS = [Field("name", TEXT), Field("n", INTEGER)]
TEXTS = st.text(st.characters(codec="utf-8", min_codepoint=1)) | st.text('\x1b\x9b\r\n\t",\\.')


def batch(*rows):
    return Columns([field.type.column([row[i] for row in rows]) for i, field in enumerate(FIELDS)], len(rows))


def table(*batches, encoding="utf-8", paint=tables.unpainted, fields=FIELDS):
    return "".join(tables.table_lines(fields, batches, encoding, paint)).splitlines()[:-1]


def test_alignment_holds_across_batches_and_scripts():
    assert table(batch(("日本語", 1), ("e\u0301", None)), batch(), batch(("", -20), (None, 3), ("NULL", 4))) == [
        "  name  |  n",
        "--------+------",
        " 日本語 |    1",
        " e\u0301      | NULL",
        "        |  -20",
        " NULL   |    3",
        " 'NULL' |    4",
        "(5 rows)",
    ]


def test_values_of_several_lines():
    assert table(batch(("one\n\ttwo\n", 1), ("x", 2)))[2:] == [
        " one        +| 1",
        "         two+|",
        "             |",
        " x           | 2",
        "(2 rows)",
    ]


def test_escapes_are_measured_as_they_are_shown():
    assert table(batch(("\x1b[2J", 1), ("ř", 2)), encoding="ascii")[2:4] == [r" \x1b[2J | 1", r" \u0159  | 2"]


def test_no_rows_and_no_columns():
    assert table() == [" name | n", "------+---", "(0 rows)"]
    assert table(Columns([], 1), fields=[])[-1] == "(1 row)"


def test_only_a_real_null_is_painted():
    lines = table(batch((None, 1), ("NULL", 2), ("a\nNULL", 3)), paint=lambda text, style: f"<{text}>")
    assert ["<" in line for line in lines[2:-1]] == [True, False, False, False]


def test_an_endless_result_streams_and_repeats_its_header_when_it_widens(monkeypatch):
    monkeypatch.setattr(tables, "HELD_CHARACTERS", 1)
    lines = tables.table_lines(FIELDS, (batch(("a", n)) for n in count(8)), "utf-8", tables.unpainted)
    assert "".join(islice(lines, 7)).splitlines() == [
        *[" name | n", "------+---", " a    | 8", " a    | 9"],
        *[" name | n", "------+----", " a    | 10"],
    ]


@given(TEXTS, TEXTS)
def test_no_text_reaches_the_terminal_as_a_control(name, value):
    printed = "".join(
        tables.table_lines([Field(name, TEXT), FIELDS[1]], [batch((value, 1))], "utf-8", tables.unpainted)
    )
    assert not [c for c in printed if c != "\n" and (c < " " or "\x7f" <= c <= "\x9f")]


@given(st.lists(TEXTS))
def test_csv_reads_back(values):
    data = b"".join(tables.csv_pieces(FIELDS, [batch(*[(value, 1) for value in values])]))
    assert list(csv.reader(io.StringIO(data.decode(), newline=""))) == [["name", "n"]] + [[v, "1"] for v in values]


def test_csv_tells_null_from_empty():
    data = b"".join(tables.csv_pieces(FIELDS, [batch(("", None), (None, 1), ("\\.", 2))]))
    assert data == b'name,n\n"",\n,1\n"\\.",2\n'
