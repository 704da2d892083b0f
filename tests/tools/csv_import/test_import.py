"""Files as people save them, each with the rows that it must give or the reason that it must be refused."""

import csv
import io
from contextlib import closing
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from minidb.features.deparser.printer import quote_literal
from minidb.features.python_values import python_rows
from minidb.kernel.errors import SqlError
from minidb.kernel.session.database import Database
from minidb.tools.csv_import.command import import_csv
from minidb.tools.repl.commands import run_command
from minidb.tools.repl.output import Output
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import csv_pieces

SHOP = "name,zip,price,sold\nCafé Zoë,01234,1234.50,2024-03-25\nTea,90210,-7.25,2024-01-02\n"
ROWS = [
    ("Café Zoë", "01234", Decimal("1234.50"), date(2024, 3, 25)),
    ("Tea", "90210", Decimal("-7.25"), date(2024, 1, 2)),
]
GERMAN = "name;zip;price;sold\r\nCafé Zoë;01234;1.234,50;25.03.2024\r\nTea;90210;-7,25;02.01.2024\r\n"


class Importer:
    def __init__(self, shell):
        self.shell = shell

    def __call__(self, content, *options):
        self.shell.execute("DROP TABLE IF EXISTS t")
        Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        import_csv(self.shell, "t.csv", *options)
        return self.rows("TABLE t")

    def rows(self, sql):
        session = self.shell.session
        result = session.execute(*session.parse(sql))
        rows = [row for batch in result for row in python_rows(batch)]
        session.commit_implicit()
        self.fields = {field.name: field.type.short_name for field in result.fields}
        return rows

    @property
    def said(self):
        return self.shell.output.results.getvalue()

    def refusal(self, content, *options):
        with pytest.raises(SqlError) as caught:
            self(content, *options)
        assert not list(self.shell.session.names().tables())
        return caught.value.render()


@pytest.fixture
def load(tmp_path, monkeypatch):
    class Text(io.StringIO):
        encoding = "utf-8"

    monkeypatch.chdir(tmp_path)
    with closing(Database()) as database, closing(Shell(database, Output(Text(), Text()), run_command)) as shell:
        yield Importer(shell)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (SHOP, "Imported 2 rows into t."),
        (SHOP.rstrip(), '"01234" keeps its leading zero'),
        (SHOP.encode("utf-8-sig"), "Encoding: UTF-8"),
        (SHOP.replace("\n", "\r"), "Header: line 1"),
        (SHOP.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"), "UTF-16\nDelimiter: tab"),
        (("\ufeff" + SHOP).encode("utf-16-be"), "UTF-16"),
        ('"Sales","","",""\n"","","",""\n' + SHOP.replace("\n", ',""\n'), "Header: line 3"),
        (GERMAN, "decimal comma"),
        (GERMAN.replace("1.234", "1\u00a0234").replace("-7", "\u22127"), "day first"),
        ("sep=|\n" + SHOP.replace(",", "|"), "Header: line 2"),
        ("Sales, by shop\n\n" + GERMAN, 'Skipped line 1 as a title: "Sales, by shop"'),
        ("Sales;;;\nExported;2024-04-01;;\n;;;\n" + GERMAN, "Header: line 4"),
        ("Account:;12345\nPeriod:;March;2024\n\n" + GERMAN, "Header: line 4"),
        ("Account:;12345;EUR;\nOwner:;Ada;;\n;;;\n" + GERMAN, "Header: line 4"),
        ("Tea, rice, and, more\n\n" + SHOP, 'Skipped line 1 as a title: "Tea, rice, and, more"'),
        ("Tea, rice, oil, salt, and more\n\n" + SHOP, "Header: line 3"),
        (SHOP.replace("sold\n", "sold\n\n"), "Header: line 1"),
        (SHOP.replace("\n", "\r\r\n"), "Header: line 1"),
        (SHOP.replace("\n", "\n\n,,,\n \n"), "Skipped 9 blank rows"),
        (SHOP.replace("\n", ",\n"), "Left out 1 column with no name and no values"),
        (SHOP.replace("25\n", "25,,\n"), "Imported 2 rows"),
        (SHOP.replace(",", ", "), "comma, and the spaces after it"),
        (
            SHOP.replace("1234.50", '"1,234.50"').replace("2024-03-25", "3/25/2024").replace("2024-01-02", "1/2/2024"),
            "month first",
        ),
        (SHOP.replace("2024-03-25", "25-Mar-2024").replace("2024-01-02", '"January 2, 2024"'), "date"),
    ],
)
def test_the_same_table_however_it_was_saved(load, content, said):
    assert load(content) == ROWS
    assert load.fields == {"name": "text", "zip": "text", "price": "numeric", "sold": "date"}
    assert said in load.said


@pytest.mark.parametrize(
    ("cells", "sql_type", "values"),
    [
        (["1", "", " -2 "], "int4", [1, None, -2]),
        (["1", "2147483648"], "int8", [1, 2**31]),
        (["12345678901234567890123"], "numeric", [Decimal("12345678901234567890123")]),
        (["0.1", "1e-05", "+3"], "numeric", [Decimal("0.1"), Decimal("0.00001"), 3]),
        (["1", "NA", "NA", "n/a"], "int4", [1, None, None, None]),
        (["1,234,567", "1,234"], "int4", [1234567, 1234]),
        (["0,125", "1,234"], "numeric", [Decimal("0.125"), Decimal("1.234")]),
        (["TRUE", "false"], "bool", [True, False]),
        (["9:30:00", "1:05 PM"], "time", [time(9, 30), time(13, 5)]),
        (["1/1/2024", "2/2/2024"], "date", [date(2024, 1, 1), date(2024, 2, 2)]),
        (["13/1/2024 1:05 PM", "2/1/2024"], "timestamp", [datetime(2024, 1, 13, 13, 5), datetime(2024, 1, 2)]),
        (["2024-01-02T03:00:00+02:00"], "timestamptz", [datetime(2024, 1, 2, 1, tzinfo=UTC)]),
    ],
)
def test_types(load, cells, sql_type, values):
    assert load("k;v\n" + "".join(f"x;{cell}\n" for cell in cells)) == [("x", value) for value in values]
    assert load.fields["v"] == sql_type


@pytest.mark.parametrize(
    "cells",
    [
        ["7", "007"],
        ["00.5"],
        ["+46701234567"],
        ["555 123 456", "600 700 800"],
        ["25-Mar-24"],
        ["12E345"],
        ["192.168.100.200"],
        ["1.2.10", "3.1.11"],
        ["SE", "NA", " padded "],
        ["NA"],
        ["1.5", "2,5"],
        ["12:30"],
        ["2023-02-29"],
        ["13/01/2024", "01/13/2024"],
        ["2024-01-02 03:04:05.1234567"],
        ["2024-01-02 03:04Z", "2024-01-02 03:04"],
        ["\uff11\uff12"],
        ["\\N", "\\.", "a\tb"],
    ],
)
def test_what_a_type_would_change_stays_text(load, cells):
    assert load("k;v\n" + "".join(f"x;{cell}\n" for cell in cells)) == [("x", cell) for cell in cells]


def test_a_late_cell_that_does_not_fit_is_kept_and_named(load):
    rows = load('a,b\n0,"two\nlines"\n' + "".join(f"{n},x\n" for n in range(1, 20_000)) + "12 or so,x\n")
    assert (len(rows), rows[0], rows[-1]) == (20_001, ("0", "two\nlines"), ("12 or so", "x"))
    assert 'line 20003 has "12 or so"' in load.said


@pytest.mark.parametrize(
    ("content", "reason", "option", "rows"),
    [
        (
            "d\n01/02/2024\n",
            '"01/02/2024" on line 2 may be 2024-02-01 or 2024-01-02',
            "dates=mdy",
            [(date(2024, 1, 2),)],
        ),
        ("d\n01/02/2024\n", "day first and month first", "text=d", [("01/02/2024",)]),
        ('k,n\nx,5\nx,"1,234"\n', '"1,234" on line 3 may be 1234 or 1.234', "decimal=point", [("x", 5), ("x", 1234)]),
        ("k;n\nx;1.234\n", "may be 1.234 or 1234", "decimal=comma", [("x", 1234)]),
        ("a,b;c\nd,e;f\n", "as evenly at each comma as at each semicolon", "delimiter=semicolon", [("d,e", "f")]),
        ("x,1\ny,2\n", 'may be the header or a row of data, since it has "1"', "header=no", [("x", 1), ("y", 2)]),
        ("x,NA\ny,2\n", 'since it has "NA"', "header=no", [("x", None), ("y", 2)]),
        ("price\n1,5\n2,25\n", "header of one column", "delimiter=none", [(Decimal("1.5"),), (Decimal("2.25"),)]),
        ("name\nKing, Ada\nBo, Jr.\n", "or the title of two", "delimiter=none", [("King, Ada",), ("Bo, Jr.",)]),
        ('n\ts\n1\t"Weird Al" Y.\n', "in the middle of a field", "quotes=no", [(1, '"Weird Al" Y.')]),
        ("land,2023\ny,2\n", "may be the header", "header=yes", [("y", 2)]),
        (
            "a,b\n1,2\n3\n4,5,6\n",
            "line 3 has 1 field, but line 1 has 2",
            "ragged=yes",
            [(1, 2, None), (3, None, None), (4, 5, 6)],
        ),
        ("a,b\n1,2\n1,2,3\n1,2\n", "line 3 has 3 fields", "ragged=yes", [(1, 2, None), (1, 2, 3), (1, 2, None)]),
        ("a,b\n1,2\nSource: us\n", "line 3 has 1 field", "footer=1", [(1, 2)]),
        ("Made,2024\na,b\n1,2\n", "may be the header", "skip=1", [(1, 2)]),
        (b"a\n" + "Москва".encode("cp1251"), "line 2 is not valid UTF-8", "encoding=windows-1251", [("Москва",)]),
        ("a\nDvořák\n".encode("cp1250"), "line 2 is not valid UTF-8", "encoding=windows-1250", [("Dvořák",)]),
        ("a\r\nx\r\nZoë".encode("cp1252"), "line 3 is not valid UTF-8", "encoding=windows-1252", [("x",), ("Zoë",)]),
        ("a\rMüller\r".encode("mac-roman"), "line 2 is not valid UTF-8", "encoding=mac-roman", [("Müller",)]),
        ("a\nb\n".encode("utf-16-le"), "zero byte", "encoding=utf-16-le", [("b",)]),
    ],
)
def test_it_asks_instead_of_guessing(load, content, reason, option, rows):
    refusal = load.refusal(content)
    assert reason in refusal
    assert option.partition("=")[0] + "=" in refusal.partition("HINT")[2]
    assert load(content, option) == rows


def test_one_column_can_settle_another(load):
    assert load("a;b;c;d\n1,234;0,5;1/2/2024;13/2/2024\n")[0][::2] == (Decimal("1.234"), date(2024, 2, 1))
    assert 'decimal comma, as in "b"' in load.said
    assert 'day first, as in "d"' in load.said
    assert "ambiguous" in load.refusal("a,b,c\n1/2/2024,13/2/2024,2/13/2024\n")
    assert load("a,b\nx,3.142\n") == [("x", Decimal("3.142"))]


def test_short_years_are_dates_only_on_request(load):
    assert load("d\n1/2/24\n31/12/69\n", "dates=dmy") == [(date(2024, 2, 1),), (date(1969, 12, 31),)]
    assert load("d\n25-Mar-24\n1-May-69\n", "dates=dmy") == [(date(2024, 3, 25),), (date(1969, 5, 1),)]


def test_every_heading_gets_a_name_of_its_own(load):
    assert load(f',a,A,a_2,"First\nName",order,ctid,{"é" * 40}x,{"é" * 40}y\n1,2,3,4,5,6,7,8,9\n') == [
        tuple(range(1, 10))
    ]
    assert [*load.fields] == ["column1", "a", "a_3", "a_2", "first_name", "order", "ctid_2", "é" * 29, "é" * 29 + "_2"]
    assert load("item,price\n,EUR\ntea,2\n", "header=2") == [("tea", 2)]
    assert [*load.fields] == ["item", "price_eur"]
    assert load("a,b\n") == []


@pytest.mark.parametrize(("above", "option"), [("Sales,March\nitem,n\n", "skip=1"), ("item,n\n,kg\n", "header=2")])
def test_words_over_numbers_are_kept_and_pointed_out(load, above, option):
    assert len(load(above + "tea,2\nrice,3\n")) == 3
    assert f"({option})" in load.said
    assert load(above + "tea,2\nrice,3\n", option) == [("tea", 2), ("rice", 3)]
    load("item,n\ntea,2\nrice,3\n", "header=no")
    assert load.said.count("Kept line") == 1


def test_quotes_tell_an_empty_string_from_null(load):
    assert load('s,n\n"",1\n,""\n"a,"""",b",\n') == [("", 1), (None, None), ('a,"",b', None)]
    assert '"" is NULL' in load.said
    assert load('s, t\nx, ""\n') == [("x", "")]
    assert load('s,t\nx,""\n', "quotes=no") == [("x", '""')]


def test_blank_rows_are_nulls_in_one_column_or_on_request(load):
    assert load("\nn\n\n1\n2\n\n") == [(None,), (1,), (2,), (None,)]
    assert "Kept 2 blank rows" in load.said
    assert load("Title\n\nn\n1\n2\n\n", "blanks=skip") == [(1,), (2,)]
    assert load("a,b\n,\n\n1,2\n", "blanks=keep") == [(None, None), (1, 2)]


def saved_as_csv(load, rows):
    """What --csv prints for a table of text with these rows."""
    literals = [["NULL" if cell is None else quote_literal(cell) for cell in row] for row in rows]
    values = ", ".join(f"({', '.join(row)})" for row in literals)
    session = load.shell.session
    result = session.execute(*session.parse(f"VALUES {values}"))
    data = b"".join(csv_pieces(result.fields, result))
    session.commit_implicit()
    return data


@pytest.mark.parametrize(
    "rows",
    [
        [("",)],
        [(None,)],
        [(None,), ("x",), ("",), (" ",), ("y,z",), ("\\.",), (None,)],
        [("", None), (None, ""), ("", ""), ('"', '""'), ("x", "a\n\nb")],
    ],
)
def test_csv_output_comes_back(load, rows):
    assert load(saved_as_csv(load, rows)) == rows


CELLS = st.none() | st.text(st.sampled_from('a ,;"\\\n\r\t1'), max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1, 3).flatmap(lambda width: st.lists(st.tuples(*[CELLS] * width), min_size=1)))
def test_any_csv_output_comes_back_if_nothing_is_inferred(load, rows):
    assert load(saved_as_csv(load, rows), "delimiter=comma", "blanks=keep", "text=*") == rows


def test_a_total_is_kept_and_pointed_out(load):
    assert load("item,n\ntea,2\nTotal,2\n") == [("tea", 2), ("Total", 2)]
    assert 'Kept line 3, which begins with "Total"' in load.said


@pytest.mark.parametrize(
    ("content", "options", "reason"),
    [
        ("", [], "the file has no rows"),
        ('a,b\n1,"open\n2,3\n', [], "on line 2 is never closed"),
        ('a,b\n1,"5" disk"\n', [], "on line 2 is closed in the middle"),
        (b"PK\3\4", [], "workbook"),
        ("a\né\n".encode() + b"\xe9\n", [], "line 3 is not valid UTF-8"),
        ("a\nb".encode("utf-16")[:-1], [], "line 2 is not valid UTF-16"),
        ("a\n1\n", ["encoding=klingon"], 'no encoding "klingon"'),
        ("a\n1\n", ["date=dmy"], 'Did you mean "dates"?'),
        ("a\n1\n", ["dates=ydm"], "takes dmy or mdy"),
        ("a\n1\n", ["text=b"], 'no column "b"'),
        ("a\n1\n", ["footer=5"], "no rows"),
        ("a\n1\n", ["t;DROP"], "not a name for a table"),
        ("a\n1\n", ["nowhere.t"], 'schema "nowhere" does not exist'),
    ],
)
def test_refusals(load, content, options, reason):
    assert reason in load.refusal(content, *options)


def test_it_is_all_or_nothing(load, monkeypatch):
    load(SHOP)
    with pytest.raises(SqlError, match="already exists"):
        import_csv(load.shell, "t.csv")
    assert load.rows("TABLE t") == ROWS
    load.shell.execute("BEGIN")
    import_csv(load.shell, "t.csv", "u")
    load.shell.execute("ROLLBACK")

    def failing(*_):
        yield b"a\t1\t1\t2024-01-01\n" * 100_000
        raise KeyboardInterrupt

    monkeypatch.setattr(load.shell, "copy_in", failing)
    assert "57014" in load.refusal(SHOP)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.lists(st.text(st.sampled_from('ab ,;"\\\n\r\té.'), max_size=6), min_size=1), st.sampled_from(",;\t"))
def test_text_comes_back_as_it_was_written(load, texts, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([("n", "v"), *enumerate(texts)])
    assert load(file.getvalue(), f"delimiter={delimiter}") == [(n, text or None) for n, text in enumerate(texts)]
