"""Batch coalescing: put small batches together before a join or an aggregate reads them.

A scan gives a batch for each page. If a filter keeps one row in a hundred, each batch shrinks but their number stays
the same. A join takes about a hundred steps of Python for each batch however small it is, so those steps then take
most of its time. The operator here passes on several small batches as one:

    Hash Join                                4 batches
      ->  Coalesce Batches
            ->  Filter                          37 batches of 100 rows
                  ->  Seq Scan on lineitem      37 batches of 16,384 rows

The feature uses `add_setting` and `PHYSICAL_RULES`.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve, field, frozen

from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.batches.aggregate import HashAggregate
from minidb.kernel.executor.batches.joins import Join
from minidb.kernel.executor.batches.operators import Filter, Project
from minidb.kernel.executor.batches.scans import SeqScan
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import PHYSICAL_RULES, Planner
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.types.base import Column, concatenate
from minidb.kernel.types.batch import BATCH_ROWS, Batch

SMALL_ROWS = BATCH_ROWS // 4
"""A larger batch is passed on as it is, because copying its columns would cost more than it saves."""
MOST_PARTS = 16
"""So many batches may wait at one time."""
LARGE_TABLE_ROWS = 8 * BATCH_ROWS
"""A smaller table gives too few batches for their number to matter."""


@frozen(eq=False)
class Stacked(Batch):
    """Several batches, one after another. A column is copied together only when it is read."""

    parts: Sequence[Batch]
    length: int
    _read: dict[int, Column] = field(factory=dict, init=False)

    def __len__(self) -> int:
        return self.length

    @property
    def width(self) -> int:
        return self.parts[0].width

    def column(self, index: int) -> Column:
        if index not in self._read:
            self._read[index] = concatenate([part.column(index) for part in self.parts])
        return self._read[index]


@frozen(eq=False)
class CoalesceBatches(Operator):
    child: Operator

    def batches(self, context: Context) -> Iterator[Batch]:
        """The first batch goes on alone, and the groups then grow. So a LIMIT above can still stop early."""
        if self.reuses_memory:  # a batch in a worker's ring expires when the next is requested, so it cannot wait
            yield from self.child.batches(context)
            return
        waiting: list[Batch] = []
        rows, enough_parts = 0, 1
        for batch in self.child.batches(context):
            is_small = len(batch) <= SMALL_ROWS
            if is_small:
                waiting.append(batch)
                rows += len(batch)
            if waiting and (not is_small or len(waiting) >= enough_parts or rows > BATCH_ROWS - SMALL_ROWS):
                yield _as_one(waiting, rows)
                waiting, rows, enough_parts = [], 0, min(4 * enough_parts, MOST_PARTS)
            if not is_small:
                yield batch
        if waiting:
            yield _as_one(waiting, rows)

    def explain(self) -> list[str]:
        return ["Coalesce Batches"]


def _as_one(parts: list[Batch], rows: int) -> Batch:
    return Stacked(parts, rows) if len(parts) > 1 else parts[0]


def add_coalescing(operator: Operator, planner: Planner) -> Operator:
    """Most plans scan no large table, and those are not searched."""
    if planner.estimator.settings["enable_batch_coalescing"] and any(map(_is_large, planner.relations.scanned)):
        return _with_coalescing(operator)
    return operator


def _with_coalescing(operator: Operator) -> Operator:
    """An aggregate of a filtered scan is left alone, because it may run in parallel workers."""
    operator = operator.map_children(_with_coalescing)
    match operator:
        case Join(left=left) if _may_give_many_small_batches(left, after=(Filter, Join)):
            return evolve(operator, left=_coalesced(left))
        case HashAggregate(child=child) if _may_give_many_small_batches(child, after=(Join,)):
            return evolve(operator, child=_coalesced(child))
    return operator


def _coalesced(child: Operator) -> Operator:
    return CoalesceBatches(child, estimate=child.estimate and child.estimate._replace(cost=0))


def _may_give_many_small_batches(operator: Operator, after: tuple[type[Operator], ...]) -> bool:
    """Whether the rows stream from the scan of a large table, through an operator of a kind that may drop most.

    A scan whose rows will be locked does not count, because it should not read further ahead than it must.
    """
    drops_rows = False
    while isinstance(operator, Filter | Project | Join | CoalesceBatches):
        drops_rows = drops_rows or isinstance(operator, after)
        operator = operator.left if isinstance(operator, Join) else operator.child
    return drops_rows and isinstance(operator, SeqScan) and not operator.row_mark and _is_large(operator.table)


def _is_large(table: Table) -> bool:
    return table.heap.version_count >= LARGE_TABLE_ROWS


PHYSICAL_RULES[logical.Join] = add_coalescing
add_setting("enable_batch_coalescing", True, SWITCH, "Small batches are put together before a join reads them.")
