"""The rule that keeps a subquery from being decorrelated, if it is cheaper to run it for each case.

A decorrelated subquery reads every row that matches a case, although EXISTS, min, max and LIMIT need only the first. If
an index finds that first row at once, and each case has hundreds of others, it is better to pay for a search per case.
"""

from attrs import fields, frozen

from minidb.features.decorrelation.rule import decorrelate_subqueries
from minidb.features.index_order.extremes import as_searches
from minidb.features.index_order.planning import ReadByPath, without_sort
from minidb.features.row_subplans.runner import BUDGET
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Plan, Subquery, SubqueryKind, variables_in
from minidb.kernel.planner.rules import Rule, add_rule
from minidb.kernel.types.integers import BIGINT

MANY_ROWS = 400
"""A join of this many rows takes the batch executor about as long as one case takes the row executor."""


@frozen(slots=False)
class EarlyStopSubquery(Subquery):
    """It is planned as the kernel plans any subquery. Its class only tells decorrelation to leave it alone."""


def keep_early_stops(plan: Plan, context: Context) -> Plan:
    def mark(subquery: Subquery) -> Expression:
        if type(subquery) is Subquery and subquery.parameters and _stops_early(subquery, Estimator(plan, context)):
            return EarlyStopSubquery(**{field.name: getattr(subquery, field.name) for field in fields(Subquery)})
        return subquery

    return logical.map_subqueries(plan, mark) if context.settings.enable_row_executor else plan


def _stops_early(subquery: Subquery, estimator: Estimator) -> bool:
    plan = subquery.plan
    if subquery.kind is SubqueryKind.EXISTS:
        plan = logical.Limit(plan, Constant(BIGINT, 1))
    while isinstance(plan, logical.Project):
        plan = plan.child

    searches: list[Plan] = []
    if isinstance(plan, logical.Aggregate):
        searches = as_searches(plan, estimator)
    elif isinstance(plan, logical.Limit) and (search := without_sort(plan, estimator)):
        searches = [search]
    reads = [node for search in searches for node in search.walk() if isinstance(node, ReadByPath)]
    return bool(reads) and all(_is_quick(read, estimator) for read in reads)


def _is_quick(read: ReadByPath, estimator: Estimator) -> bool:
    """The outer values must lead to the place in the index. If they only filter, a case may find no row for long."""
    return bool(variables_in(read.path.ranges)) and read.entries <= BUDGET / 2 and estimator.rows(read) >= MANY_ROWS


add_rule(Rule(keep_early_stops, "enable_row_subplans", when=Subquery), before=decorrelate_subqueries)
