"""Binding a LATERAL subquery. It is a correlated subquery, whose outer query is the items to its left."""

from attrs import evolve

from minidb.features.lateral.grammar import LateralQuery
from minidb.features.lateral.plan import Apply
from minidb.kernel.binder.scope import Enclosing, Scope, Source, aliased
from minidb.kernel.binder.sources import From, bind_from_item, lateral_join
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan, Subquery, SubqueryKind, filtered
from minidb.kernel.types.boolean import BOOLEAN


@bind_from_item.register
def _bind_lateral(item: LateralQuery, scope: Scope, qualified: bool) -> From:
    inner = evolve(scope, outer=Enclosing(scope, _refuse_aggregate)) if scope.sources else scope
    bound = inner.query(item.query)
    source = Source(item.alias.name, bound.columns, plan=bound.plan)
    return From(bound.plan, scope.with_sources(aliased(source, item.alias)))


def _refuse_aggregate(aggregate: Expression) -> Expression:
    raise SqlError(SqlState.GROUPING_ERROR, "aggregate functions are not allowed in FROM of their own query")


@lateral_join.register
def _apply(node: ast.Join, left: Plan, right: Plan, conditions: tuple[Expression, ...]) -> Plan:
    """A right row exists only for a left row, so there can be no right or full join."""
    if node.kind not in ("inner", "left"):
        message = "the combining JOIN type must be INNER or LEFT for a LATERAL reference"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, node.right.span)
    kind = SubqueryKind.LATERAL if node.kind == "inner" else SubqueryKind.LEFT_LATERAL
    parameters = tuple(right.free_variables())
    subquery = Subquery(BOOLEAN, kind, right, parameters, arguments=parameters)  # nobody reads the type
    if kind is SubqueryKind.LATERAL:  # ON means the same as WHERE here, and predicate pushdown can move a Filter
        return filtered(Apply(left, subquery, list(right.outputs)), conditions)
    return Apply(left, subquery, list(right.outputs), conditions)
