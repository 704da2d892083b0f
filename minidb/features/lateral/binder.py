"""Binding a LATERAL subquery. It is bound as a correlated subquery is, with the left side as its outer query."""

from attrs import evolve

from minidb.features.lateral.grammar import LateralQuery
from minidb.kernel.binder.scope import Enclosing, Source, aliased
from minidb.kernel.binder.sources import From, bind_from_item
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Plan, passed_on


@bind_from_item.register
def _bind_lateral(item: LateralQuery, left: From, qualified: bool) -> From:
    def over_left(plan: Plan) -> Plan:
        """Replace the empty row at the bottom of the plan with the left side, and pass that side's columns up."""
        match plan:
            case logical.Project():
                return logical.Project(over_left(plan.child), passed_on(left.plan.outputs) + plan.columns)
            case logical.Filter() | logical.ProjectSet():
                return evolve(plan, child=over_left(plan.child))
            case logical.Values(columns=(), rows=[()]):
                return left.plan
        raise unsupported("a LATERAL subquery with more than a select list and WHERE", item.span)

    scope = evolve(left.scope, outer=Enclosing(left.scope, _refuse_aggregate)) if left.scope.sources else left.scope
    bound = scope.query(item.query)
    is_lateral = left.scope.is_read_by(bound.plan.free_variables())
    source = aliased(Source(item.alias.name, bound.columns, plan=bound.plan), item.alias)
    return From(over_left(bound.plan) if is_lateral else bound.plan, left.scope.with_sources(source), is_lateral)


def _refuse_aggregate(aggregate: Expression) -> Expression:
    raise SqlError(SqlState.GROUPING_ERROR, "aggregate functions are not allowed in FROM of their own query")
