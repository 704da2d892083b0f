import os
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pytest

import minidb
from minidb.extend import aggregate, scalar_function, table_function
from minidb.kernel.errors import SqlError


@pytest.fixture
def parallel(sql):
    sql("CREATE TABLE t AS SELECT n FROM generate_series(1, 3) AS n")
    sql("SET debug_parallel_query = on")


def test_the_examples(example, sql):
    example("initials", "edit_distance", "median", "words")
    assert sql("SELECT initials('Ada King'), initials(NULL), 'kitten' <-> 'sitting'") == [("AK", None, 3)]
    assert sql("SELECT median(n), median(n) FILTER (WHERE n > 10) FROM generate_series(1, 10) AS n") == [(5.5, None)]
    assert sql("SELECT * FROM words('To be') WITH ORDINALITY") == [(1, "to", 1), (4, "be", 2)]
    assert sql("SELECT n, word FROM (VALUES (1, 'a b'), (2, NULL), (3, '')) t(n, s), words(s)") == [(1, "a"), (1, "b")]


@pytest.mark.parametrize(
    "value",
    [
        True,
        2**40,
        0.1,
        Decimal("1.50"),
        "é",
        b"\0",
        date(2024, 2, 29),
        datetime(2024, 1, 2, 3),
        time(1),
        timedelta(1, 2),
    ],
)
def test_plain_values_go_in_and_come_out(sql, value):
    @scalar_function
    def same(given: type(value)) -> type(value):
        assert type(given) is type(value)
        return given

    assert sql("SELECT same(?), same(NULL)", value) == [(value, None)]


def test_none_defaults_and_volatility(sql):
    calls = iter(range(100))

    @scalar_function
    def label(text: str | None, count: int = 2) -> str:
        return (text or "?") * count

    @scalar_function(volatile=True)
    def ticket(base: int) -> int:
        return base + next(calls)

    assert sql("SELECT label(NULL), label('a', 3), label('a', NULL)") == [("??", "aaa", None)]
    assert sql("SELECT ticket(10) FROM generate_series(1, 3)") == [(10,), (11,), (12,)]


def test_an_aggregate_gets_its_rows_in_every_setting(sql):
    @aggregate
    def spelled(letters: list[str], counts: list[int | None]) -> str:
        return "".join(letter * (count or 1) for letter, count in zip(letters, counts, strict=True))

    sql("CREATE TABLE t (g int, s text, n int)")
    sql("INSERT INTO t VALUES (1, 'a', 2), (1, 'b', NULL), (1, 'a', 2), (2, NULL, 1)")
    assert sql("SELECT spelled(s, n ORDER BY s DESC), spelled(DISTINCT s, n) FROM t GROUP BY g ORDER BY g") == [
        ("baaaa", "aab"),
        (None, None),
    ]
    assert sql("SELECT spelled(s, n) OVER (ROWS 1 PRECEDING) FROM t") == [("aa",), ("aab",), ("baa",), ("aa",)]
    assert sql("SELECT (SELECT spelled(s, n) FROM t WHERE g = x) FROM (VALUES (1), (9)) v(x)") == [("aabaa",), (None,)]


def test_an_aggregate_merges_batches_and_workers(example, sql, plan):
    example("median")
    sql("CREATE TABLE t AS SELECT n FROM generate_series(1, 50000) AS n")
    sql("SET debug_parallel_query = on")
    query = "SELECT median(n) FROM t GROUP BY n % 2 ORDER BY 1"
    assert "Partial HashAggregate" in plan(query)
    assert sql(query) == [(25000,), (25001,)]


def test_names_are_in_lower_case_and_numpy_values_will_do(sql):
    class Person(NamedTuple):
        firstName: str  # noqa: N815

    @table_function
    def people() -> Iterator[Person]:
        yield Person("Ada")

    @scalar_function(name="isLong")
    def is_long(text: str) -> bool:
        return np.int64(len(text)) > 2

    assert sql("SELECT firstName, isLong(firstName) FROM people()") == [("Ada", True)]


def test_an_error_from_the_python_api_is_the_functions_own(failure):
    @scalar_function
    def look_up(n: int) -> int:
        with closing(minidb.connect()) as other:
            return other.execute("SELECT nothing_here").fetchone()[0]

    assert re.match(r"38000 \S*look_up raised ProgrammingError", failure("SELECT look_up(1)"))


def test_a_table_function_may_be_endless(sql):
    @table_function
    def multiples(step: int) -> Iterator[int]:
        yield from range(step, 2**62, step)

    assert sql("SELECT * FROM multiples(7) LIMIT 2") == [(7,), (14,)]


@pytest.mark.parametrize(
    ("body", "message", "line"),
    [
        ("return 1 // (n - 2)", "38000 f raised ZeroDivisionError", 5),
        ("return statistics.mean([])", "38000 f raised StatisticsError", 5),
        ("return helper()", "38000 f raised KeyError: 'x'", 7),
        ("raise SystemExit(3)", "38000 f raised SystemExit: 3", 5),
        ("return f(n)", "38000 f raised RecursionError", 5),
        ("return 2.5", "42804 f gave 2.5 (float), but must give int", 4),
        ("return '7'", "42804 f gave '7' (str), but must give int", 4),
        ("return 2**70", "22003 f gave a number that is out of range for bigint", 4),
    ],
)
def test_a_fault_points_at_its_line(student, parallel, sql, plan, failure, body, message, line):
    module = student(f"""
        import statistics
        @scalar_function
        def f(n: int) -> int:
            {body}
        def helper():
            return {{}}["x"]
    """)
    assert "Gather" in plan("SELECT f(n) FROM t").splitlines()[0]
    for query in "SELECT f(2)", "SELECT f(n) FROM t":
        error = failure(query)
        assert error.startswith(message)
        assert f"{module.__file__}, line {line}, in " in error
    assert sql("SELECT count(*) FROM t") == [(3,)]


def test_faults_in_aggregates_and_table_functions(student, failure):
    student("""
        from typing import Iterator
        @aggregate
        def second(values: list[int]) -> int:
            return values[1]
        @table_function
        def listed(n: int) -> Iterator[int]:
            return n
    """)
    assert "line 5, in second: return values[1]" in failure("SELECT second(1)")
    assert "must give its rows, with yield" in failure("SELECT listed(1)")


def test_workers_run_the_function_as_it_is_now(student, parallel, sql, tmp_path):
    assert sql("SELECT sum(n) FROM t") == [(6,)]  # the workers start before there is any extension
    (helper := tmp_path / "student_helper.py").write_text("def scaled(n, rate): return n * rate")
    source = """
        import os
        import student_helper
        RATE = {}
        @scalar_function
        def f(n: int) -> str:
            return f"{{student_helper.scaled(n, RATE)}} {{os.getpid() == LEADER}}"
        LEADER = os.getpid()
    """
    module, query = student(source.format(2)), "SELECT max(f(n)) FROM t"
    helper.write_text("def scaled(n, rate): return 0")
    assert sql(query) == [("6 False",)]
    module.RATE = 3
    assert sql(query) == [("9 False",)]
    student(source.format(1))
    assert sql(query) == [("3 False",)]


@pytest.mark.parametrize(
    "statement",
    ["with LOCK: pass", "import json", "len(LARGE)", "cached(n)", "global COUNT; COUNT = n", "os.environ.get('A')"],
)
def test_what_cannot_be_copied_runs_in_the_leader(student, parallel, sql, statement):
    student(f"""
        import functools, os, threading
        LOCK, LARGE = threading.Lock(), "x" * 10**7
        @functools.cache
        def cached(n): return n
        @scalar_function
        def f(n: int) -> int:
            {statement}
            return os.getpid()
    """)
    assert sql("SELECT DISTINCT f(n) FROM t") == [(os.getpid(),)]


def test_a_closure_runs_in_the_leader(parallel, sql):
    seen = []

    @scalar_function
    def note(n: int) -> int:
        seen.append((n, threading.get_ident()))
        return n

    assert sql("SELECT sum(note(n)) FROM t") == [(6,)]
    assert seen == [(n, threading.get_ident()) for n in (1, 2, 3)]


def test_plans_views_and_checks_follow_a_new_definition(student, sql, failure):
    source = """
        @scalar_function
        def f(n: {}) -> int:
            return {}
    """
    student(source.format("int", 1))
    sql("CREATE VIEW v AS SELECT f(1); CREATE TABLE t (a int DEFAULT f(1) CHECK (a = f(a)))")
    for result, kind in enumerate(["int", "int", "int", "float"], 1):
        student(source.format(kind, result))
        for _ in range(4):  # by now its plan is kept
            assert sql("SELECT f(?), * FROM v", 5) == [(result, result)]
        if kind == "int":
            assert sql("INSERT INTO t DEFAULT VALUES RETURNING a") == [(result,)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@scalar_function\ndef f(n) -> int: ...", "the parameter n of f needs an annotation: one of bool, int"),
        ("@scalar_function\ndef f(n: int): ...", "the result of f needs an annotation"),
        ("@scalar_function\ndef f(n: int | str) -> int: ...", "needs an annotation"),
        ("@scalar_function\ndef f(*n: int) -> int: ...", "only plain parameters"),
        ("@scalar_function\ndef upper(s: str) -> str: ...", "upper is built in"),
        ("@scalar_function(name='<-')\ndef f(a: int, b: int) -> int: ...", "SQL cannot spell '<-'"),
        ("@aggregate\ndef f(n: int) -> int: ...", "such as list[int]"),
        ("@table_function\ndef f(n: int) -> str: ...", "such as Iterator[int]"),
        ("@table_function\ndef f() -> __import__('typing').Iterator: ...", "such as Iterator[int]"),
        ("@table_function\ndef f() -> list[tuple[int, str]]: ...", "need a NamedTuple class"),
        ("@scalar_function\ndef f(n: [int]) -> int: ...", "the parameter n of f needs an annotation"),
        ("@data_type\nclass A: parse = __str__ = __lt__ = str", "needs a method sort_key()"),
        ("@data_type\nclass A: ...", "needs the methods parse(text) and __str__()"),
        ("@index_kind\nclass A: add = search = None", "needs operators and remove"),
        ("def f(:", "SyntaxError"),
    ],
)
def test_a_mistaken_definition_is_explained(student, source, message):
    with pytest.raises(SqlError) as caught:
        student("\n" + source)
    assert message in caught.value.message
    assert "student.py, line 2" in caught.value.render()
