"""Which paths through an index give a wanted order, and what each costs if only its first rows are read.

An index on (shop, price) has the order `shop, price`, and backward `shop DESC, price DESC`. Under `shop = 7` the first
column is *fixed*, so the same index also has the order `price`.

A filter can make such a path lose. For `WHERE stock = 0 ORDER BY id LIMIT 10`, the scan goes on until ten rows have
passed. That is soon if many items are sold out, but it is the whole table if only the newest ones are. PostgreSQL
assumes that the rows which pass are spread evenly. minidb also sorts its sample, to see where the first of them is.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from attrs import asdict, evolve, frozen

from minidb.features.index_order.scan import OrderedIndexScan, Traversal
from minidb.kernel.catalog.index import Index, IndexKey
from minidb.kernel.errors import SqlError
from minidb.kernel.executor.batches.operators import passing
from minidb.kernel.executor.batches.scans import IndexScan, KeyRange
from minidb.kernel.executor.batches.sort import SortKey, sort_order
from minidb.kernel.expressions.nodes import Expression, FunctionCall
from minidb.kernel.planner.access import IndexPath, TableRead, index_paths
from minidb.kernel.planner.conditions import bare
from minidb.kernel.planner.costs import index_scan_cost
from minidb.kernel.planner.estimates import Estimator, can_try
from minidb.kernel.planner.logical import Scan, by_position, filtered
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation

MERGED_ENTRY_COST = 700
"""What merging the two trees of an index adds for each entry, in the units of costs.py."""
GUESSED_SHARE = 0.1
"""How much of a path is read in vain, if its filter cannot be tried on the sample."""


class OrderKey(NamedTuple):
    """One key of the wanted order."""

    sort_key: SortKey
    """Its column is a position in the table."""
    collation: Collation | None
    """This is None unless the column is text."""

    def agrees_with(self, key: IndexKey) -> bool:
        return key.position == self.sort_key.column and (self.collation is None or key.has_order_of(self.collation))


@frozen(eq=False)
class OrderedPath(IndexPath):
    traversal: Traversal
    sorted_keys: int
    """How many of the first keys of the wanted order it has."""
    limit: tuple[Expression, ...] = ()

    def index_scan(self, scan: Scan, place: Callable[[Expression], Expression]) -> IndexScan:
        plain = asdict(super().index_scan(scan, place), recurse=False)
        return OrderedIndexScan(**plain, traversal=self.traversal, limit=tuple(map(place, self.limit)))

    def cost_of_reading(self, entries: float) -> float:
        _, tree_with_nulls = self.ranges[0].index.trees[1]
        merging = MERGED_ENTRY_COST * entries if self.traversal.merges and tree_with_nulls.root else 0
        return index_scan_cost(len(self.ranges), entries) + merging


def ordered_paths(read: TableRead, order: Sequence[OrderKey], estimator: Estimator) -> Iterator[OrderedPath]:
    """Yield the paths that have the order, or at least its first key."""
    for index in read.scan.table.indexes:
        if index.kind != "btree" or not index.is_plain or (order and not any(map(order[0].agrees_with, index.keys))):
            continue
        paths = list(index_paths(read, [index], estimator))
        whole_index = IndexPath([KeyRange(BOOLEAN, index, ())], [], [])
        for path in [*paths, whole_index] if order else paths:
            ordered = _with_order(path, index, read, order)
            if ordered.sorted_keys or not order:
                yield ordered


def _with_order(path: IndexPath, index: Index, read: TableRead, order: Sequence[OrderKey]) -> OrderedPath:
    """Match the keys of the order with the columns of the index, for as long as they agree."""
    fixed = _fixed_count(path.ranges)
    path = _without_nulls(path, fixed, read)
    varying = index.keys[fixed:]
    compared = min(map(_compared_count, path.ranges))

    matched: list[SortKey] = []
    sorted_keys = 0
    for wanted in order:
        is_constant = any(wanted.agrees_with(key) for key in index.keys[:fixed])
        if not is_constant:
            if len(matched) == len(varying) or not wanted.agrees_with(varying[len(matched)]):
                break
            key = wanted.sort_key
            if matched and key.descending != matched[0].descending:
                break
            # In an index NULL is the greatest value. Only if the trees need no merge can it go to the other end.
            may_be_null = fixed + len(matched) >= compared and not read.scan.table.columns[key.column].not_null
            if may_be_null and key.nulls_first != key.descending and len(varying) > 1:
                break
            matched.append(key)
        sorted_keys += 1

    first = matched[0] if matched else SortKey(0)
    traversal = Traversal(first.descending, first.nulls_first, merges=bool(matched) and len(varying) > 1)
    return OrderedPath(path.ranges, path.conditions, path.served, traversal, sorted_keys if matched else 0)


def _fixed_count(ranges: Sequence[KeyRange]) -> int:
    """Count the first columns of the index that have the same single value in all the ranges."""
    count = min(each.operators.count("=") for each in ranges)
    while any(each.arguments[:count] != ranges[0].arguments[:count] for each in ranges):
        count -= 1
    return count


def _compared_count(key_range: KeyRange) -> int:
    """Count the first columns of the index that the range has a condition on. None of them can be NULL."""
    equalities = key_range.operators.count("=")
    return min(equalities + 1, len(key_range.operators))


def _without_nulls(path: IndexPath, fixed: int, read: TableRead) -> IndexPath:
    """Let the ranges serve IS NOT NULL on the first column that varies. Otherwise `max` would read all the NULLs."""
    for key in path.ranges[0].index.keys[fixed : fixed + 1]:
        for condition in read.conditions:
            if tested_for_not_null(condition) == read.scan.columns[key.position]:
                ranges = [
                    evolve(each, operators=(*each.operators, "IS NOT NULL")) if len(each.operators) == fixed else each
                    for each in path.ranges
                ]
                return IndexPath(ranges, [*path.conditions, condition], [*path.served, condition])
    return path


def tested_for_not_null(condition: Expression) -> Expression | None:
    """Return the `x` of `NOT (x IS NULL)`, or None for any other condition."""
    match condition:
        case FunctionCall(arguments=(FunctionCall(arguments=(value,)) as inner,)):
            if (condition.function.name, inner.function.name) == ("NOT {}", "{} IS NULL"):
                return bare(value)
    return None


def entries_read(
    path: OrderedPath, read: TableRead, order: Sequence[OrderKey], wanted: float, estimator: Estimator
) -> float:
    """Estimate how many entries of the path are read before `wanted` rows have passed the other conditions."""
    entries = path.rows(read.scan, estimator)
    if not path.left_to_test(read.conditions):
        return min(entries, wanted)
    share = wanted / estimator.rows(filtered(*read))
    if share < 1 and order:
        share += _share_before_first_match(path, read, order, estimator)
    return entries * min(share, 1)


def _share_before_first_match(
    path: OrderedPath, read: TableRead, order: Sequence[OrderKey], estimator: Estimator
) -> float:
    """Sort the sample's rows that are in the ranges, and see how many come before one that passes the filter."""
    scan, sample = read.scan, estimator.sample(read.scan)
    filters = path.left_to_test(read.conditions)
    if not (len(sample) and all(can_try(condition, scan) for condition in filters)):
        return GUESSED_SHARE

    def ready(conditions: Sequence[Expression]) -> list[Expression]:
        return [
            by_position(estimator.collator.apply(condition), scan.columns)
            for condition in conditions
            if can_try(condition, scan)
        ]

    with suppress(SqlError):  # the query itself may never reach the row that fails
        _, rows = passing(sample, ready(path.conditions), estimator.context)
        if len(rows):
            rows = rows[sort_order(rows, [key.sort_key for key in order])]
            positions, passed = passing(rows, ready(filters), estimator.context)
            if len(passed):
                return 0 if isinstance(positions, slice) else positions.item(0) / len(rows)
    return 1
