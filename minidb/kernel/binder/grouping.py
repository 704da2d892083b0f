"""Binding GROUP BY. It gives a list of *grouping sets*: one for a plain list of keys, and several with ROLLUP."""

from collections.abc import Mapping, Sequence, Set
from itertools import chain, product

from minidb.features.windows.calls import WindowCall
from minidb.kernel.binder.coercion import known
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.lifting import define, lift_sets, refuse, stand_in
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.targets import Target, find_target
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Slot
from minidb.kernel.expressions.calls import AggregateCall, Grouping
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.guard import paced
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Definition, Plan, Variable

MOST_GROUPING_SETS = 4096


def bind_grouping_sets(
    items: Sequence[ast.Expression | ast.Rollup], targets: Sequence[Target], scope: Scope
) -> list[list[Expression]]:
    """`a, ROLLUP (b, c)` gives (a, b, c), (a, b) and (a)."""

    def keys(node: ast.Expression) -> list[Expression]:
        return (
            [key for item in node.items for key in keys(item)]
            if isinstance(node, ast.Row)
            else [_key(node, targets, scope)]
        )

    sets: list[list[Expression]] = [[]]
    for item in items:
        if isinstance(item, ast.Rollup):
            parts = list(map(keys, item.items))
            choices = [list(chain(*parts[:count])) for count in range(len(parts), -1, -1)]
        else:
            choices = [keys(item)]
        if len(sets := [before + choice for before, choice in product(sets, choices)]) > MOST_GROUPING_SETS:
            raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, f"too many grouping sets (maximum {MOST_GROUPING_SETS})")
    return sets


def _key(node: ast.Expression, targets: Sequence[Target], scope: Scope) -> Expression:
    """Here a bare name means an input column if there is one, and only then an output column."""
    is_input = isinstance(node, ast.ColumnName) and any(column.name == node.name for column in scope.columns)
    if is_input or (index := find_target(node, targets, "GROUP BY")) is None:
        return known(ExpressionBinder(scope, "GROUP BY", allows_sets=True).bind(node))
    key = targets[index].expression
    for kind in AggregateCall, Grouping:
        refuse(kind, [key], SqlState.GROUPING_ERROR, "aggregate functions are not allowed in GROUP BY")
    refuse(WindowCall, [key], SqlState.WINDOWING_ERROR, "window functions are not allowed in GROUP BY")
    return key


def lift_aggregates(
    plan: Plan, sets: Sequence[Sequence[Expression]], expressions: Sequence[Expression], scope: Scope
) -> tuple[Plan, list[Expression]]:
    """Group `plan`, and rewrite `expressions` to read the groups."""
    written = list(dict.fromkeys(chain(*sets)))
    plan, computed = lift_sets(plan, written)  # a set-returning key multiplies the rows before they are grouped
    keys = {key: define(value) for key, value in zip(written, computed, strict=True)}
    calls: dict[Expression, Definition] = {}
    groupings: dict[Expression, Definition] = {}
    # Grouping by a table's primary key leaves one value of each of its columns, so those may be read freely.
    keyed = [item for item in scope.sources if item.primary_key and all(set(item.primary_key) <= set(s) for s in sets)]
    determined = {column.variable for source in keyed for column in source.columns}

    def rewrite(expression: Expression) -> Expression:
        if expression in keys or expression in determined:
            return stand_in(keys.setdefault(expression, define(expression)))
        match expression:
            case AggregateCall():
                return stand_in(calls.setdefault(expression, define(expression)))
            case Grouping() if all(argument in written for argument in expression.arguments):
                return stand_in(groupings.setdefault(expression, define(expression)))
            case Grouping():
                message = "arguments to GROUPING must be grouping expressions of the associated query level"
                raise SqlError(SqlState.GROUPING_ERROR, message, expression.span)
            case Variable() if expression in scope.variables:
                problem = "must appear in the GROUP BY clause or be used in an aggregate function"
                raise SqlError(SqlState.GROUPING_ERROR, f'column "{expression}" {problem}', expression.span)
        return expression.map_arguments(rewrite)

    rewritten = [rewrite(expression) for expression in expressions]
    if len(sets) == 1 and not groupings:
        return logical.Aggregate(plan, tuple(keys.values()), tuple(calls.values())), rewritten
    shared = logical.SlotScan(plan.outputs, Slot("Grouping Input Scan"))
    left_out = [set(written).difference(chosen) for chosen in paced(sets, 1)]
    branches = tuple(_one_set(shared, keys, tuple(calls.values()), groupings, absent) for absent in left_out)
    columns = logical.variables([*keys.values(), *calls.values(), *groupings.values()])
    return logical.With(logical.Append(columns, branches), plan, shared.slot, may_inline=True), rewritten


def _one_set(
    rows: Plan,
    keys: Mapping[Expression, Definition],
    calls: tuple[Definition, ...],
    groupings: Mapping[Expression, Definition],
    absent: Set[Expression],
) -> Plan:
    """The keys that are `absent` from this set come out as NULL, and GROUPING has a 1 bit for each."""
    present = {key: define(value) for key, (_, value) in keys.items() if key not in absent}
    results = tuple(define(call) for _, call in calls)
    values: list[Expression] = [present[key].variable if key in present else Constant(key.type, None) for key in keys]
    values += logical.variables(results)
    for grouping in groupings:
        bits = sum(2**place for place, key in enumerate(reversed(grouping.arguments)) if key in absent)
        values.append(Constant(grouping.type, bits))
    return logical.Project(logical.Aggregate(rows, tuple(present.values()), results), tuple(map(define, values)))
