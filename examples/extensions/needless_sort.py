"""A rewrite rule. Order makes no difference to a count: EXPLAIN SELECT count(*) FROM (SELECT * FROM t ORDER BY a) s"""

from attrs import evolve

from minidb.extend import rewrite_rule
from minidb.extend.nodes import Aggregate, AggregateCall, Plan, Project, Sort


@rewrite_rule
def drop_needless_sort(node: object) -> Plan | None:
    if isinstance(node, Aggregate) and all(is_count(call.expression) for call in node.calls):
        return evolve(node, child=unsorted(node.child))
    return None


def is_count(call: object) -> bool:
    return isinstance(call, AggregateCall) and call.function.name == "count"


def unsorted(plan: Plan) -> Plan:
    """It stops at any other node: under a Limit, the order decides which rows there are."""
    match plan:
        case Sort():
            return unsorted(plan.child)
        case Project():
            return evolve(plan, child=unsorted(plan.child))
    return plan
