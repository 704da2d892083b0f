"""ROLLUP and GROUPING: subtotals and a grand total in one query.

A *grouping set* is one list of keys. `GROUP BY a, ROLLUP (b, c)` asks for the three sets (a, b, c), (a, b) and (a).
The result is what three queries would give, one after the other, with NULL for each key that a set leaves out.
`GROUPING(b, c)` tells such a NULL from a NULL in the data.

The feature inserts two stages with `add_stage`. The first hands the kernel a plain list of all the keys. The second
replaces the kernel's Aggregate with one for each set. They all read the same input, which is computed only once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import singledispatch
from itertools import chain, count, product

from attrs import evolve, field, frozen

from minidb.features.common_tables.plan import With
from minidb.features.deparser.printer import list_text, node_text
from minidb.features.row_values import Row
from minidb.features.set_operations import Append
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.lifting import define, determined_columns, refuse, ungrouped_column
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.select import SelectState, add_stage, bind_group_by, group_rows, own_name
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.executor.operator import TableParameter
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.interrupts import interruptible
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.rules import Lexeme, rule
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Plan
from minidb.kernel.records import syntax_node
from minidb.kernel.types.integers import INTEGER

NEEDS = ("common_tables", "deparser", "row_values", "set_operations")


# The syntax of ROLLUP and GROUPING, and of `()`, which is the grouping set that has no keys.


add_precedence("ROLLUP", same_as="SET")  # it loses to the parenthesis after it, so `ROLLUP (` is not a call


@syntax_node
class SeveralSets(ast.Expression):
    """An item of GROUP BY that stands for several grouping sets. The grammar allows it nowhere else."""

    items: Expressions


class Rollup(SeveralSets):
    """The keys of a `Row` among its items are left out together."""


@syntax_node
class GroupingCall(ast.Expression):
    """Its span is the word GROUPING alone."""

    keys: Expressions


@rule("group_item: ROLLUP '(' expression,... ')'")
def rollup(span: Span, items: Expressions) -> Rollup:
    return Rollup(items, span=span)


class EmptySet(Row):
    """The grouping set that has no keys. It cannot be printed as `ROW()`, which PostgreSQL takes for a key."""


node_text.register(EmptySet, lambda node: "()")


@rule("group_item: '(' ')'")
def empty_set(span: Span) -> Row:
    return EmptySet((), span=span)


@rule("group_by: GROUP BY @DISTINCT group_item,...")
def distinct_group_by(span: Span, word: Lexeme, items: Expressions) -> Expressions:
    """DISTINCT drops repeated grouping sets, and without ROLLUP there is only one."""
    if any(isinstance(item, SeveralSets) for item in items):
        raise unsupported("GROUP BY DISTINCT with ROLLUP", word.span)
    return items


@rule("primary: @GROUPING '(' expression,... ')'")
def grouping(span: Span, word: Lexeme, keys: Expressions) -> GroupingCall:
    return GroupingCall(keys, span=word.span)


@node_text.register
def _rollup_text(node: Rollup) -> str:
    return f"ROLLUP ({list_text(node.items)})"


@node_text.register
def _grouping_text(node: GroupingCall) -> str:
    return f"GROUPING({list_text(node.keys)})"


# Binding ROLLUP. For `SELECT a, sum(x) FROM t GROUP BY ROLLUP (a)`, the kernel's plan is replaced like this:
#
#     Aggregate a; sum(x)        With: Scan t
#       Scan t                     Append
#                                    Project a, sum(x)     over  Aggregate a; sum(x)  over  the rows of the With
#                                    Project NULL, sum(x)  over  Aggregate sum(x)     over  the rows of the With
#
# The Append has the same output variables as the Aggregate that it replaces, so the later stages notice nothing.


MOST_GROUPING_SETS = 4096


@frozen(slots=False)
class Grouping(AggregateCall):
    """`GROUPING(a, b)`: a bit for each argument, which is 1 in the rows of a set that leaves that key out.

    It has one value for each group, so it may stand wherever an aggregate may. But no function computes it: in each
    grouping set it is a constant.
    """

    function: None = field(default=None, init=False)  # type: ignore[assignment]

    def __str__(self) -> str:
        return f"GROUPING({', '.join(map(str, self.arguments))})"


class GroupingInput(With):
    """The rows that all the grouping sets read."""

    combines_rows = True


@add_binder(GroupingCall)
def _bind_grouping(node: GroupingCall, binder: ExpressionBinder) -> Expression:
    if len(node.keys) >= 32:
        raise unsupported("GROUPING with more than 31 arguments")
    keys = tuple(map(binder.bind, node.keys))
    refuse(TableCall, keys, SqlState.FEATURE_NOT_SUPPORTED, "GROUPING cannot contain set-returning functions")
    return binder.place_aggregate(Grouping(INTEGER, arguments=keys))


@own_name.register
def _grouping_name(node: GroupingCall, scope: Scope) -> str:
    return "grouping"


@add_stage(before=bind_group_by, when=(SeveralSets, Row))
def list_keys(state: SelectState) -> None:
    """Turn `GROUP BY a, ROLLUP (b, (c, d))` into `GROUP BY a, b, c, d`, which the kernel can bind."""
    if state.select.group_by:
        state.select = evolve(state.select, group_by=tuple(_keys_in(state.select.group_by)))


def _keys_in(items: Iterable[ast.Expression]) -> Iterable[ast.Expression]:
    for item in items:
        if isinstance(item, SeveralSets | Row):
            yield from _keys_in(item.items)
        else:
            yield item


def grouping_sets(items: Sequence[ast.Expression]) -> list[list[int]]:
    """The grouping sets that the items of a GROUP BY ask for. Keys are numbered in the order they are written in.

    So `a, ROLLUP (b, c)` gives [0, 1, 2], [0, 1] and [0].
    """
    numbers = count()
    sets: list[list[int]] = [[]]
    for item in items:
        more = sets_of(item, numbers)
        if len(sets) * len(more) > MOST_GROUPING_SETS:
            raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, f"too many grouping sets (maximum {MOST_GROUPING_SETS})")
        sets = [before + choice for before, choice in product(sets, more)]
    return sets


@singledispatch
def sets_of(item: ast.Expression, numbers: Iterator[int]) -> list[list[int]]:
    """Extension point: return the grouping sets of one item. Each of its keys takes the next of the `numbers`."""
    return [[next(numbers) for _ in _keys_in([item])]]


@sets_of.register
def _rollup_sets(item: Rollup, numbers: Iterator[int]) -> list[list[int]]:
    parts = [sets_of(part, numbers)[0] for part in item.items]
    return [list(chain(*parts[:length])) for length in range(len(parts), -1, -1)]


@add_stage(after=group_rows, when=(SeveralSets, Grouping))
def group_by_each_set(state: SelectState) -> None:
    if not state.is_grouped:
        return
    aggregate, written = state.plan, state.query.body
    assert isinstance(aggregate, logical.Aggregate)
    items = written.group_by if isinstance(written, ast.Select) else ()
    groupings = [call for _, call in aggregate.calls if isinstance(call, Grouping)]
    if not groupings and not any(isinstance(item, SeveralSets) for item in items):
        return  # the kernel's plan is right for a plain GROUP BY
    sets = [{state.group_keys[number] for number in numbers} for numbers in grouping_sets(items)]
    _check_keys(aggregate, sets, groupings, state)
    left_out = [set(state.group_keys) - chosen for chosen in interruptible(sets, 1)]
    state.plan = SET_PLANNERS[-1](aggregate, left_out)


def _check_keys(
    aggregate: logical.Aggregate, sets: Sequence[Set[Expression]], groupings: Sequence[Grouping], state: SelectState
) -> None:
    """A primary key determines the other columns of its table only if it is in every set."""
    in_every_set = [key for key in state.group_keys if all(key in chosen for chosen in sets)]
    determined = determined_columns(in_every_set, state.scope)
    for _, key in aggregate.keys:
        if key not in state.group_keys and not determined.issuperset(logical.variables_in([key])):
            raise ungrouped_column(key)
    for grouping in groupings:
        if not all(argument in state.group_keys for argument in grouping.arguments):
            message = "arguments to GROUPING must be grouping expressions of the associated query level"
            raise SqlError(SqlState.GROUPING_ERROR, message, grouping.span)


def _plan_sets(aggregate: logical.Aggregate, left_out: Sequence[Set[Expression]]) -> Plan:
    """`left_out` has, for each grouping set, the keys that are not in it."""
    rows = logical.ParameterScan(aggregate.child.outputs, TableParameter("Grouping Input Scan"))
    branches = tuple(_plan_one_set(aggregate, rows, absent) for absent in left_out)
    return GroupingInput(Append(aggregate.outputs, branches), aggregate.child, rows.table_parameter, may_inline=True)


SET_PLANNERS: list[Callable[[logical.Aggregate, Sequence[Set[Expression]]], Plan]] = [_plan_sets]
"""Extension point: the last of these functions makes the plan for grouping sets. It must keep the same outputs."""


def _plan_one_set(aggregate: logical.Aggregate, rows: Plan, absent: Set[Expression]) -> Plan:
    keys = {key: define(key) for _, key in aggregate.keys if key not in absent}
    calls = {call: define(call) for _, call in aggregate.calls if not isinstance(call, Grouping)}
    values: list[Expression] = []
    for _, key in aggregate.keys:
        values.append(keys[key].variable if key in keys else Constant(key.type, None))
    for _, call in aggregate.calls:
        values.append(calls[call].variable if call in calls else Constant(INTEGER, grouping_bits(call, absent)))
    groups = logical.Aggregate(rows, tuple(keys.values()), tuple(calls.values()))
    return logical.Project(groups, tuple(map(define, values)))


def grouping_bits(grouping: Expression, absent: Set[Expression]) -> int:
    """The value of GROUPING in one set. Its last argument has the lowest bit."""
    return sum(2**place for place, key in enumerate(reversed(grouping.arguments)) if key in absent)
