"""Access paths: whether to read a table by a sequential scan, or through one of its indexes.

A B+tree serves equalities on its first columns, and then a range or an IN list on the next one. With an index on
(shop, price), the three conditions of this query are used like this:

    shop = 7        the index finds the entries of this shop
    price < 100     and stops at this price
    stock > 0       a Filter tests this on the rows that were found

An index scan pays more for each row than a sequential scan does, so it wins only if it finds a small part of the table.
The costs here and in join_order.py are in units of about a nanosecond. They are rough: only how they compare matters.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import singledispatch
from typing import NamedTuple

from attrs import frozen

from minidb.kernel.catalog.index import Index, IndexKey
from minidb.kernel.executor.batches.scans import Bound, IndexScan
from minidb.kernel.expressions.conditional import InConstants
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall, Placeholder
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import avoids, bare, is_volatile
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Scan, Variable
from minidb.kernel.types.base import Category
from minidb.kernel.types.integers import IntegerType

DISABLED = 1e13
"""This is added to the cost of a method that a setting has turned off. It is still used if nothing else will do."""

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""`3 < x` means the same as `x > 3`."""


def seq_scan_cost(rows: float) -> float:
    return 8 * rows


def index_scan_cost(probes: float, rows_found: float) -> float:
    """A *probe* is one search from the root of the tree to a leaf."""
    return 20_000 + 120 * probes + 70 * rows_found


class TableRead(NamedTuple):
    """A scan, with the conditions just above it."""

    scan: Scan
    conditions: tuple[Expression, ...]


class Comparison(NamedTuple):
    """A condition, read as `column operator value`. The value does not depend on the column's table."""

    condition: Expression
    column: Variable
    operator: str
    values: tuple[Expression, ...]
    """There is one value, unless the operator is "in"."""

    @property
    def value(self) -> Expression:
        return self.values[0]


@frozen
class IndexPath:
    """One way to use an index."""

    index: Index
    equal: list[Comparison]
    """An equality for each of the index's first columns."""
    last: list[Comparison]
    """For the next column, an IN list, or one or both ends of a range."""

    @property
    def conditions(self) -> list[Expression]:
        return [comparison.condition for comparison in self.equal + self.last]

    @property
    def is_key_lookup(self) -> bool:
        """Whether it has a value for every column of a unique index, and so finds at most one row."""
        return self.index.unique and len(self.equal) == len(self.index.keys)

    def left_to_test(self, conditions: Sequence[Expression]) -> tuple[Expression, ...]:
        """Return the conditions that the rows found by the index may still fail."""
        served = self.conditions
        return tuple([condition for condition in conditions if condition not in served])

    def index_scan(self, scan: Scan, place: Callable[[Expression], Expression]) -> IndexScan:
        """Make the operator. `place` makes a value ready to run."""
        low = high = None
        listed: tuple[Expression, ...] = ()
        for comparison in self.last:
            if comparison.operator in (">", ">="):
                low = Bound(place(comparison.value), inclusive=comparison.operator == ">=")
            elif comparison.operator in ("<", "<="):
                high = Bound(place(comparison.value), inclusive=comparison.operator == "<=")
            else:
                listed = tuple(map(place, comparison.values))
        equal = tuple([place(comparison.value) for comparison in self.equal])
        description = " AND ".join(map(str, self.conditions))
        return IndexScan(scan.table, self.index, equal, low, high, scan.title, description, scan.row_mark, listed)


def best_path(read: TableRead, estimator: Estimator) -> tuple[float, IndexPath | None]:
    """Return the cost of the cheapest way to read a table, and that way. None stands for a sequential scan."""
    scan, settings = read.scan, estimator.settings
    best = None
    best_cost = seq_scan_cost(scan.table.heap.version_count) + (0 if settings.enable_seqscan else DISABLED)
    if not (scan.table.indexes and settings.enable_indexscan):
        return best_cost, best

    is_tiny = best_cost <= index_scan_cost(1, 0)
    for path in index_paths(scan, comparisons(scan, read.conditions), estimator.collator):
        if path.is_key_lookup and settings.enable_row_executor:
            # The row executor pays nothing to start an index scan, so even the smallest table uses its key.
            return min(best_cost, index_scan_cost(1, 1)), path
        if not is_tiny:
            cost = _path_cost(scan, path, estimator)
            if cost < best_cost:
                best_cost, best = cost, path
    return best_cost, best


def _path_cost(scan: Scan, path: IndexPath, estimator: Estimator) -> float:
    if path.is_key_lookup:
        return index_scan_cost(1, 1)  # this needs no statistics, which matters for the shortest queries
    probes = len(path.last[0].values) if path.last else 1
    return index_scan_cost(probes, estimator.rows(scan) * estimator.scan_selectivity(scan, path.conditions))


def index_paths(scan: Scan, available: Sequence[Comparison], collator: Collator) -> Iterator[IndexPath]:
    """Yield each way in which an index of the table can serve some of the comparisons."""
    for index in scan.table.indexes:
        yield from paths_through(index, scan, available, collator)


@singledispatch
def paths_through(index: Index, scan: Scan, available: Sequence[Comparison], collator: Collator) -> list[IndexPath]:
    """Extension point: return the ways in which an index can serve the comparisons. This case is for a B+tree."""
    equal: list[Comparison] = []
    last: list[Comparison] = []
    for key in index.keys:
        found = comparisons_on(key, scan, available, collator)
        if "=" not in found:
            ends = [found.get(">") or found.get(">="), found.get("<") or found.get("<=")]
            last = [found["in"]] if "in" in found else [end for end in ends if end]
            break
        equal.append(found["="])
    return [IndexPath(index, equal, last)] if equal or last else []


def comparisons_on(
    key: IndexKey, scan: Scan, available: Sequence[Comparison], collator: Collator
) -> dict[str, Comparison]:
    """Return the comparisons that one column of an index could serve, by their operators."""
    column = scan.columns[key.position]
    return {item.operator: item for item in available if item.column == column and _collation_fits(item, key, collator)}


def _collation_fits(comparison: Comparison, key: IndexKey, collator: Collator) -> bool:
    """The index and the comparison must agree on which strings are equal. For a range, they must agree on order too."""
    if comparison.column.type.category is not Category.STRING:
        return True
    if comparison.operator in ("=", "in"):
        return collator.equality(comparison.condition.arguments).equality == key.collation.equality
    wanted, stored = collator.collation(comparison.condition.arguments), key.collation
    return (wanted.locale, wanted.equality, wanted.own_key) == (stored.locale, stored.equality, stored.own_key)


def comparisons(scan: Scan, conditions: Sequence[Expression]) -> list[Comparison]:
    """Find the conditions that compare a column of the table with values that are known before it is read."""
    found = []
    for condition in conditions:
        if is_volatile(condition):
            continue
        for side, operator, values in _readings(condition, scan):
            column, values = _narrowed(bare(side), values)
            is_known = all(avoids(value, scan.columns) for value in values)
            if is_known and isinstance(column, Variable) and column in scan.columns:
                found.append(Comparison(condition, column, operator, values))
    return found


def _readings(condition: Expression, scan: Scan) -> list[tuple[Expression, str, tuple[Expression, ...]]]:
    """Return the ways to read a condition as `side operator values`. `a < b` can also be read as `b > a`."""
    match condition:
        case FunctionCall(arguments=(left, right)):
            name = condition.function.name
            if name in _MIRRORED:
                has_one_type = left.type.unmodified == right.type.unmodified
                return [(left, name, (right,)), (right, _MIRRORED[name], (left,))] if has_one_type else []
            if any(index.serves(name) for index in scan.table.indexes):
                return [(left, name, (right,))]  # such as LIKE, for an index that is not a B+tree
        case InConstants(arguments=(searched,)):
            return [(searched, "in", condition.candidates)]
    return []


def _narrowed(side: Expression, values: tuple[Expression, ...]) -> tuple[Expression, tuple[Expression, ...]]:
    """`smallint_column = 7` casts the column to integer, which would hide it from its index. Cast the 7 instead."""
    match side:
        case Cast(type=IntegerType() as wide, arguments=(Expression(type=IntegerType() as narrow) as column,)):
            if narrow.high >= wide.high:
                return side, values
            if isinstance(values[0], Placeholder):
                return column, (values[0].read_as(narrow),)
            numbers = [value.value for value in values if isinstance(value, Constant) and value.value is not None]
            if len(numbers) == len(values) and all(map(narrow.holds, numbers)):
                return column, tuple(Constant(narrow, number) for number in numbers)
    return side, values
