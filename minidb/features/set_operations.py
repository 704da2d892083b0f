"""Set operations: UNION, INTERSECT and EXCEPT.

Each of them starts with an Append, which gives the rows of one query and then those of the other. UNION ALL is no
more than that. UNION then groups equal rows, as DISTINCT does. INTERSECT and EXCEPT also count, for each group, how
many of its rows came from either side:

    row   left   right   UNION   INTERSECT   EXCEPT   INTERSECT ALL   EXCEPT ALL
    a     3      1       once    once        no       once            twice
    b     1      0       once    no          once     no              once

psql's `\\d` sends queries that have a UNION, so it needs this feature as well as pg_catalog.

The feature adds a kind of query with `bind_body` and `body_text`, and checks its ORDER BY with `add_stage`.
"""

from collections.abc import Iterator, Sequence, Set
from typing import Literal

from attrs import evolve, frozen

from minidb.features.aggregate_clauses import with_clauses
from minidb.features.conditionals.nodes import Coalesce
from minidb.features.deparser.printer import body_text, join_words, query_text
from minidb.kernel.binder.coercion import call, unify
from minidb.kernel.binder.lifting import define
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.binder.select import SelectState, add_stage, bind_order_by, distinct
from minidb.kernel.binder.statements import bind_body
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.rules import Lexeme, Located, rule
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator, check_collation, derive
from minidb.kernel.planner.conditions import all_of, avoids, may_repeat, split
from minidb.kernel.planner.estimates import Estimator, estimate_rows
from minidb.kernel.planner.logical import Plan, Source, Variable, passed_on, substitute
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules import filter_in_order, may_stand_for, prune, prune_to, push_down
from minidb.kernel.records import syntax_node
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.integers import BIGINT

NEEDS = ("aggregate_clauses", "conditionals", "deparser")


# The syntax of set operations. INTERSECT binds more tightly than UNION and EXCEPT, as * does than + and -.


add_precedence("left UNION EXCEPT", tighter_than="SET")
add_precedence("left INTERSECT", tighter_than="UNION")

SetOperator = Literal["union", "intersect", "except"]


@syntax_node
class SetOperation(ast.QueryBody):
    operator: SetOperator
    left: ast.Query
    right: ast.Query
    keeps_duplicates: bool = False


@rule(
    "simple_query: query_term @(UNION | EXCEPT) [@ALL | DISTINCT] query_term %prec UNION",
    "simple_query: query_term @INTERSECT [@ALL | DISTINCT] query_term %prec INTERSECT",
)
def set_operation(
    span: Span, left: ast.Query, word: Located[SetOperator], keeps_duplicates: Lexeme | None, right: ast.Query
) -> ast.Query:
    return ast.Query(SetOperation(word.value, left, right, bool(keeps_duplicates), span=word.span), span=span)


@body_text.register
def _set_operation_text(node: SetOperation, between: str) -> str:
    operator = join_words(node.operator.upper(), "ALL" * node.keeps_duplicates)
    return between.join([_side_text(node.left, between), operator, _side_text(node.right, between)])


def _side_text(query: ast.Query, between: str) -> str:
    """A side needs parentheses if it is a set operation itself, or has a clause such as ORDER BY."""
    is_bare = not isinstance(query.body, SetOperation) and query == ast.Query(query.body, span=query.span)
    text = query_text(query, between)
    return text if is_bare else f"({text})"


# The logical node Append, and what the planner does with it.


@frozen(eq=False, slots=False)
class Append(Source):
    """The rows of each branch in turn. The outputs of a branch line up with the columns by position."""

    branches: tuple[Plan, ...]


@make_operator.register
def _make_append(plan: Append, planner: Planner) -> Planned:
    return Planned(AppendOperator(tuple(map(planner.choose_exact, plan.branches))), plan.outputs)


@estimate_rows.register
def _estimate_append(plan: Append, estimator: Estimator) -> float:
    return sum(map(estimator.rows, plan.branches))


@push_down.register
def _push_into_branches(plan: Append, conditions: list[Expression], collator: Collator) -> Plan:
    """Each branch gets a copy of a condition, written in the branch's own variables."""
    renamings = [dict(zip(plan.columns, branch.outputs, strict=True)) for branch in plan.branches]
    blocked = {column for own in renamings for column in own if not may_stand_for(column, own[column])}
    moving, staying = split(conditions, lambda condition: may_repeat(condition) and avoids(condition, blocked))
    branches = [
        push_down(branch, [substitute(condition, own) for condition in moving], collator)
        for branch, own in zip(plan.branches, renamings, strict=True)
    ]
    return filter_in_order(evolve(plan, branches=tuple(branches)), staying)


@prune.register
def _prune_branches(plan: Append, needed: Set[Variable]) -> Plan:
    positions = [position for position, column in enumerate(plan.columns) if column in needed]
    branches = [prune_to(branch, [branch.outputs[at] for at in positions]) for branch in plan.branches]
    return Append(tuple(plan.columns[at] for at in positions), tuple(branches))


@frozen(eq=False)
class AppendOperator(Operator):
    branches: tuple[Operator, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for branch in self.branches:
            yield from branch.batches(context)

    def explain(self) -> list[str]:
        return ["Append"]


# Binding. Every set operation appends one side to the other, and then groups equal rows.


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
    return with_clauses(call("count"), [], [], condition)
