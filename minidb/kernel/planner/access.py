"""Access paths: whether to read a table by a sequential scan, or through its indexes.

A path through indexes is a set of *key ranges*. A range of a B+tree has equalities on the first columns, and then a
lower and an upper limit on the next one. With an index on (shop, price), these conditions are used like this:

    shop IN (7, 9)   there is a range for each of the two shops
    price < 100      each range stops at this price
    stock > 0        a Filter tests this on the rows that were found

The ends of a range are expressions. So the same paths serve the inner table of a join, where they read the outer row.

An index scan pays more for each row than a sequential scan does, so it wins only if it finds a small part of the table.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, singledispatch
from itertools import product
from typing import NamedTuple, TypeAlias

from attrs import evolve, frozen

from minidb.kernel.catalog.index import Index, IndexKey
from minidb.kernel.executor.batches.scans import IndexScan, KeyRange
from minidb.kernel.expressions.conditional import InConstants
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall, Placeholder
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import avoids, bare, is_volatile
from minidb.kernel.planner.costs import DISABLED, filter_cost, index_scan_cost, seq_scan_cost
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Plan, Scan
from minidb.kernel.records import Record
from minidb.kernel.types.base import Category
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import IntegerType

SMALL_TABLE_ROWS = 2500
"""A table this small is scanned in less time than it would take to estimate what an index might save."""

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""`3 < x` means the same as `x > 3`."""


class TableRead(NamedTuple):
    """A scan, with the conditions just above it."""

    scan: Scan
    conditions: tuple[Expression, ...]


def table_read(plan: Plan) -> TableRead | None:
    """Return None, unless the plan does no more than filter one table and drop some of its columns."""
    match plan:
        case Scan():
            return TableRead(plan, ())
        case logical.Filter(child=Scan() as scan):
            return TableRead(scan, plan.conditions)
        case logical.Project() if all(variable == value for variable, value in plan.columns):
            return table_read(plan.child)
    return None


class Comparison(NamedTuple):
    """A condition, read as `column operator value`. The value does not depend on the column's table."""

    condition: Expression
    column: Expression
    operator: str
    values: tuple[Expression, ...]
    """There is one value, unless the operator is "in"."""


@frozen(eq=False)
class IndexPath(Record):
    """One way to find rows through indexes."""

    ranges: Sequence[KeyRange]
    conditions: Sequence[Expression]
    """What the ranges stand for. The number of rows that they hold is estimated from these."""
    served: Sequence[Expression]
    """The query's conditions that every row in the ranges is sure to pass."""

    def left_to_test(self, conditions: Sequence[Expression]) -> tuple[Expression, ...]:
        return tuple([condition for condition in conditions if condition not in self.served])

    def rows(self, scan: Scan, estimator: Estimator) -> float:
        """Estimate how many rows the ranges hold. Unique keys need no statistics, which matters for short queries."""
        if all(each.is_unique_key for each in self.ranges):
            return len(self.ranges)
        return estimator.rows(scan) * estimator.scan_selectivity(scan, self.conditions)

    def cost(self, read: TableRead, estimator: Estimator) -> float:
        rows = self.rows(read.scan, estimator)
        return index_scan_cost(len(self.ranges), rows) + filter_cost(rows if self.left_to_test(read.conditions) else 0)

    def placed(self, place: Callable[[Expression], Expression]) -> tuple[KeyRange, ...]:
        """Return the ranges with their values made ready to run. A subquery that several share is planned once."""
        place = cache(place)
        ranges = []
        for each in self.ranges:
            is_ready = all(isinstance(value, Constant) for value in each.arguments)  # as those of a long IN list are
            ranges.append(each if is_ready else evolve(each, arguments=tuple(map(place, each.arguments))))
        return tuple(ranges)

    def index_scan(self, scan: Scan, place: Callable[[Expression], Expression]) -> IndexScan:
        return IndexScan(scan.table, scan.title, self.placed(place), scan.row_mark, list(map(str, scan.columns)))


Paths: TypeAlias = Iterator[IndexPath]

PATH_FINDERS: list[Callable[[TableRead, Sequence[Index], Estimator], Paths]] = []
"""Extension point: functions that find more paths than the kernel does. They take the arguments of `index_paths`."""


class Access(NamedTuple):
    """One way to read a table. Its cost includes that of the Filter above it."""

    cost: float
    path: IndexPath | None
    """None stands for a sequential scan."""


def best_path(read: TableRead, estimator: Estimator) -> Access:
    """Return the cheapest way to read a table."""
    scan, settings = read.scan, estimator.settings
    paths = []
    for path in index_paths(read, scan.table.indexes, estimator):
        if len(path.ranges) == 1 and path.ranges[0].is_unique_key and settings.enable_row_executor:
            # The row executor pays nothing to start an index scan, so even the smallest table uses its key.
            return estimator.cheapest(scan, [Access(index_scan_cost(1, 1), path)])
        paths.append(path)

    rows = scan.table.heap.version_count
    cost = seq_scan_cost(rows) + filter_cost(rows if read.conditions else 0)
    cost += 0 if settings.enable_seqscan else DISABLED
    if rows <= SMALL_TABLE_ROWS and settings.enable_seqscan:
        paths = []
    return estimator.cheapest(scan, [Access(cost, None), *(Access(path.cost(read, estimator), path) for path in paths)])


def index_paths(read: TableRead, indexes: Sequence[Index], estimator: Estimator) -> Paths:
    """Yield each way in which these indexes of the table can serve some of the conditions."""
    if indexes and read.conditions and estimator.settings.enable_indexscan:
        available = comparisons(read.scan, read.conditions)
        for index in indexes:
            yield from paths_through(index, read, available, estimator)
        for finder in PATH_FINDERS:
            yield from finder(read, indexes, estimator)


@singledispatch
def paths_through(index: Index, read: TableRead, available: list[Comparison], estimator: Estimator) -> Paths:
    """Extension point: yield the ways in which an index can serve the comparisons. This case is for a B+tree."""
    columns = [read.scan.columns[key.position] for key in index.keys]
    if used := usable_comparisons(index, columns, available, estimator.collator):
        yield path_for(index, used)


def usable_comparisons(
    index: Index, columns: Sequence[Expression], available: Sequence[Comparison], collator: Collator
) -> list[Comparison]:
    """Choose the comparisons that make a key range. `columns` are what the index has in its keys."""
    used: list[Comparison] = []
    for key, column in zip(index.keys, columns, strict=True):
        found = comparisons_on(key, column, available, collator)
        if "=" in found:
            used.append(found["="])
        elif "in" in found and all(each.operator == "=" for each in used):  # two lists would multiply the ranges
            used.append(found["in"])
        else:
            used += filter(None, [found.get(">") or found.get(">="), found.get("<") or found.get("<=")])
            break
    return used


def path_for(index: Index, used: Sequence[Comparison]) -> IndexPath:
    """Make a range for each value of an IN list, or else just one range."""
    operators = tuple(["=" if each.operator == "in" else each.operator for each in used])
    choices = product(*[each.values for each in used])
    conditions = [each.condition for each in used]
    ranges = [KeyRange(BOOLEAN, index, operators, arguments=values) for values in choices]
    return IndexPath(ranges, conditions, served=conditions)


def comparisons_on(
    key: IndexKey, column: Expression, available: Sequence[Comparison], collator: Collator
) -> dict[str, Comparison]:
    """Return the comparisons that one column of an index could serve, by their operators."""
    return {item.operator: item for item in available if item.column == column and _collation_fits(item, key, collator)}


def _collation_fits(comparison: Comparison, key: IndexKey, collator: Collator) -> bool:
    """The index and the comparison must agree on which strings are equal. For a range, they must agree on order too."""
    if comparison.column.type.category is not Category.STRING:
        return True
    if comparison.operator in ("=", "in"):
        return collator.equality(comparison.condition.arguments).equality == key.collation.equality
    return key.has_order_of(collator.collation(comparison.condition.arguments))


def comparisons(scan: Scan, conditions: Sequence[Expression], keys: Sequence[Expression] = ()) -> list[Comparison]:
    """Find the conditions that compare a column, or one of `keys`, with values that are known before the scan."""
    found = []
    for condition in conditions:
        if is_volatile(condition):
            continue
        for side, operator, values in _readings(condition, scan):
            column, values = _narrowed(bare(side), values)
            is_known = all(avoids(value, scan.columns) for value in values)
            if is_known and column in (keys or scan.columns):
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
