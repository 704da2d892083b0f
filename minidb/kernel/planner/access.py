"""Access paths: whether to scan a table whole, or to go through one of its indexes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attrs import frozen

from minidb.kernel.binder.parameters import Placeholder
from minidb.kernel.catalog.index import Index, IndexKey
from minidb.kernel.executor.index_scan import Bound
from minidb.kernel.expressions.conditional import InConstants
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.kernel.planner import costs, logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import bare, is_volatile
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Plan, Scan, Variable, variables_in
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Category
from minidb.kernel.types.integers import IntegerType

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class TableRead(NamedTuple):
    """A scan, with the conditions just above it."""

    scan: Scan
    conditions: tuple[Expression, ...]


class Comparison(NamedTuple):
    """A condition read as `column operator value`, where the value does not depend on the column's table."""

    condition: Expression
    column: Variable
    operator: str
    values: tuple[Expression, ...]
    """One, unless the operator is `in`."""


@frozen
class IndexPath:
    index: Index
    equal: list[Comparison]
    last: list[Comparison]
    """On the next key: an IN list, or a limit on either side or both."""
    search: Comparison | None = None
    """In place of those, what an index of another kind is asked. Whatever it finds has to be tested again."""

    @property
    def conditions(self) -> list[Expression]:
        return [comparison.condition for comparison in [*self.equal, *self.last, self.search] if comparison]

    @property
    def is_key_lookup(self) -> bool:
        """Whether it gives a value for every column of a unique index, and so finds at most one row."""
        return self.index.unique and len(self.equal) == len(self.index.keys)

    def bound(self, *operators: str) -> Bound | None:
        return next(
            (Bound(item.values[0], "=" in item.operator) for item in self.last if item.operator in operators), None
        )


def table_read(plan: Plan) -> TableRead | None:
    """If `plan` does no more than filter one table and drop columns."""
    match plan:
        case Scan():
            return TableRead(plan, ())
        case logical.Filter(child=Scan() as scan):
            return TableRead(scan, plan.conditions)
        case logical.Project() if all(variable == value for variable, value in plan.columns):
            return table_read(plan.child)
    return None


def best_path(read: TableRead, estimator: Estimator, settings: Settings) -> tuple[float, IndexPath | None]:
    """The cost of the cheapest way, and its index if it uses one."""
    scan = read.scan
    best: tuple[float, IndexPath | None] = costs.seq_scan(scan.table.heap.version_count, settings), None
    may_pay = best[0] > costs.index_scan(1, 0)
    if scan.table.indexes and settings.enable_indexscan and (may_pay or settings.enable_row_executor):
        for path in index_paths(scan, comparisons(scan, read.conditions), estimator.collator):
            if path.is_key_lookup and settings.enable_row_executor:
                # The row executor pays nothing to start an index scan, so even the smallest table uses its key.
                return min(best[0], costs.index_scan(1, 1)), path
            if not may_pay:
                continue
            probes = len(path.last[0].values) if path.last else 1
            if (cost := costs.index_scan(probes, _fetched(scan, path, probes, estimator))) < best[0]:
                best = cost, path
    return best


def _fetched(scan: Scan, path: IndexPath, probes: int, estimator: Estimator) -> float:
    if path.is_key_lookup:
        return probes  # known without statistics, which matters for the shortest queries
    return estimator.rows(scan) * estimator.scan_selectivity(scan, path.conditions)


def index_paths(scan: Scan, available: Sequence[Comparison], collator: Collator) -> Iterator[IndexPath]:
    """An index serves equalities on its first keys, and then a list or a range on one more."""
    for index in scan.table.indexes:
        path = IndexPath(index, [], [])
        for key in index.keys:
            column = scan.columns[key.position]
            found = {item.operator: item for item in available if item.column == column and _suits(item, key, collator)}
            if index.kind != "btree":
                yield from _searches(index, found.values())
                break
            if "=" in found:
                path.equal.append(found["="])
                continue
            limits = [found.get(">") or found.get(">="), found.get("<") or found.get("<=")]
            path.last.extend([found["in"]] if "in" in found else filter(None, limits))
            break
        if path.equal or path.last:
            yield path


def _searches(index: Index, found: Iterable[Comparison]) -> Iterator[IndexPath]:
    """The paths through an index of an extension's kind, which has one key and says which operators it serves."""
    for item in found:
        if item.operator not in ("=", "in") and index.serves(item.operator):
            yield IndexPath(index, [], [], item)
        elif item.operator in ("=", "in") and index.serves("="):
            yield IndexPath(index, [item], []) if item.operator == "=" else IndexPath(index, [], [item])


def comparisons(scan: Scan, conditions: Sequence[Expression]) -> list[Comparison]:
    return [found for condition in conditions if not is_volatile(condition) for found in _readings(scan, condition)]


def _readings(scan: Scan, condition: Expression) -> Iterator[Comparison]:
    sides: list[tuple[Expression, str, tuple[Expression, ...]]] = []
    match condition:
        case InConstants(arguments=(searched,)):
            sides = [(searched, "in", condition.candidates)]
        case FunctionCall(arguments=(left, right)) if (name := condition.function.name) in _MIRRORED:
            if left.type.unmodified == right.type.unmodified:
                sides = [(left, name, (right,)), (right, _MIRRORED[name], (left,))]
        case FunctionCall(arguments=(left, right)) if any(index.kind != "btree" for index in scan.table.indexes):
            sides = [(left, condition.function.name, (right,))]
    for side, operator, values in sides:
        column, values = _narrowed(bare(side), values)
        if column in scan.columns and not any(variable in scan.columns for variable in variables_in(values)):
            assert isinstance(column, Variable)
            yield Comparison(condition, column, operator, values)


def _narrowed(side: Expression, values: tuple[Expression, ...]) -> tuple[Expression, tuple[Expression, ...]]:
    """`smallint_column = 7` casts the column to integer, which would hide it from its index. Cast the 7 instead."""
    if isinstance(side, Cast) and isinstance(side.type, IntegerType):
        narrow = side.arguments[0].type
        if isinstance(narrow, IntegerType) and narrow.high < side.type.high:
            if isinstance(values[0], Placeholder):
                return side.arguments[0], (values[0].read_as(narrow),)
            numbers = [value.value for value in values if isinstance(value, Constant) and value.value is not None]
            if len(numbers) == len(values) and narrow.low <= min(numbers) and max(numbers) <= narrow.high:
                return side.arguments[0], tuple(Constant(narrow, number) for number in numbers)
    return side, values


def _suits(comparison: Comparison, key: IndexKey, collator: Collator) -> bool:
    """The index must hold the same text equal as the comparison does, and for a range, have the same order too."""
    if comparison.column.type.category is not Category.STRING:
        return True
    if comparison.operator in ("=", "in"):
        return collator.equality(comparison.condition.arguments).equality == key.collation.equality
    meant = collator.collation(comparison.condition.arguments)
    return len({(each.locale, each.equality, each.own_key) for each in (meant, key.collation)}) == 1
