"""Scans are the leaves of a plan. They read the versions of rows that the statement's snapshot can see.

A sequential scan makes one batch of each page. It tests the visibility of all the page's versions at once, and the
batch then points into the page, so no tuple is copied.

An index scan has two steps. The index gives the tuple ids of the versions whose keys match. It does not know which of
them are visible, so the scan then fetches them from the heap:

    id = 7   ->   index   ->   tuple ids (0,3) and (2,1)   ->   heap   ->   only (2,1) is visible

The index scan is given a set of key ranges. `id IN (3, 7)` is two ranges of one index, and `id = 7 OR v > 9` is a range
in each of two indexes. Ranges may overlap, so the scan takes the union of the tuple ids that they hold.

A scan with a *row mark* feeds LockRows. It adds the system columns to each row, so that LockRows knows what to lock.
If another transaction has updated a row meanwhile, LockRows runs the scan again on just the new version: a *recheck*.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from math import inf

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.batches.operators import single_value
from minidb.kernel.executor.operator import Context, Operator, RowMark, TableParameter
from minidb.kernel.executor.system_columns import with_system_columns
from minidb.kernel.expressions.calls import Lifted
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.storage.btree import TooManyError
from minidb.kernel.types.base import Array, Column, concatenate
from minidb.kernel.types.batch import BATCH_ROWS, ONE_ROW, Batch

MOST_FOUND_AT_ONCE = 2**20
"""How many tuple ids an index join may take from an index in one call."""


@frozen(eq=False)
class SeqScan(Operator):
    table: Table
    title: str
    """The table's name, and its alias if it has one."""
    row_mark: RowMark | None = None

    def batches(self, context: Context) -> Iterator[Batch]:
        heap = self.table.heap
        if self.row_mark and self.row_mark in context.recheck:
            ids = context.recheck[self.row_mark]
            yield with_system_columns(heap.page_table.rows(ids), heap, ids, context)
            return
        for page in heap.pages:
            check_interrupts()
            rows = page.read(context.snapshot)
            if len(rows):
                yield with_system_columns(rows, heap, page.ids_at(rows.positions), context) if self.row_mark else rows

    def explain(self) -> list[str]:
        return [f"Seq Scan on {self.title}"]


@frozen(eq=False)
class ParallelSeqScan(Operator):
    """The same scan in several processes. Each reads only the pages that the Gather above gives it."""

    title: str
    table_name: str

    def batches(self, context: Context) -> Iterator[Batch]:
        assert context.pages is not None
        for page in context.pages:
            check_interrupts()
            rows = page.read(context.snapshot)
            if len(rows):
                yield rows

    def explain(self) -> list[str]:
        return [f"Parallel Seq Scan on {self.title}"]


@frozen(slots=False)
class KeyRange(Lifted):
    """A condition that an index answers. There is an argument for each operator, as catalog/index.py explains.

    The arguments are expressions. They may read a parameter, or in a join the outer row.
    """

    index: Index
    operators: tuple[str, ...]

    @property
    def is_unique_key(self) -> bool:
        """Whether it has a value for every column of a unique index, and so finds at most one row."""
        return self.index.unique and self.index.is_immediate and self.operators.count("=") == len(self.index.keys)

    def describe(self, column_names: list[str]) -> str:
        parts, names = [], self.index.key_names(column_names)
        for position, (operator, value) in enumerate(zip_longest(self.operators, self.arguments, fillvalue="")):
            name = names[min(position, self.operators.count("="))]
            parts.append(f"{name} {operator} {value}".rstrip())
        return " AND ".join(f"({part})" for part in parts)


@frozen(eq=False)
class IndexScan(Operator):
    """Read the rows that are in any of some key ranges."""

    table: Table
    title: str
    ranges: tuple[KeyRange, ...]
    row_mark: RowMark | None
    column_names: list[str]
    """The names that EXPLAIN shows for the table's columns."""

    def batches(self, context: Context) -> Iterator[Batch]:
        for found in self.search(context):
            for _, rows in fetch_visible(self.table, found, self.row_mark, context):
                yield rows

    def search(self, context: Context) -> Iterator[Array]:
        """Yield the tuple ids that the indexes find. One range of a B+tree is read only as far as it is needed."""
        first, *others = self.ranges
        if others or first.index.kind != "btree":
            for _, found in search_ranges(self.ranges, ONE_ROW, context):
                yield found
        else:
            yield from first.index.scan(first.operators, [single_value(value, context) for value in first.arguments])

    def explain(self) -> list[str]:
        return explain_ranges(self.ranges, self.column_names, self.title)


def search_ranges(ranges: Sequence[KeyRange], outer: Batch, context: Context) -> Iterator[tuple[Array, Array]]:
    """Search the ranges for each outer row. Yield the positions of outer rows, and the tuple id that each has found."""
    with suppress(TooManyError):
        yield _union(ranges, outer, context)
        return
    half = len(outer) // 2  # the rows have found too much, so search for each half of them by itself
    for start, rows in (0, outer[:half]), (half, outer[half:]):
        for positions, found in search_ranges(ranges, rows, context):
            yield start + positions, found


def _union(ranges: Sequence[KeyRange], outer: Batch, context: Context) -> tuple[Array, Array]:
    """Ranges that differ only in their values, as those of an IN list do, go to their index in one call."""
    most = MOST_FOUND_AT_ONCE if len(outer) > 1 else inf
    if len(ranges) * len(outer) > most:
        raise TooManyError
    alike: dict[tuple[Index, tuple[str, ...]], list[list[Column]]] = {}
    for each in interruptible(ranges):
        values = [value.evaluate(outer, context) for value in each.arguments]
        alike.setdefault((each.index, each.operators), []).append(values)

    pairs = []
    for (index, operators), group in alike.items():
        columns = [concatenate(parts) for parts in zip(*group, strict=True)]
        probes, found = index.lookup(columns, operators, most / len(alike))
        if len(ranges) == 1:
            return probes, found
        pairs.append(found * len(outer) + probes % len(outer))  # one number stands for both, so `unique` drops repeats
    numbers = np.concatenate(pairs)
    _, firsts = np.unique(numbers, return_index=True)
    found, positions = np.divmod(numbers[np.sort(firsts)], len(outer))  # an IN list stays in key order
    return positions, found


def explain_ranges(ranges: Sequence[KeyRange], column_names: list[str], title: str) -> list[str]:
    names = dict.fromkeys(each.index.name for each in ranges)
    condition = " OR ".join(each.describe(column_names) for each in ranges)
    return [f"Index Scan using {' and '.join(names)} on {title}", f"Index Cond: {condition}"]


def fetch_visible(
    table: Table, found: Array, row_mark: RowMark | None, context: Context
) -> Iterator[tuple[Array, Batch]]:
    """Fetch the visible versions among the tuple ids in `found`. Yield their positions in `found`, and their rows."""
    for start in range(0, len(found), BATCH_ROWS):
        check_interrupts()
        ids = found[start : start + BATCH_ROWS]
        if row_mark and row_mark in context.recheck:
            visible = np.flatnonzero(np.isin(ids, context.recheck[row_mark]))
            rows = table.heap.page_table.rows(ids[visible])
        else:
            visible, rows = table.heap.fetch(ids, context.snapshot)
        if len(rows):
            yield start + visible, with_system_columns(rows, table.heap, ids[visible], context) if row_mark else rows


@frozen(eq=False)
class ParameterScan(Operator):
    """Read the rows that an operator above has put in a table parameter, such as those of a WITH query."""

    table_parameter: TableParameter

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in context.table_parameters[self.table_parameter]:
            yield from batch.split()

    def explain(self) -> list[str]:
        return [self.table_parameter.title]
