"""What a feature can add to the planner, and what the planner assumes of a node that registers only its operator."""

import math
import re

import pytest
from attrs import frozen

from minidb.kernel.executor.batches.joins import HashJoin
from minidb.kernel.executor.batches.operators import Limit
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.planner import join_order, logical, rules
from minidb.kernel.planner.physical import Planned, make_operator
from minidb.kernel.planner.rules import push_down_predicates
from minidb.kernel.types.integers import BIGINT


class FirstThree(logical.Unary):
    pass


@make_operator.register
def make_first_three(plan: FirstThree, planner):
    return Planned(Limit(planner.choose_exact(plan.child), None, Constant(BIGINT, 3)), plan.outputs)


def first_three_of_each_sort(plan, context):
    plan = plan.map_children(lambda child: first_three_of_each_sort(child, context))
    return FirstThree(plan) if isinstance(plan, logical.Sort) else plan


@pytest.fixture
def numbers(db):
    db.execute("CREATE TABLE t AS SELECT n, -n AS minus FROM generate_series(1, 10) AS n")
    return db


def test_the_rules_do_not_reach_through_an_unknown_node(numbers, plan_of, monkeypatch):
    monkeypatch.setattr(rules, "RULES", [*rules.RULES])
    rules.add_rule(rules.Rule(first_three_of_each_sort, "enable_extension_rules"), before=push_down_predicates)
    query = "SELECT n FROM (SELECT n FROM t ORDER BY minus) AS s WHERE n < 10"
    assert numbers.execute(query).fetchall() == [(9,), (8,)]
    assert re.search(r"Limit: 3  \(cost=\S+ rows=10 ", plan_of(query))

    trace = [line for (line,) in numbers.execute(f"EXPLAIN (RULES) {query}")]
    assert trace.index("After first_three_of_each_sort") < trace.index("After push_down_predicates")


@frozen(eq=False)
class OwnJoin(HashJoin):
    def explain(self):
        return ["Own Join"]


@pytest.mark.parametrize(("cost", "is_chosen"), [(0, True), (math.inf, False)])
def test_an_added_join_method_is_chosen_by_its_cost(numbers, plan_of, monkeypatch, cost, is_chosen):
    method = join_order.JoinMethod(lambda *sizes: cost, OwnJoin)
    monkeypatch.setattr(join_order, "JOIN_METHODS", [*join_order.JOIN_METHODS, method])
    query = "SELECT count(*), count(b.n) FROM t AS a LEFT JOIN t AS b ON a.n = b.n + 4"
    assert ("Own Join" in plan_of(query)) == is_chosen
    assert numbers.execute(query).fetchall() == [(10, 6)]
