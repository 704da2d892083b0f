"""ORDER BY, and the clauses that pick rows by their place in that order: DISTINCT ON, LIMIT and WITH TIES."""

from collections.abc import Sequence

from minidb.errors import SqlError, SqlState
from minidb.expressions.calls import Direction
from minidb.expressions.conditional import Coalesce
from minidb.expressions.nodes import Constant, Expression
from minidb.expressions.registry import find_overload
from minidb.expressions.windows import EVERY_ROW, Frame, Over, WindowCall, WindowFunction
from minidb.planner import logical
from minidb.planner.binder.coercion import argument_of
from minidb.planner.binder.expressions import ExpressionBinder
from minidb.planner.binder.lifting import define
from minidb.planner.binder.overloads import call
from minidb.planner.binder.scope import Scope
from minidb.planner.binder.windows import direction_of
from minidb.planner.collations import check_collation
from minidb.planner.logical import Ordering, Plan, Variable, variables_in
from minidb.sql import ast
from minidb.types.integers import BIGINT
from minidb.types.text import UNKNOWN

_ZERO = Constant(BIGINT, 0)


def sort_keys(items: Sequence[ast.OrderItem], columns: Sequence[Variable]) -> tuple[Ordering, ...]:
    for item, column in zip(items, columns, strict=True):
        check_collation(column, item.span)
    return tuple(Ordering(column, *direction_of(item)) for item, column in zip(items, columns, strict=True))


def first_of_each(plan: Plan, keys: Sequence[Variable], order: tuple[Ordering, ...], place: ast.Node) -> Plan:
    """DISTINCT ON: sort so that equal keys are together, number the rows of each key, and keep the first."""
    sorted_by = list(dict.fromkeys(item.expression for item in order))
    if not set(sorted_by[: len(set(keys))]) <= set(keys):
        message = "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, place.span)
    plan = logical.Sort(plan, order + tuple(Ordering(key) for key in keys if key not in sorted_by))
    plan = _numbered(plan, "row_number", keys, ())
    return logical.Filter(plan, (call("=", plan.outputs[-1], Constant(BIGINT, 1)),))


def bind_limit(plan: Plan, query: ast.Query, order: tuple[Ordering, ...], scope: Scope) -> Plan:
    count, offset = _row_count(query.limit, "LIMIT", scope), _row_count(query.offset, "OFFSET", scope)
    if query.with_ties and count:
        # The rows that tie with the last one have its rank. The Limit still checks the numbers, and knows what 0 means.
        plan = _numbered(plan, "rank", (), order)
        place = call("-", plan.outputs[-1], Coalesce(BIGINT, arguments=(offset or _ZERO, _ZERO)))
        plan = logical.Filter(plan, (call("<=", place, count),))
        count = call("*", argument_of("LIMIT", call("sign", count), BIGINT), Constant(BIGINT, 2**62))
    return logical.Limit(plan, count, offset) if count or offset else plan


def _numbered(plan: Plan, name: str, partition_by: Sequence[Variable], order: Sequence[Ordering]) -> Plan:
    """Add a column from a ranking function to rows that are sorted already."""
    function = find_overload(name, ())
    assert isinstance(function, WindowFunction)
    keys = (*partition_by, *(item.expression for item in order))
    over = Over(UNKNOWN, tuple(Direction(*item[1:]) for item in order), Frame(), arguments=(*keys, _ZERO, _ZERO))
    return logical.Window(plan, (define(WindowCall(BIGINT, function, arguments=(EVERY_ROW, over)), f"{name}()"),))


def _row_count(node: ast.Expression | None, clause: str, scope: Scope) -> Expression | None:
    if node is None:
        return None
    count = argument_of(clause, ExpressionBinder(scope, clause).bind(node), BIGINT)
    if not scope.variables.isdisjoint(variables_in([count])):
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, f"argument of {clause} must not contain variables", node.span)
    return count
