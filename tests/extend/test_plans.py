from collections import Counter

import pytest

from minidb.extend import plan_operator, rewrite_rule
from minidb.extend.nodes import Limit, Scan
from minidb.kernel.expressions.nodes import Constant


@pytest.fixture(autouse=True)
def table(sql):
    sql("CREATE TABLE t AS SELECT n, interval '1 month' * n AS span FROM generate_series(1, 4) AS n")


def test_the_rule_example(example, sql, plan):
    example("needless_sort")
    query = "SELECT count(*) FROM (SELECT * FROM t ORDER BY n) s"
    assert "Sort" not in plan(query)
    assert sql(query) == [(4,)]
    assert "Sort" in plan("SELECT count(n) FROM (SELECT * FROM t ORDER BY n LIMIT 2) s")
    sql("SET enable_extension_rules = off")
    assert "Sort" in plan(query)


def test_the_operator_example(example, sql, plan):
    example("reservoir")
    query = "SELECT n, span::text FROM t ORDER BY random() LIMIT 2"
    assert "Reservoir Sample: 2" in plan(query)
    assert "Sort" not in plan(query)
    samples = [sql(query) for _ in range(200)]
    assert {len(set(sample)) for sample in samples} == {2}
    counts = Counter(row for sample in samples for row in sample)
    assert counts.keys() == set(sql("SELECT n, span::text FROM t"))
    assert all(55 < count < 145 for count in counts.values())  # six standard deviations
    assert sql("SELECT n FROM t ORDER BY n DESC LIMIT 1") == [(4,)]
    assert len(sql("SELECT n FROM t ORDER BY random() LIMIT 3 OFFSET 2")) == 2


def test_a_new_rule_reaches_kept_plans_and_subqueries(sql):
    query = "SELECT 7, (SELECT max(n) + 7 FROM t)"
    assert [sql(query) for _ in range(4)] == [[(7, 11)]] * 4
    for number in 8, 9:

        @rewrite_rule
        def inflate(node, number=number):
            return Constant(node.type, number) if isinstance(node, Constant) and node.value == 7 else None

        assert sql(query) == [(number, number + 4)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda node: node.missing, "raised AttributeError"),
        (lambda node: "no plan", "must give None, or a plan with the same outputs"),
    ],
)
def test_a_faulty_rule_is_blamed(failure, change, message):
    rewrite_rule(lambda node: change(node) if isinstance(node, Scan) else None)
    error = failure("SELECT n FROM t")
    assert message in error
    assert "test_plans.py, line" in error


@pytest.mark.parametrize(
    ("change", "query", "message"),
    [
        (lambda row: row[5], "SELECT n FROM t", "38000 "),
        (lambda row: row[0], "SELECT n FROM t", "must give tuples of length 1"),
        (lambda row: (0.5,), "SELECT n FROM t", "must give int for a column of type integer"),
        (lambda row: row, "SELECT n / 0 FROM t", "22012 division by zero"),
    ],
)
def test_an_operator_is_blamed_for_its_own_faults_only(failure, change, query, message):
    changed = plan_operator(lambda rows: map(change, rows))
    rewrite_rule(lambda node: changed(node.child) if isinstance(node, Limit) else None)
    assert message in failure(f"{query} LIMIT 9")


def test_a_plain_number_in_place_of_an_expression_is_the_rules_fault(student, failure):
    student("""
        from attrs import evolve
        from minidb.extend.nodes import Limit
        @rewrite_rule
        def at_most_three(node):
            return evolve(node, count=3) if isinstance(node, Limit) else None
    """)
    assert "at_most_three gave 3 (int), but must give an expression" in failure("SELECT 1 LIMIT 5")
