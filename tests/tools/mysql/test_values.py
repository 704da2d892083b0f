"""Values of every type through both writers, against the local one and against MariaDB's bytes."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pymysql
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.kernel.types.batch import Columns
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT
from minidb.tools.mysql.responses import FieldType
from minidb.tools.mysql.rows import RowFormat
from minidb.tools.mysql.writers import BinaryWriter, TextWriter

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
MOMENTS = st.datetimes() | st.datetimes().map(lambda moment: moment.replace(microsecond=0))
VALUES = {
    "boolean": st.booleans(),
    "smallint": st.integers(-(2**15), 2**15 - 1),
    "int": st.integers(-(2**31), 2**31 - 1),
    "bigint": st.integers(-(2**63), 2**63 - 1),
    "real": st.floats(width=32, allow_nan=False, allow_subnormal=False),
    "double precision": st.floats(allow_nan=False),
    "numeric(12, 3)": st.decimals(-1000, 1000, places=3),
    "numeric": st.decimals(-(10**40), 10**40, places=20),
    "text": TEXTS | st.sampled_from(["x" * 250, "x" * 251, "é" * 128]),
    "varchar(999)": TEXTS | st.just("é" * 200),
    "char(8)": TEXTS,
    "bytea": st.binary(max_size=8) | st.just(bytes(255)),
    "date": st.dates(),
    "time(6)": st.times() | st.just(time()),
    "timestamp(6)": MOMENTS,
    "timestamptz": MOMENTS.map(lambda moment: moment.replace(tzinfo=UTC)),
    "interval": st.timedeltas(timedelta(-999), timedelta(999)),
    "xid": st.integers(0, 2**32 - 1).map(str),
    "tid": st.integers(0, 99).map("({},1)".format),
}


def as_mysql(value, kind):
    """A local value in the class that MySQL's drivers use."""
    if value is None:
        return None
    if kind == "time(6)":
        return datetime.combine(date.min, value) - datetime.min
    return value.replace(tzinfo=None) if kind == "timestamptz" else value.rstrip(" ") if kind == "char(8)" else value


@pytest.mark.parametrize("kind", VALUES)
def test_text_binary_and_local_results_are_equal(db, run, connector, kind):
    binary = connector(autocommit=True).cursor(prepared=True)
    db.execute(f"CREATE TABLE t (id int, v {kind})")

    @settings(max_examples=settings().max_examples // 10)
    @given(st.lists(VALUES[kind] | st.none(), min_size=1, max_size=6), st.sampled_from([1, 8]), st.booleans())
    def check(values, copies, direct):
        db.execute("DELETE FROM t")
        db.executemany(f"INSERT INTO t VALUES (?, CAST(? AS {kind}))", list(enumerate(values)))
        sql = f"SELECT v, id FROM t, generate_series(1, {copies}) ORDER BY id"  # few rows are built another way
        rows = db.execute(sql.replace("v,", "v::text,") if kind == "interval" else sql)
        run(f"SET enable_direct_send = {direct}")
        binary.execute(sql)
        results = [[(as_mysql(value, kind), at) for value, at in rows], run(sql), binary.fetchall()]
        if kind == "real":  # as text it has six digits
            results = [[(value and f"{np.float32(value):.6g}", at) for value, at in result] for result in results]
        assert results[0] == results[1] == results[2]

    check()


@pytest.mark.parametrize("is_binary", [False, True])
@given(
    rows=st.lists(st.tuples(st.none() | st.integers(-999, 999), st.none() | VALUES["text"]), min_size=8, max_size=20)
)
def test_rows_built_together_equal_rows_built_alone(is_binary, rows):
    numbers, texts = zip(*rows, strict=True)
    batch = Columns([BIGINT.column(numbers), TEXT.column(texts)] * 4, len(rows))
    writer = BinaryWriter() if is_binary else TextWriter()
    row_format = RowFormat([writer] * 8, [FieldType.LONGLONG, FieldType.VAR_STRING] * 4, is_binary)
    alone = [piece.data for at in range(len(rows)) for piece in row_format.pieces(batch[at : at + 1], 250 + at)]
    assert b"".join(piece.data for piece in row_format.pieces(batch, 250)) == b"".join(alone)


SAMPLE = [
    """CREATE OR REPLACE TABLE t (a BIGINT, b INT, c SMALLINT, d DECIMAL(10, 2), e DOUBLE, f DATE, g DATETIME,
        h DATETIME(3), i TIME, j TIME(6), k VARCHAR(200), l CHAR(3) CHARSET latin1,
        m LONGBLOB, né SMALLINT)""",
    f"""INSERT INTO t VALUES (42, -7, 0, -1.5, 0.25, '2024-01-02', '2024-01-02', '2024-01-02 03:04:05.6', '00:00:00',
        '24:00:00', 'café €', 'é', X'00e9', 1), (-9223372036854775808, NULL, 9, 0, -3, '0001-01-01',
        '9999-12-31 23:59:59', NULL, '12:34:56', '01:02:03.000004', '{"x" * 63}', '', '', 0)""",
    "INSERT INTO t (k) VALUES (NULL)",
]


@pytest.mark.parametrize("setting", ["NULL", "latin1", "utf8mb4", "ucs2", "utf16", "utf32"])
def test_the_bytes_are_mariadbs(wire, mariadb_port, setting):
    def essentials(definition):
        """The name, and then the length, the type and the decimals."""
        fields = []
        for _ in range(6):
            fields.append(definition[1 : 1 + definition[0]])
            definition = definition[1 + definition[0] :]
        return fields[0], fields[4], definition[3:8], definition[10], setting == "NULL" or definition[1:3]

    def answers(client):
        for sql in "SELECT * FROM t", "SELECT * FROM t WHERE a = 42", "SELECT * FROM copies":
            for definitions, rows in client.query(sql), client.execute(client.prepare(sql)):
                yield [*map(essentials, definitions)], sorted(rows)

    ours, theirs = wire(), wire(mariadb_port)
    copies = "CREATE OR REPLACE TABLE copies AS SELECT t.* FROM t, t AS u"
    for client in ours, theirs:
        for sql in (
            "DROP DATABASE IF EXISTS d",
            "CREATE DATABASE d",
            "USE d",
            *SAMPLE,
            copies,
            f"SET character_set_results = {setting}",
        ):
            assert client.query(sql)[0] == 0, sql
    expected = list(answers(theirs))
    assert list(answers(ours)) == expected
    ours.query("SET enable_direct_send = off")
    assert list(answers(ours)) == expected


@pytest.mark.parametrize(("setting", "character"), [("latin1", "ł"), ("ucs2", "𝄞")])
def test_a_character_that_the_results_cannot_hold_is_named(run, setting, character):
    run(f"SET character_set_results = {setting}")
    with pytest.raises(pymysql.Error, match=rf"1366.*U\+{ord(character):04X}"):
        run("SELECT %s AS a", [character])


@pytest.mark.parametrize("value", ["DATE 'infinity'", "DATE '0001-01-01 BC'", "TIMESTAMPTZ '9999-12-31 23:00Z'"])
def test_a_year_that_mysql_lacks_is_an_error(db, run, value):
    db.execute(f"CREATE TABLE t AS SELECT {value} AS far, TIMESTAMPTZ '2024-01-01 00:00Z' AS near")
    run("SET time_zone = '+05:30'")
    with pytest.raises(pymysql.Error, match="1292"):
        run("SELECT far FROM t")
    assert run("SELECT near FROM t") == [(datetime(2024, 1, 1, 5, 30),)]


def test_prepared_parameters_of_every_class(connector):
    cursor = connector().cursor(prepared=True)
    values = [
        None,
        -128,
        255,
        -(2**15),
        2**16 - 1,
        2**32 - 1,
        -(2**63),
        2**64 - 1,
        0.1,
        Decimal("-1.50"),
        "é\\",
        b"\xff\0",
    ]
    values += [date(2024, 2, 29), datetime(2024, 1, 2, 3, 4, 5, 6), timedelta(hours=1, microseconds=7), None]
    for row in values, values[::-1]:
        cursor.execute("SELECT " + ", ".join("?" * len(row)), row)
        assert cursor.fetchall() == [tuple(row)]


def test_a_value_of_over_16_megabytes_goes_both_ways(run):
    for size in 2**24 - 5, 2**24 + 99:  # the first makes a row that fills its packet exactly
        assert run("SELECT %s AS a", ["x" * size]) == [("x" * size,)]


def test_a_view_may_select_an_empty_string(run):
    run("CREATE VIEW nothing AS SELECT (SELECT '') AS a")
    assert run("SELECT a FROM nothing") == [("",)]
