"""Huge statements give the right answer, and those past a limit are refused and leave the session as it was."""

import subprocess
import sys
import time

import pytest

import minidb
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import checking
from minidb.kernel.parser import lexer, parser
from minidb.kernel.parser.parser import parse

MEGABYTE = 2**20


def nested(around, times, middle):
    before, after = around.split("@")
    return before * times + middle + after * times


def joined(separator, template, count):
    return separator.join(template.format(n=n, next=n + 1) for n in range(count))


@pytest.fixture
def db(db):
    db.execute("CREATE TABLE t (a int, s text)")
    db.execute("INSERT INTO t VALUES (7, 'x'), (-1, 'y'), (NULL, NULL)")
    return db


def refusal(db, sql):
    with pytest.raises(minidb.Error) as raised:
        db.execute(sql).fetchall()
    assert db.execute("SELECT count(*) FROM t").fetchall() == [(3,)]
    return raised.value.sqlstate


LITERALS = {
    "text": ("'{}'", "x"),
    "escapes": (r"E'\t{}'", "x" * 62 + r"\n"),
    "bytea": (r"'\x{}'::bytea", "ab"),
    "dollars": ("$q${}$q$", "$;"),
}


@pytest.mark.parametrize(
    ("kind", "length"),
    [
        ("text", 10 * MEGABYTE),
        ("escapes", 10 * MEGABYTE // 64 * 63 + 1),
        ("bytea", 5 * MEGABYTE),
        ("dollars", 10 * MEGABYTE),
    ],
)
def test_a_literal_of_ten_megabytes(db, kind, length):
    around, unit = LITERALS[kind]
    literal = around.format(unit * (10 * MEGABYTE // len(unit)))
    query = f"SELECT length({literal}) /* {'; ' * MEGABYTE} */ FROM t WHERE s <> '{'x' * 10 * MEGABYTE}' AND a > 0"
    assert db.execute(query).fetchall() == [(length,)]


def test_a_list_of_a_hundred_thousand_items(db):
    items = joined(", ", "{next}0", 100_000) + ", -1, '8', 10000000000"
    db.execute("SET debug_parallel_query = on")
    assert db.execute(f"SELECT a FROM t WHERE a NOT IN ({items}, a + 1)").fetchall() == [(7,)]
    mixed = joined(", ", "-{next}, {n}.5, '{next}0'", 1000)
    assert db.execute(f"SELECT a FROM t WHERE a IN ({mixed})").fetchall() == [(-1,)]


def test_a_list_of_parameters(db):
    marks = ", ".join("?" * 5000)
    assert db.execute(f"SELECT a FROM t WHERE a IN ({marks})", range(5000)).fetchall() == [(7,)]


def test_five_thousand_terms_in_a_view_a_check_and_a_plan(db, plan_of):
    condition = joined(" OR ", "a = {n}", 5000)
    db.execute(f"CREATE VIEW v AS SELECT a FROM t WHERE {condition}")
    db.execute("SET debug_parallel_query = on")
    plan = plan_of("SELECT * FROM v")
    assert "Workers Launched: 2" in plan and "4998, 4999)" in plan and "rows=1)" in plan.splitlines()[0]
    db.execute(f"ALTER TABLE t ADD CHECK ({joined(' AND ', 'a <> {next}0', 2000)})")
    assert refusal(db, "INSERT INTO t VALUES (20000)") == "23514"


TRUE_OF_SEVEN = {
    "bracketed OR": "(" * 2500 + "a = 0" + joined("", " OR a = {next})", 2500),
    "shared terms": "({0}) OR ({0} AND s = 'z')".format(joined(" AND ", "a <> -{next}", 1000)),
    "plus": "a" + " + a" * 1900 + " = 13307",
    "concatenation": "s" + " || s" * 1000 + " = repeat('x', 1001)",
    "branches": f"CASE 1999 {joined(' ', 'WHEN {n} THEN a + {n}', 2000)} END = 2006",
    "parentheses": nested("(@)", 5000, "a = 7"),
    "calls": nested("abs(@)", 1900, "a") + " = 7",
    "subqueries": nested("(SELECT @)", 100, "a") + " = 7",
    "NULLIF": nested("nullif(@, 'y')", 100, "s") + " >= ''",
    "CASE on CASE": nested("CASE @ WHEN 'y' THEN 'y' WHEN 'x' THEN s END", 100, "s") + " < 'y'",
    "rows": f"({'a, ' * 1000} 0) > ({'7, ' * 1000} -1)",
}


@pytest.mark.parametrize("name", TRUE_OF_SEVEN)
def test_long_and_deep_conditions_in_workers(db, name):
    db.execute("SET debug_parallel_query = on")
    assert db.execute(f"SELECT a FROM t WHERE {TRUE_OF_SEVEN[name]}").fetchall() == [(7,)]


@pytest.mark.parametrize(("operator", "rows"), [("UNION ALL", 1000), ("UNION", 500)])
def test_a_thousand_unions(db, operator, rows):
    assert len(db.execute(joined(f" {operator} ", "SELECT {n} / 2", 1000)).fetchall()) == rows


def test_sixteen_hundred_columns(db):
    db.execute(f"CREATE TABLE wide ({joined(', ', 'c{n} int', 1600)})")
    db.execute(f"INSERT INTO wide VALUES ({joined(', ', '{n}', 1600)})")
    assert db.execute("SELECT * FROM wide").fetchall() == [tuple(range(1600))]


def test_common_tables_that_double_at_each_step(db):
    steps = joined(", ", "c{next} (a) AS (SELECT a + a FROM c{n})", 60)
    query = f"WITH c0 AS (SELECT a::numeric FROM t), {steps} SELECT * FROM c60 WHERE a > 0"
    assert db.execute(query).fetchall() == [(7 * 2**60,)]


TOO_COMPLEX = {
    "chain": "1" + " + 1" * parser.MAX_DEPTH,
    "NOT": "NOT " * parser.MAX_DEPTH + "true",
    "BETWEEN": nested("(@) BETWEEN false AND true", 40, "a > 0"),
    "BETWEEN in subqueries": nested("(SELECT @) BETWEEN false AND true", 40, "a > 0"),
    "WITH RECURSIVE": nested("(WITH RECURSIVE r AS (SELECT 1 UNION @) TABLE r)", 40, "SELECT 1"),
}


@pytest.mark.parametrize("name", TOO_COMPLEX)
def test_too_deep_or_exponential(db, name):
    assert refusal(db, f"SELECT {TOO_COMPLEX[name]} FROM t") == "54001"


def test_views_that_double_at_each_step(db):
    db.execute("CREATE VIEW v0 AS SELECT 1 AS a")
    for n in range(9):
        db.execute(f"CREATE VIEW v{n + 1} AS TABLE v{n} UNION ALL TABLE v{n}")
    assert refusal(db, "CREATE VIEW v10 AS TABLE v9 UNION ALL TABLE v9") == "54001"


def test_too_long(db, monkeypatch):
    monkeypatch.setattr(lexer, "MAX_TOKENS", 20)
    monkeypatch.setattr(lexer, "MANY_TOKENS", 1)
    monkeypatch.setattr(lexer, "MAX_CHARACTERS", 1000)
    words = "a, " * 50
    assert db.execute(f"SELECT '{words}', $${words}$$ /* {words} */ -- {words}").fetchall() == [(words, words)]
    assert refusal(db, "SELECT 1" + ", 1" * 10) == "54000"
    assert refusal(db, f"SELECT '{'x' * 1000}'") == "54000"


def test_running_out_of_stack_is_an_error_in_any_thread():
    """A crash would take pytest with it. The first thread has the system's stack, and later ones have minidb's."""
    program = """if True:
        import minidb, threading
        def run():
            try:
                minidb.connect().execute(f"SELECT (random(){', 1' * 6000}) < (1{', 1' * 6000})").fetchall()
            except minidb.Error as error:
                print(error.sqlstate)
        run()
        threading.Thread(target=run).start()
    """
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "54001\n" * 2


@pytest.mark.parametrize("sql", ["SELECT 1" + ", 1" * 1000, "SELECT E'" + r"\n" * 1000 + "'", "/* " * 1000], ids=len)
def test_parsing_asks_whether_to_stop(sql):
    turns = iter(range(500))

    def check():
        if next(turns, None) is None:
            raise SqlError(SqlState.QUERY_CANCELED, "stopped")

    with pytest.raises(SqlError, match="stopped"), checking(check):
        parse(sql)


def test_planning_stops_at_the_timeout(db):
    """Short to parse, and long to plan."""
    db.execute("SET statement_timeout = 200")
    condition = nested("(@) BETWEEN false AND true", 16, "a > 0")
    started = time.monotonic()
    assert refusal(db, f"EXPLAIN SELECT {', '.join([condition] * 10)} FROM t") == "57014"
    assert time.monotonic() - started < 10


@pytest.mark.parametrize("call", ["to_char(1, {})", "to_char(now(), {})", "to_date('1', {})"])
def test_a_huge_template_is_refused(db, call):
    assert refusal(db, "SELECT " + call.format("repeat('9', 10000000)")) == "54000"
