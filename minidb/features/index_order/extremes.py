"""min and max from the ends of an index.

    SELECT max(price) FROM item
    SELECT price FROM item WHERE price IS NOT NULL ORDER BY price DESC LIMIT 1

These give the same value, and an index on price answers the second by reading one entry. The only difference is that
the first gives NULL where the second gives no row. A query is rewritten only if all its aggregates can be, since any
other aggregate would have to read the whole table anyway.
"""

from collections.abc import Iterator

from attrs import frozen

from minidb.features.index_order.planning import (
    Way,
    cheapest_in_order,
    kernel_operator,
    stored_column,
    table_read,
    with_path,
)
from minidb.kernel.binder.coercion import call
from minidb.kernel.binder.lifting import define
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.rows.operators import RowOperator
from minidb.kernel.executor.rows.planning import row_operator
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.access import TableRead, best_path
from minidb.kernel.planner.conditions import may_repeat
from minidb.kernel.planner.costs import aggregate_cost
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Ordering, Plan, filtered
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import Batch, Columns, Row
from minidb.kernel.types.integers import BIGINT

LIMIT_ONE = (Constant(BIGINT, 0), Constant(BIGINT, 1))
"""An offset and a count."""


@make_operator.register
def _aggregate(plan: logical.Aggregate, planner: Planner) -> Planned:
    searches = as_searches(plan, planner.estimator)
    if not searches:
        return kernel_operator(plan, planner)
    types = tuple(variable.type for variable in plan.outputs)
    return Planned(MinMaxAggregate(tuple(map(planner.choose_exact, searches)), types), plan.outputs)


def as_searches(plan: logical.Aggregate, estimator: Estimator) -> list[Plan]:
    """Return a query for each of the aggregates, or none at all if that cannot be done or would cost more."""
    settings = estimator.settings
    if plan.keys or not (settings["enable_index_min_max"] and settings.enable_indexscan):
        return []
    read = table_read(plan.child)
    if read is None or not all(map(may_repeat, _expressions_below(plan))):
        return []
    searches, cost = [], 0.0
    for _, aggregate in plan.calls:
        search = _as_search(aggregate, plan.child, read, estimator)
        if search is None:
            return []
        cost += search[0]
        searches.append(search[1])
    scan_cost, _ = best_path(read, estimator)
    plain = Way(scan_cost + aggregate_cost(estimator.rows(filtered(*read)), values=len(searches)), "Aggregate")
    winner = estimator.cheapest(f"find min or max in {read.scan.title}", [plain, Way(cost, "The ends of indexes")])
    return [] if winner is plain else searches


def _expressions_below(plan: logical.Aggregate) -> list[Expression]:
    return [expression for node in plan.child.walk() for expression in node.expressions]


def _as_search(aggregate: Expression, rows: Plan, read: TableRead, estimator: Estimator) -> tuple[float, Plan] | None:
    """Return the cost and the plan of the query that finds one aggregate's value."""
    assert isinstance(aggregate, AggregateCall)
    name = aggregate.function.name
    if name not in ("min", "max") or not aggregate.function.compares or len(aggregate.arguments) != 1:
        return None
    (value,) = aggregate.arguments
    position = stored_column(value, rows, read)
    if position is None:
        return None
    if not read.scan.table.columns[position].not_null:
        is_not_null = call("NOT {}", call("{} IS NULL", read.scan.columns[position]))
        read = TableRead(read.scan, (is_not_null, *read.conditions))
    order = Ordering(value, descending=name == "max", nulls_first=name == "max")
    choice = cheapest_in_order(read, rows, [order], 1, estimator)
    if choice is None:
        return None
    search = logical.Limit(logical.Project(rows, (define(value),)), LIMIT_ONE[1])
    return choice.cost, with_path(search, read, choice, LIMIT_ONE)


@frozen(eq=False)
class MinMaxAggregate(Operator):
    """Give one row, with a column for each search. A search gives one value, or else no row, which means NULL."""

    searches: tuple[Operator, ...]
    types: tuple[SqlType, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        columns = []
        for search, sql_type in zip(self.searches, self.types, strict=True):
            found = search.collect(context)
            columns.append(sql_type.column([None]) if found is None else found.column(0))
        yield Columns(columns, 1)

    def explain(self) -> list[str]:
        return ["MinMax Aggregate"]


@frozen(eq=False)
class MinMaxRow(RowOperator):
    """The same, for the row executor."""

    searches: tuple[RowOperator, ...]

    def rows(self, context: Context) -> Iterator[Row]:
        yield tuple([next(search.rows(context), (None,))[0] for search in self.searches])


@row_operator.register
def _in_rows(plan: MinMaxAggregate) -> RowOperator:
    return MinMaxRow(tuple(map(row_operator, plan.searches)))


add_setting("enable_index_min_max", True, SWITCH, "min and max may read just the ends of an index.")
