"""What ANALYZE learns of a table: a random sample of its rows, and from that, how many values each column has.

There are no histograms. Conditions run over whole batches so quickly that the planner simply tries them on the sample,
which works for any condition and sees how columns depend on each other.
"""

import random

import numpy as np
from attrs import Factory, frozen

from minidb.kernel.executor.grouping import group_rows
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.column import Array, Column

SAMPLE_ROWS = 4096
STALE_FRACTION = 0.1


@frozen
class Statistics:
    sample: Array
    """Row ids. They are fetched anew by each statement, so the statistics hold no data that it may not see."""
    change_count: int
    distinct: dict[int, float] = Factory(dict)
    """By the column's position, filled in when first needed."""


def analyze(heap: Heap) -> Statistics:
    page_table = heap.page_table
    ends = np.cumsum([0, *(page.used for page in page_table.pages)])
    total = int(ends[-1])
    chosen = np.arange(total) if total <= SAMPLE_ROWS else np.sort(random.Random(0).sample(range(total), SAMPLE_ROWS))
    pages = ends.searchsorted(chosen, "right") - 1
    heap.statistics = statistics = Statistics(page_table.ids_at(pages, chosen - ends[pages]), heap.change_count)
    return statistics


def statistics_of(heap: Heap) -> Statistics:
    """Like PostgreSQL's autovacuum, this runs ANALYZE when a tenth of the table has changed."""
    known = heap.statistics
    if isinstance(known, Statistics) and heap.change_count - known.change_count <= STALE_FRACTION * heap.version_count:
        return known
    return analyze(heap)


def distinct_values(sample: Column, rows: float) -> float:
    """Haas and Stokes's estimate: the more values the sample has just once, the more it must have missed.

    >>> from minidb.kernel.types.integers import INTEGER
    >>> distinct_values(INTEGER.column([1, 1, 2, 2]), rows=1000), distinct_values(INTEGER.column([1, 2, 3, 4]), 1000)
    (2.0, 1000.0)
    """
    groups, _ = group_rows([sample], size := len(sample))
    once = int((groups.sizes() == 1).sum())
    return size * groups.count / (size - once + once * size / max(rows, size))
