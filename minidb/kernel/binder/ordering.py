"""ORDER BY, and the clauses that pick rows by their place in that order: DISTINCT ON, LIMIT and WITH TIES."""

from collections.abc import Sequence

from minidb.features.for_update.binder import locking_lazily
from minidb.features.windows.binder import direction_of
from minidb.features.windows.calls import EVERY_ROW, Frame, Over, WindowCall, WindowFunction
from minidb.kernel.binder.coercion import argument_of
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.lifting import contains, define, lift_sets
from minidb.kernel.binder.overloads import call
from minidb.kernel.binder.scope import Scope
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import Direction, TableCall
from minidb.kernel.expressions.conditional import Coalesce
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import find_overload
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import check_collation
from minidb.kernel.planner.conditions import is_risky, is_volatile
from minidb.kernel.planner.logical import Definition, Ordering, Plan, Variable, passed_on, variables_in
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import UNKNOWN

_ZERO = Constant(BIGINT, 0)


def sort_keys(items: Sequence[ast.OrderItem], columns: Sequence[Variable]) -> tuple[Ordering, ...]:
    for item, column in zip(items, columns, strict=True):
        check_collation(column, item.span)
    return tuple(Ordering(column, *direction_of(item)) for item, column in zip(items, columns, strict=True))


def sorted_by(plan: Plan, order: tuple[Ordering, ...]) -> Plan:
    return logical.Sort(plan, order) if order else plan


def project_in_order(
    plan: Plan,
    columns: tuple[Definition, ...],
    query: ast.Query,
    order: tuple[Ordering, ...],
    distinct_on: Sequence[Variable],
    scope: Scope,
) -> Plan:
    """Compute the columns, sort, apply DISTINCT ON and limit. Some columns wait until last, unless they are keys.

    So `nextval` numbers the rows in their final order, `1 / x` does not fail on a row past the limit, and a
    set-returning function expands only the rows that DISTINCT ON has kept.
    """
    keys = {*distinct_on, *(key.expression for key in order)}

    def waits(variable: Variable, value: Expression) -> bool:
        if variable in keys or (distinct_on and not order):
            return False
        if is_volatile(value) or contains([value], TableCall):
            return bool(order or query.limit)
        return bool(query.limit) and is_risky(value)

    late = {variable: value for variable, value in columns if waits(variable, value)}
    carried = passed_on(variable for variable in variables_in(late.values()) if variable in plan.outputs)
    plan = logical.Project(plan, (*(item for item in columns if item.variable not in late), *carried))
    plan = _first_of_each(plan, distinct_on, order) if distinct_on else sorted_by(plan, order)
    if not late:
        return bind_limit(plan, query, order, scope)
    plan, values = lift_sets(plan, [late.get(variable, variable) for variable, _ in columns])
    final = tuple(map(Definition, logical.variables(columns), values))
    if query.offset and any(map(is_volatile, late.values())):  # skipped rows use up their numbers too
        return bind_limit(logical.Project(plan, final), query, order, scope)
    return logical.Project(bind_limit(plan, query, order, scope), final)


def check_distinct_on(keys: Sequence[Variable], order: tuple[Ordering, ...], place: ast.Node) -> None:
    leading = list(dict.fromkeys(item.expression for item in order))
    if not set(leading[: len(set(keys))]) <= set(keys):
        message = "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, place.span)


def _first_of_each(plan: Plan, keys: Sequence[Variable], order: tuple[Ordering, ...]) -> Plan:
    """DISTINCT ON: sort so that equal keys are together, number the rows of each key, and keep the first."""
    leading = {item.expression for item in order}
    plan = logical.Sort(plan, order + tuple(Ordering(key) for key in keys if key not in leading))
    plan = _numbered(plan, "row_number", keys, ())
    return logical.Filter(plan, (call("=", plan.outputs[-1], Constant(BIGINT, 1)),))


def bind_limit(plan: Plan, query: ast.Query, order: tuple[Ordering, ...], scope: Scope) -> Plan:
    count, offset = _row_count(query.limit, "LIMIT", scope), _row_count(query.offset, "OFFSET", scope)
    if query.with_ties and count:
        if isinstance(query.limit, ast.Keyword):
            message = "row count cannot be null in FETCH FIRST ... WITH TIES clause"
            raise SqlError(SqlState.INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, message, query.limit.span)
        # The rows that tie with the last one have its rank. The Limit still checks the numbers, and knows what 0 means.
        plan = _numbered(plan, "rank", (), order)
        place = call("-", plan.outputs[-1], Coalesce(BIGINT, arguments=(offset or _ZERO, _ZERO)))
        plan = logical.Filter(plan, (call("<=", place, Coalesce(BIGINT, arguments=(count, place))),))
        count = call("*", argument_of("LIMIT", call("sign", count), BIGINT), Constant(BIGINT, 2**62))
    return logical.Limit(locking_lazily(plan) if count else plan, count, offset) if count or offset else plan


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
