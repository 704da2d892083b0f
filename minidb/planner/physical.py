"""From the logical plan to operators. Variables become positions in the batch that each operator receives."""

from collections.abc import Iterable, Sequence

from minidb.errors import SqlError, SqlState
from minidb.executor.aggregate import HashAggregate
from minidb.executor.filter import Filter
from minidb.executor.limit import Limit
from minidb.executor.modify import Modify
from minidb.executor.operator import Context, Operator
from minidb.executor.ordering import SortKey
from minidb.executor.project import Project
from minidb.executor.project_set import ProjectSet
from minidb.executor.scan import SeqScan
from minidb.executor.sort import Sort
from minidb.executor.values import Values, single_value
from minidb.expressions.calls import AggregateCall, TableCall
from minidb.expressions.conditional import Logical
from minidb.expressions.nodes import Expression, InputColumn
from minidb.planner import logical
from minidb.planner.collations import describe_key


def choose_operators(plan: logical.Plan, context: Context, rows_wanted: int | None = None) -> Operator:
    """`rows_wanted` says that a LIMIT just above will read no more than that."""
    match plan:
        case logical.Scan():
            return SeqScan(plan.table, with_row_ids=plan.row_id is not None)
        case logical.Values():
            return Values(plan.rows)
        case logical.Limit():
            count = _row_count(plan.count, "LIMIT", SqlState.INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, context)
            offset = _row_count(plan.offset, "OFFSET", SqlState.INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE, context) or 0
            return Limit(
                choose_operators(plan.child, context, None if count is None else offset + count), offset, count
            )
    assert isinstance(plan, logical.Unary)
    child, inputs = choose_operators(plan.child, context), plan.child.outputs
    match plan:
        case logical.Filter():
            return Filter(child, _by_position(_conjuncts(plan.condition), inputs))
        case logical.Project():
            return _project(child, _expressions(plan.columns), inputs)
        case logical.ProjectSet():
            calls = _by_position(_expressions(plan.calls), inputs)
            return ProjectSet(child, tuple(call for call in calls if isinstance(call, TableCall)))
        case logical.Aggregate():
            keys, calls = (_by_position(_expressions(part), inputs) for part in (plan.keys, plan.calls))
            return HashAggregate(child, keys, tuple(call for call in calls if isinstance(call, AggregateCall)))
        case logical.Sort():
            return _sort(child, plan.keys, inputs, rows_wanted)
        case logical.Modify():
            return Modify(child, plan.table, plan.deletes, plan.inserts)
    raise AssertionError(f"no operator for {plan}")


def _project(child: Operator, expressions: Sequence[Expression], inputs: Sequence[Expression]) -> Operator:
    """A projection that changes nothing is left out, which lets whole tuples travel on."""
    return child if list(expressions) == list(inputs) else Project(child, _by_position(expressions, inputs))


def _sort(
    child: Operator, orderings: Sequence[logical.Ordering], inputs: Sequence[Expression], limit: int | None
) -> Operator:
    """Keys that are not input columns are computed below the sort, and dropped above it."""
    columns = [*inputs, *dict.fromkeys(item.expression for item in orderings if item.expression not in inputs)]
    keys = tuple(SortKey(columns.index(item.expression), item.descending, item.nulls_first) for item in orderings)
    sort = Sort(_project(child, columns, inputs), keys, _describe(orderings), limit)
    return _project(sort, inputs, columns)


def _describe(orderings: Sequence[logical.Ordering]) -> tuple[str, ...]:
    keys, collations = [], []
    for expression, descending, nulls_first in orderings:
        text, collation = describe_key(expression)
        nulls = "" if nulls_first == descending else " NULLS FIRST" if nulls_first else " NULLS LAST"
        keys.append(text + (" DESC" if descending else "") + nulls)
        if collation:
            collations.append(f"Collation: {collation}")
    return f"Sort Key: {', '.join(keys)}", *dict.fromkeys(collations)


def _by_position(expressions: Iterable[Expression], inputs: Sequence[Expression]) -> tuple[Expression, ...]:
    positions = {variable: index for index, variable in enumerate(inputs)}

    def resolve(expression: Expression) -> Expression:
        if isinstance(expression, logical.Variable):
            return InputColumn(expression.type, positions[expression], expression.name)
        return expression.map_arguments(resolve)

    return tuple(map(resolve, expressions))


def _expressions(definitions: Iterable[logical.Definition]) -> list[Expression]:
    return [definition.expression for definition in definitions]


def _conjuncts(condition: Expression) -> tuple[Expression, ...]:
    return condition.arguments if isinstance(condition, Logical) and not condition.is_or else (condition,)


def _row_count(expression: Expression | None, clause: str, state: SqlState, context: Context) -> int | None:
    count: int | None = single_value(expression, context) if expression else None
    if count is not None and count < 0:
        raise SqlError(state, f"{clause} must not be negative")
    return count
