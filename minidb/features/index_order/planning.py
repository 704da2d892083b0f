"""Choosing between a sort and a path that has the order already.

The planner comes here for each Sort and each Limit. If an ordered path is cheaper, `without_sort` rewrites that part of
the logical plan. It takes out the Sort, and notes the path just above the table:

    Limit 10                      Limit 10
      Sort by id                    Project: id, name
        Project: id, name    ->       ReadByPath
          Scan t                        Scan t

Only a sort of one table is replaced. A LIMIT with no ORDER BY is the case of an order with no keys. It can still make
an index worth using, because a path that would be slow to read to its end may find its first rows at once.
"""

from collections.abc import Sequence
from contextlib import suppress
from math import inf, prod
from typing import NamedTuple

from attrs import evolve, frozen

from minidb.features.index_order.incremental_sort import IncrementalSort
from minidb.features.index_order.paths import OrderedPath, OrderKey, entries_read, ordered_paths
from minidb.kernel.errors import SqlError
from minidb.kernel.executor.batches.operators import single_value
from minidb.kernel.executor.batches.sort import Sort, SortKey
from minidb.kernel.expressions.nodes import Constant, Expression, Placeholder
from minidb.kernel.planner import logical
from minidb.kernel.planner.access import TableRead, best_path
from minidb.kernel.planner.conditions import bare, conjuncts, may_repeat
from minidb.kernel.planner.costs import sort_cost
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Ordering, Plan, Variable, filtered, variables_in
from minidb.kernel.planner.physical import Planned, Planner, make_operator, read_by_path
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.types.base import Category
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.integers import BIGINT

GUESSED_LIMIT = 100
kernel_operator = make_operator.dispatch(Plan)


@frozen(eq=False, slots=False)
class ReadByPath(logical.Unary):
    """The rows of its child, which is a table or a Filter of one, in the order of a path."""

    path: OrderedPath
    entries: float
    """How many entries of the index it is expected to read."""


@frozen(eq=False, slots=False)
class FinishSort(logical.Unary):
    """A sort of rows that are already sorted by its first keys."""

    keys: tuple[Ordering, ...]
    sorted_keys: int


class Choice(NamedTuple):
    """The cheapest of the ordered paths."""

    cost: float
    path: OrderedPath
    entries: float


class Way(NamedTuple):
    """A candidate, as EXPLAIN (CHOICES) shows it."""

    cost: float
    description: str

    def __str__(self) -> str:
        return self.description


@make_operator.register(logical.Sort)
@make_operator.register(logical.Limit)
def _sort_or_limit(plan: logical.Sort | logical.Limit, planner: Planner) -> Planned:
    rewritten = without_sort(plan, planner.estimator)
    if rewritten and isinstance(plan, logical.Sort):
        return planner.choose(rewritten)
    return kernel_operator(rewritten or plan, planner)


def without_sort(plan: logical.Sort | logical.Limit, estimator: Estimator) -> Plan | None:
    """Return a plan that reads an ordered path, or None if there is no such path or it would cost more."""
    if not (estimator.settings["enable_index_order"] and estimator.settings.enable_indexscan):
        return None
    sort: Plan = plan.child if isinstance(plan, logical.Limit) else plan
    while isinstance(sort, logical.Project | logical.LockRows):
        sort = sort.child
    below, keys = (sort.child, sort.keys) if isinstance(sort, logical.Sort) else (sort, ())
    read = table_read(below)
    if read is None or not (keys or read.conditions):
        return None

    limit: tuple[Expression, ...] = ()
    if isinstance(plan, logical.Limit) and plan.count:
        limit = plan.offset or Constant(BIGINT, 0), plan.count
    wanted = _rows_wanted(limit, estimator)
    if not keys and best_path(read, estimator)[1]:
        return None  # the kernel will read an index anyway
    choice = cheapest_in_order(read, below, keys, wanted, estimator)
    if choice is None:
        return None
    plain = Way(_cost_without_order(read, bool(keys), wanted, estimator), "Sort" if keys else "Seq Scan")
    ordered = Way(choice.cost, f"Index Scan using {choice.path.ranges[0].index.name}, for {choice.entries:.0f} entries")
    if estimator.cheapest(f"get the first rows of {read.scan.title}", [plain, ordered]) is plain:
        return None
    return with_path(plan, read, choice, limit if choice.path.sorted_keys == len(keys) else ())


def table_read(plan: Plan) -> TableRead | None:
    """Return None, unless the plan does no more than filter a table that has indexes, and compute some columns."""
    match plan:
        case logical.Project():
            return table_read(plan.child)
        case logical.Scan() if plan.table.indexes:
            return TableRead(plan, ())
        case logical.Filter(child=logical.Scan() as scan) if scan.table.indexes:
            return TableRead(scan, tuple(conjuncts(*plan.conditions)))
    return None


def stored_column(value: Expression, plan: Plan, read: TableRead) -> int | None:
    """If a value over the rows of `plan` is just a column of the table, return that column's position."""
    value = bare(value)
    while isinstance(plan, logical.Project) and isinstance(value, Variable):
        value = bare(dict(plan.columns).get(value, value))
        plan = plan.child
    columns = read.scan.columns[: len(read.scan.table.columns)]
    return columns.index(value) if isinstance(value, Variable) and value in columns else None


def cheapest_in_order(
    read: TableRead, plan: Plan, keys: Sequence[Ordering], wanted: float, estimator: Estimator
) -> Choice | None:
    """Find the cheapest path for the first `wanted` rows of `plan`, in the order of `keys`."""
    order = _order_of_columns(read, plan, keys, estimator)
    if keys and not order:
        return None
    choices = []
    for path in ordered_paths(read, order, estimator):
        needed, sorting = wanted, 0.0
        if path.sorted_keys < len(keys):
            if wanted == inf or not estimator.settings["enable_incremental_sort"]:
                continue
            # The group of the last wanted row must be read to its end.
            columns = [read.scan.columns[key.sort_key.column] for key in order[: path.sorted_keys]]
            needed += estimator.rows(filtered(*read)) / prod(map(estimator.distinct, columns))
            sorting = sort_cost(min(needed, estimator.rows(filtered(*read))), inf)
        entries = entries_read(path, read, order[: path.sorted_keys], needed, estimator)
        choices.append(Choice(path.cost_of_reading(entries) + sorting, path, entries))
    return min(choices, key=lambda choice: choice.cost, default=None)


def _order_of_columns(read: TableRead, plan: Plan, keys: Sequence[Ordering], estimator: Estimator) -> list[OrderKey]:
    """Restate the keys in terms of the table, up to the first that is not one of its columns."""
    order = []
    for value, descending, nulls_first in keys:
        position = stored_column(value, plan, read)
        if position is None:
            break
        collation = estimator.collator.collation([value]) if value.type.category is Category.STRING else None
        sort_key = SortKey(position, descending, nulls_first, estimator.collator.order_type([value]))
        order.append(OrderKey(sort_key, collation))
    return order


def _rows_wanted(limit: Sequence[Expression], estimator: Estimator) -> float:
    """Add up the offset and the count. A generic plan goes by the values that its parameters have now."""
    if not limit:
        return inf
    if all(map(may_repeat, limit)) and not variables_in(limit):
        with suppress(SqlError):
            offset, count = (single_value(value, estimator.context) for value in limit)
            return inf if count is None else max((offset or 0) + count, 1)
    return GUESSED_LIMIT


def _cost_without_order(read: TableRead, must_sort: bool, wanted: float, estimator: Estimator) -> float:
    """Without a sort, a LIMIT stops a sequential scan too, but only at the end of a batch."""
    cost, _ = best_path(read, estimator)
    rows = estimator.rows(filtered(*read))
    if must_sort:
        return cost + sort_cost(rows, wanted)
    return cost * min(wanted / rows + BATCH_ROWS / estimator.rows(read.scan), 1)


def with_path(plan: Plan, read: TableRead, choice: Choice, limit: tuple[Expression, ...]) -> Plan:
    """Rebuild the nodes from `plan` down to the table, so that the table is read by the chosen path."""
    path = choice.path
    if isinstance(plan, logical.Scan | logical.Filter):
        if not (read.scan.row_mark or path.left_to_test(read.conditions)) and all(map(may_repeat, limit)):
            path = evolve(path, limit=limit)
        return ReadByPath(filtered(*read), path, choice.entries)
    assert isinstance(plan, logical.Unary)
    child = with_path(plan.child, read, choice, limit)
    if isinstance(plan, logical.Sort):
        return FinishSort(child, plan.keys, path.sorted_keys) if path.sorted_keys < len(plan.keys) else child
    return evolve(plan, child=child)


@make_operator.register
def _read_by_path(plan: ReadByPath, planner: Planner) -> Planned:
    read = table_read(plan.child)
    assert read is not None
    filters = plan.path.left_to_test(read.conditions)
    if any(isinstance(node, Placeholder) for condition in filters for node in condition.walk()):
        # Other values of the parameters might let no row pass. So the plan cache must treat this as a whole scan.
        planner.relations.scanned.append(read.scan.table)
    path = evolve(plan.path, served=()) if read.scan.row_mark else plan.path  # `OrderedIndexScan` says why
    return read_by_path(read, path, planner)


@make_operator.register
def _finish_sort(plan: FinishSort, planner: Planner) -> Planned:
    sort, outputs = kernel_operator(logical.Sort(plan.child, plan.keys), planner)
    assert isinstance(sort, Sort)
    return Planned(IncrementalSort(sort.child, sort.keys, sort.description, plan.sorted_keys), outputs)


add_setting("enable_index_order", True, SWITCH, "An index may supply an order, or the first rows for a LIMIT.")
add_setting("enable_incremental_sort", True, SWITCH, "Under a LIMIT, an index may supply the first keys of an order.")
