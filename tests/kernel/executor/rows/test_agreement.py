"""The two executors give the same rows, and the same errors, for random queries and writes.

If a statement has several different faults, the executors may meet them in a different order. So the tests either
read a single row, or use expressions that can fail in only one way.
"""

from contextlib import closing
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minidb
from tests.kernel.executor.rows.edge_values import LITERALS

SETTINGS = ["SET enable_row_executor = off", "SET debug_row_executor = on"]

TYPES = list(LITERALS)
NUMBERS = TYPES[:6]
CASTS = [(source, target) for source in NUMBERS for target in NUMBERS]
CASTS += [("varchar(3)", "text"), ("text", "varchar(3)"), ("char(3)", "text"), ("timestamptz", "timestamp")]


def outcome(db, sql, parameters=()):
    """`repr` tells 1.0 from 1.00 and 0.0 from -0.0, and finds NaN equal to itself."""
    try:
        cursor = db.execute(sql, parameters)
        return sorted(map(repr, cursor)) if cursor.description else cursor.rowcount
    except minidb.Error as error:
        return error.sqlstate, str(error)


def connections(setup):
    pair = [minidb.connect(autocommit=True) for _ in SETTINGS]
    for db, setting in zip(pair, SETTINGS, strict=True):
        db.execute(f"{setup}; {setting}; SET timezone = 'Europe/Stockholm'")
    return pair


def check(pair, sql, parameters=()):
    in_batches, in_rows = (outcome(db, sql, parameters) for db in pair)
    assert in_rows == in_batches, sql
    assert not (isinstance(in_rows, tuple) and in_rows[0].startswith("42")), f"the test wrote bad SQL: {sql}"


def column(sql_type, number):
    return f"c{TYPES.index(sql_type)}_{number}"


@pytest.fixture(scope="module")
def one_row():
    """A table of one row, with a column for each literal. Constants would be folded before either executor ran."""
    cells = [
        f"{literal}::{sql_type} AS {column(sql_type, number)}"
        for sql_type, texts in LITERALS.items()
        for number, literal in enumerate(["NULL", *(f"'{text}'" for text in texts)])
    ]
    pair = connections(f"CREATE TABLE t AS SELECT {', '.join(cells)}")
    with closing(pair[0]), closing(pair[1]):
        assert list(pair[1].execute("EXPLAIN SELECT c0_1 + c0_2 FROM t"))[-1] == ("Executor: row",)
        yield pair


def columns_of(sql_type):
    return [column(sql_type, number) for number in range(len(LITERALS[sql_type]) + 1)]


@cache
def expressions(sql_type, depth):
    leaves = st.sampled_from(columns_of(sql_type))
    if not depth:
        return leaves
    same, condition = expressions(sql_type, depth - 1), expressions("boolean", depth - 1)

    def form(pattern, *parts):
        return st.builds(pattern.format, *parts)

    forms = [form("coalesce({}, {})", same, same), form("CASE WHEN {} THEN {} ELSE {} END", condition, same, same)]
    forms += [form(f"({{}})::{to}", expressions(source, depth - 1)) for source, to in CASTS if to == sql_type]
    if sql_type in NUMBERS:
        forms += [form("({} {} {})", same, st.sampled_from("+-*/"), same), form("(- {})", same)]
    if sql_type == "boolean":
        forms += [form("({} AND {})", same, same), form("({} OR {})", same, same), form("(NOT {})", same)]
        for other in (expressions(each, depth - 1) for each in TYPES):
            comparison = form("({} {} {})", other, st.sampled_from(["=", "<>", "<", "<=", ">", ">="]), other)
            forms.append(comparison | form("({} IS NULL)", other))
    return st.one_of(*forms, leaves)


@given(st.lists(st.sampled_from(TYPES + ["boolean"] * 5).flatmap(lambda each: expressions(each, 3)), min_size=3))
def test_nested_expressions(one_row, selected):
    for expression in selected:
        check(one_row, f"SELECT ({expression})::text FROM t")


@pytest.mark.parametrize("sql_type", TYPES)
def test_comparisons_of_every_pair_of_edge_values(one_row, sql_type):
    for left in columns_of(sql_type):
        tests = [f"{left} {name} {right}" for right in columns_of(sql_type) for name in ("=", "<", ">=")]
        check(one_row, f"SELECT {', '.join(tests)} FROM t")


@pytest.mark.parametrize("sql_type", ["smallint", "integer", "bigint", "float8"])
def test_arithmetic_on_every_pair_of_edge_values(one_row, sql_type):
    for left in columns_of(sql_type):
        check(one_row, f"SELECT - {left} FROM t")
        for right in columns_of(sql_type):
            for name in "+-*/" if sql_type == "float8" else "+-*/%":
                check(one_row, f"SELECT {left} {name} {right} FROM t")


def test_casts_of_every_edge_value(one_row):
    for source, target in CASTS:
        for name in columns_of(source):
            check(one_row, f"SELECT {name}::{target} FROM t")


@pytest.mark.parametrize("value", ["a\0b", "\ud800", "12", "twelve", 2**40, 1.5, None])
def test_parameters(one_row, value):
    for sql in ["SELECT ?", "SELECT c0_3 + ? FROM t", "SELECT 1 FROM t LIMIT ?"] * 3:  # later runs have generic plans
        in_batches, in_rows = (outcome(db, sql, [value]) for db in one_row)
        assert in_rows == in_batches


SCHEMA = """
    CREATE TABLE a (id integer PRIMARY KEY, n integer NOT NULL CHECK (n < 6), s text UNIQUE);
    CREATE TABLE b (x smallint, y integer, a_id integer REFERENCES a ON UPDATE CASCADE, UNIQUE (x, y));
    CREATE INDEX ON a (n, s);
    SET enable_seqscan = off; SET enable_hashjoin = off
"""
FILL = """
    TRUNCATE a, b;
    INSERT INTO a VALUES (0, 0, 'a'), (1, 2, NULL), (2, 2, 'c'), (4, 5, NULL);
    INSERT INTO b VALUES (0, 0, 0), (0, NULL, 1), (1, 2, NULL), (NULL, 2, 1)
"""
INTEGER = st.sampled_from(["NULL", *"0123456"])
TEXT = st.sampled_from(["NULL", "'a'", "'b'", "'c'", f"'{'long' * 80}'"])
OPERATOR = st.sampled_from(["=", "=", "<", "<=", ">", ">=", "<>"])


def text(pattern, *parts):
    return st.builds(pattern.format, *parts)


ON_A = st.one_of(
    text("id {} {}", OPERATOR, INTEGER),
    text("id > {} AND id <= {}", INTEGER, INTEGER),
    text("s {} {}", OPERATOR, TEXT),
    text("n = {} AND s {} {}", INTEGER, OPERATOR, TEXT),
    text("n {} {}", OPERATOR, INTEGER),
)
ON_B = text("x = {} AND y {} {}", INTEGER, OPERATOR, INTEGER) | text("x {} {}", OPERATOR, INTEGER)
ROW_OF_A = text("({}, {}, {})", INTEGER, INTEGER, TEXT)
NEW_A = st.sampled_from(["id = id + 1", "id = 4 - id", "id = n", "n = n + 1", "n = nullif(n, 2), s = 'a'", "s = NULL"])
RETURNING = st.sampled_from(["", "RETURNING *"])
STATEMENTS = st.one_of(
    text("SELECT * FROM a WHERE {} {}", ON_A, st.sampled_from(["", "FOR UPDATE"])),
    text("SELECT y, x FROM b WHERE {}", ON_B),
    text("SELECT 1 FROM a WHERE {} LIMIT {} OFFSET {}", ON_A, INTEGER | st.just("-1"), INTEGER),
    text("SELECT * FROM b {} JOIN a ON id {} y WHERE {}", st.sampled_from(["", "LEFT"]), OPERATOR, ON_B),
    text("INSERT INTO a VALUES {} {}", st.lists(ROW_OF_A, min_size=1, max_size=3).map(", ".join), RETURNING),
    text("INSERT INTO b VALUES ({}, {}, {}) {}", INTEGER, INTEGER, INTEGER, RETURNING),
    text("INSERT INTO a SELECT id + 3, n FROM a WHERE {}", ON_A),
    text("UPDATE a SET {} WHERE {} {}", NEW_A, ON_A, RETURNING),
    text("UPDATE b SET y = {}, a_id = {} WHERE {}", INTEGER, INTEGER, ON_B),
    text("DELETE FROM a WHERE {} {}", ON_A, RETURNING),
    text("DELETE FROM b WHERE {}", ON_B),
    st.sampled_from(["BEGIN", "ROLLBACK", "COMMIT", "VACUUM"]),
)


@pytest.fixture(scope="module")
def tables():
    pair = connections(SCHEMA)
    with closing(pair[0]), closing(pair[1]):
        yield pair


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(STATEMENTS, min_size=6, max_size=12))
def test_queries_and_writes(tables, statements):
    for db in tables:
        db.execute(f"ROLLBACK; {FILL}")
    for sql in [*statements, "SELECT * FROM a", "SELECT * FROM b"]:
        check(tables, sql)
