"""UNION, INTERSECT and EXCEPT. All of them append one side to the other, and then group equal rows."""

from collections.abc import Sequence

from attrs import evolve, frozen

from minidb.features.set_operations.grammar import SetOperation
from minidb.features.set_operations.plan import Append
from minidb.kernel.binder.coercion import unify
from minidb.kernel.binder.lifting import define
from minidb.kernel.binder.overloads import call
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.binder.select import SelectState, add_stage, bind_order_by, distinct
from minidb.kernel.binder.statements import bind_body
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.conditional import Coalesce
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import check_collation, derive
from minidb.kernel.planner.conditions import all_of
from minidb.kernel.planner.logical import Plan, Variable, passed_on
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.integers import BIGINT


@frozen(eq=False, slots=False, kw_only=True)
class SideCounts(logical.Aggregate):
    """The grouping of an INTERSECT or EXCEPT."""

    needs_whole: tuple[bool, bool]
    """For each side, whether its rows must all be there at once. A recursion cannot go through such a side."""


@bind_body.register
def _bind_sides(node: SetOperation, scope: Scope) -> Bound:
    return bind_set_operation(node, scope.query(node.left), scope.query(node.right))


@add_stage(after=bind_order_by, when=(SetOperation,))
def check_order_by(state: SelectState) -> None:
    if len(state.columns) > len(state.targets):
        item = state.query.order_by[state.keys["ORDER BY"].index(len(state.targets))]
        message = "ORDER BY after UNION, INTERSECT or EXCEPT can use only the names of result columns"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, item.expression.span)


def bind_set_operation(node: SetOperation, left: Bound, right: Bound) -> Bound:
    columns, sides = aligned(node, left, right)
    if node.operator != "union":
        return Bound(_by_counting(node, columns, sides), left.names)
    merged = None if node.keeps_duplicates else [column.collation for column in columns]
    plan = Append(columns, tuple(branch for side in sides for branch in _branches(side, merged)))
    return Bound(plan if node.keeps_duplicates else distinct(plan), left.names)


def _branches(side: Plan, merged: list[Collation | None] | None) -> Sequence[Plan]:
    """A chain of unions is one Append, and drops duplicates only once, if they are `merged` by like collations."""
    match side:
        case Append():
            return side.branches
        case logical.Aggregate(child=Append() as rows) if side.outputs == rows.outputs:
            if merged == [column.collation for column in rows.outputs]:
                return rows.branches
    return [side]


def aligned(node: SetOperation, left: Bound, right: Bound) -> tuple[tuple[Variable, ...], list[Plan]]:
    """The result's columns, and the two sides with their values cast to fit."""
    name = node.operator.upper()
    if len(left.values) != len(right.values):
        raise SqlError(
            SqlState.SYNTAX_ERROR, f"each {name} query must have the same number of columns", node.right.span
        )
    unified = [unify(name, pair) for pair in zip(left.values, right.values, strict=True)]
    columns = tuple(  # each comes from one side or the other, which is what its origin says
        Variable(sql_type, label, derive(pair).collation, origin=Coalesce(sql_type, arguments=tuple(pair)))
        for label, (sql_type, pair) in zip(left.names or (), unified, strict=True)
    )
    for column in () if node.operator == "union" and node.keeps_duplicates else columns:
        check_collation(column, node.right.span)
    sides = [_giving(side.plan, [pair[at] for _, pair in unified]) for at, side in enumerate((left, right))]
    return columns, sides


def _giving(plan: Plan, values: Sequence[Expression]) -> Plan:
    return plan if tuple(values) == plan.outputs else logical.Project(plan, tuple(map(define, values)))


def _by_counting(node: SetOperation, columns: tuple[Variable, ...], sides: Sequence[Plan]) -> Plan:
    """Count how often each row comes from either side. Those two numbers say how often it is in the result."""
    is_left = Variable(BOOLEAN, "is_left")
    marked = [_giving(side, [*side.outputs, Constant(BOOLEAN, side is sides[0])]) for side in sides]
    counts = define(_count_where(is_left)), define(_count_where(call("NOT {}", is_left)))
    both = Append((*columns, is_left), tuple(marked))
    needs_whole = node.keeps_duplicates, node.keeps_duplicates or node.operator == "except"
    plan: Plan = SideCounts(both, passed_on(columns), counts, needs_whole=needs_whole)
    (left, right), zero = logical.variables(counts), Constant(BIGINT, 0)
    if node.keeps_duplicates:
        copies = evolve(call("least" if node.operator == "intersect" else "-", left, right), type=BIGINT)
        plan = logical.ProjectSet(plan, (define(call("generate_series", Constant(BIGINT, 1), copies)),))
    else:
        on_the_right = call(">" if node.operator == "intersect" else "=", right, zero)
        plan = logical.Filter(plan, (all_of([call(">", left, zero), on_the_right]),))
    return logical.Project(plan, passed_on(columns))


def _count_where(condition: Expression) -> Expression:
    count = call("count")
    assert isinstance(count, AggregateCall)
    return evolve(count, arguments=(condition,), has_filter=True)
