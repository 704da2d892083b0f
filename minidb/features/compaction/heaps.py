"""Choosing the pages to compact, and replacing them while readers and writers go on."""

from minidb.features.compaction.pages import compacted, has_dead_values, is_mostly_waste
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.memory_tracker import untracked
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.vacuum import AFTER_VACUUM, let_writers_in

ALLOWANCE_BYTES = 2**16
"""The pages of a heap up to this size are not compacted. A small, busy table would at once need the room again."""


def _after_vacuum(heap: Heap, is_automatic: bool) -> None:
    # A table from which nothing was ever removed stays as it was loaded, which is the fastest form to scan.
    if heap.removed_count:
        # Measuring the waste reads the whole table, so autovacuum does it only after many removals.
        newly_removed = heap.removed_count - heap.removed_at_last_compaction
        compact(heap, is_thorough=not is_automatic or newly_removed >= heap.version_count / 4)


AFTER_VACUUM.append(_after_vacuum)


def compact(heap: Heap, is_thorough: bool = True) -> None:
    """Compact the heap's wasteful pages. Unless `is_thorough`, look only for dead out-of-line values."""
    if heap.allocated > ALLOWANCE_BYTES:
        for number in range(len(heap.pages)):
            if _compact_page(heap, number, is_thorough):
                let_writers_in()
    if is_thorough:
        with untracked(), heap.latch:
            for index in list(heap.indexes):
                index.compact()
        heap.removed_at_last_compaction = heap.removed_count


def _compact_page(heap: Heap, number: int, is_thorough: bool) -> bool:
    """Return whether the page was replaced."""
    with heap.latch:
        if number >= len(heap.pages):
            return False
        page = heap.pages[number]
        if not (has_dead_values(page) or (is_thorough and is_mostly_waste(page))):
            return False
        try:
            with untracked():
                copy = compacted(page)
        except SqlError as error:
            if error.state != SqlState.OUT_OF_MEMORY:
                raise
            return False  # even the reserve is in use, so leave this page for a later VACUUM
        if copy.allocated >= page.allocated:
            return False
        heap.replace_pages([copy])
        return True
