"""Compaction: after a VACUUM, the pages and indexes that are mostly waste are copied into smaller ones.

The kernel's VACUUM frees a page only when it is empty, so one surviving row keeps a whole page. With this feature, a
vacuumed table takes less than three times the size of its data. It uses `AFTER_VACUUM`, and a subclass of `Page`.

Removing dead versions only leaves holes. A page can still take far more memory than its data, in three ways:

- Few of its positions hold a version.
- Its out-of-line store is full of the values of removed versions.
- Its tuples are padded to the width of a long value that has been removed, or that few rows have.

One remedy covers all three: copy the remaining versions into a new page that is just large enough. They keep their
tuple ids, so indexes and row locks need no change. A scan that is reading the old page continues to read it, and the
old page is freed when the last such scan ends.

Afterwards a page takes less than three times its *live bytes*, which are its headers and values without padding.

>>> from minidb.kernel.storage.memory import SharedMemory
>>> from minidb.kernel.types.batch import Columns
>>> from minidb.kernel.types.text import TEXT
>>> rows = Columns([TEXT.column(["A", "B"])], 2)
>>> page = Page.allocate(SharedMemory(), Layout.of(rows), capacity=1000)
>>> _ = page.add(rows, xmin=1)
>>> page.allocated, live_bytes(page), compacted(page).allocated
(26624, 50, 64)
"""

from __future__ import annotations

import numpy as np

from minidb.kernel.catalog.index import Index
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.memory_tracker import untracked
from minidb.kernel.storage.btree import OBJECT_OVERHEAD_BYTES, BTree, Leaf, leaves
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.out_of_line import REFERENCE
from minidb.kernel.storage.page import SLOT, SLOT_MASK, Page, rows_per_page, version_bytes
from minidb.kernel.storage.tuples import Layout, TupleBatch, serialized, text_form
from minidb.kernel.storage.vacuum import AFTER_VACUUM, let_writers_in
from minidb.kernel.transactions.snapshots import NEVER
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, Column
from minidb.kernel.types.batch import BATCH_ROWS, Batch

# Choosing the pages to compact, and replacing them while readers and writers go on.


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
                assert isinstance(index, Index)
                for _, tree in index.trees:
                    compact_tree(tree)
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


# Compacting one page


WORTH_COMPACTING = 2
"""A page is compacted if it takes more than this many times its live bytes."""
PADDING_LIMIT = 2.4
"""Text is moved out of line if the page would otherwise still take this many times its live bytes."""
REFILLED_PAGE_BYTES = 2**16
"""A compacted page up to this size is enlarged again when a new page is needed, so tiny pages do not accumulate."""


class CopiedPage(Page):
    """A page that has taken the place of another."""

    is_compacted = False

    @classmethod
    def of(cls, page: Page, layout: Layout, capacity: int, use_reserve: bool = False) -> CopiedPage:
        """Return a copy with another layout and capacity, in which every version keeps its header and tuple id.

        `page` is not changed, so a scan that is reading it can continue.
        """
        copy = cls.allocate(page.memory, layout, capacity, page.number, use_reserve)
        old_positions = page.stored_positions()
        if not len(old_positions):
            return copy
        taken_slots = page.ids_at(old_positions) & SLOT_MASK
        copy._choose_slots(taken_slots, use_reserve)
        new_positions = copy.positions_of(taken_slots)

        rows = _stored_rows(page).copy()
        out_of_line_bytes = _out_of_line_bytes(rows, layout)
        if out_of_line_bytes:
            copy.out_of_line.add_chunk(out_of_line_bytes, use_reserve)
        copy._write(rows, new_positions, page.xmin[old_positions])
        copy.headers[:, new_positions] = page.headers[:, old_positions]

        copy.used = int(new_positions[-1]) + 1
        copy.holes = np.flatnonzero(copy.xmin[: copy.used] == NEVER).astype(SLOT)
        copy.xmax[copy.holes] = NEVER
        copy.dead_count = page.dead_count
        # A hole has an xmin of NEVER, so the maximum is NEVER if there is one.
        copy.all_visible_after = NEVER if copy.dead_count else int(copy.xmin[: copy.used].max())
        return copy

    def reopened(self, layout: Layout, room: int) -> Page | None:
        is_small = self.size <= REFILLED_PAGE_BYTES and self.used < rows_per_page(layout.dtype.itemsize)
        if not (self.is_compacted and is_small):
            return None
        layout = self.layout.widened(layout)
        room = min(room, rows_per_page(layout.dtype.itemsize))
        return CopiedPage.of(self, layout, min(self.used + room, BATCH_ROWS))

    def _choose_slots(self, taken: Array, use_reserve: bool) -> None:
        """Give a new page the slots in `taken`, and the lowest free slots for the rest of its capacity."""
        if taken[-1] < self.capacity:
            return  # every slot can equal its position
        free = np.setdiff1d(np.arange(self.capacity), taken, assume_unique=True)
        chunk = self.memory.allocate(self.capacity * SLOT.itemsize, use_reserve)
        self._chunk_bytes += chunk.allocated
        self.slots = chunk.data.view(SLOT)
        self.slots[:] = np.sort(np.concatenate([taken, free[: self.capacity - len(taken)]]))


def _stored_rows(page: Page) -> Batch:
    """Return every stored version, with its text left in the encoding in which it is stored."""
    layout = Layout.shared(attribute._replace(encoding=None) for attribute in page.layout.attributes)
    return TupleBatch(layout, page.records, page.memory, page.stored_positions())


def has_dead_values(page: Page) -> bool:
    """Whether a quarter of the page is out-of-line values of removed versions. Unlike holes, they are never reused."""
    dead_bytes = page.out_of_line.written - page.live_out_of_line_bytes
    return dead_bytes > page.allocated / 4


def is_mostly_waste(page: Page) -> bool:
    """This reads all the text in the page, so it is much slower than `has_dead_values`."""
    return page.allocated > WORTH_COMPACTING * live_bytes(page)


def live_bytes(page: Page) -> int:
    """The size of the page's versions without holes and padding."""
    count = len(page.stored_positions())
    padding = sum(_padding(page).values())
    return count * version_bytes(page.layout) - padding + page.live_out_of_line_bytes


def compacted(page: Page) -> Page:
    """Return a copy of the page with no free positions and the narrowest layout."""
    count = len(page.stored_positions())
    if not count:
        return page.placeholder()
    copy = CopiedPage.of(page, _narrowest_layout(page), count, use_reserve=True)
    copy.is_compacted = True
    return copy


def _narrowest_layout(page: Page) -> Layout:
    count = len(page.stored_positions())
    attributes = list(page.layout.attributes)
    text_bytes = {}
    for column, lengths in _text_lengths(page).items():
        attributes[column] = attributes[column]._replace(form=text_form(int(lengths.max())))
        text_bytes[column] = int(lengths.sum())

    def saving(column: int) -> int:
        """The bytes saved by storing a text column out of line."""
        return count * (attributes[column].width - REFERENCE.itemsize) - text_bytes[column]

    # Out-of-line values are slow to read, so move as few columns as possible, starting with the most padded.
    size = count * version_bytes(Layout.shared(attributes)) + page.live_out_of_line_bytes
    limit = PADDING_LIMIT * live_bytes(page)
    for column in sorted(text_bytes, key=saving, reverse=True):
        if size > limit and saving(column) > 0:
            size -= saving(column)
            attributes[column] = attributes[column]._replace(form=REFERENCE)
    return Layout.shared(attributes)


def _padding(page: Page) -> dict[int, int]:
    """The unused bytes in each column of inline text."""
    padding = {}
    for column, lengths in _text_lengths(page).items():
        padding[column] = len(lengths) * page.layout.attributes[column].width - int(lengths.sum())
    return padding


def _text_lengths(page: Page) -> dict[int, Array]:
    """For each column of inline text, the length of its value in each stored version."""
    rows = _stored_rows(page)
    forms = [attribute.form for attribute in page.layout.attributes]
    columns = [column for column, form in enumerate(forms) if form is not None and form.kind == "S"]
    return {column: _lengths(rows.column(column)) for column in columns}


def _out_of_line_bytes(rows: Batch, layout: Layout) -> int:
    """The size of the values that this layout would store out of line."""
    columns = [rows.column(index) for index, attribute in enumerate(layout.attributes) if attribute.is_reference]
    return sum(len(value) for column in columns for value in serialized(column))


def _lengths(texts: Column) -> Array:
    return np.where(texts.null_mask(), 0, np.strings.str_len(texts.values))


# Compacting a B+tree. VACUUM drops a leaf only when it is empty, so it can leave many tiny ones.


TINY_LEAF_ENTRIES = 64


def compact_tree(tree: BTree) -> None:
    """Merge each tiny leaf with the next, and remove the padding that long keys have left behind."""
    parts: list[Leaf] = []
    fewest_entries = (tree.leaf_entries + 1) // 2 or TINY_LEAF_ENTRIES
    for leaf in leaves(tree.root):
        keys, ids = leaf
        if parts and len(parts[-1].ids) < fewest_entries:
            previous = parts.pop()
            keys = np.concatenate([previous.keys, keys])
            ids = np.concatenate([previous.ids, ids])
        keys = _narrowed(keys)
        parts.append(leaf if keys is leaf.keys else Leaf(keys, ids))
    tree.rebuild(parts)


def _narrowed(keys: Array) -> Array:
    """Return the keys in their smallest form. An array pads every string to the length of the longest.

    >>> _narrowed(np.array([b"a", b"bc"], "S100")).dtype, _narrowed(np.array([b"a"] * 9 + [b"z" * 100])).dtype
    (dtype('S2'), dtype('O'))
    """
    if keys.dtype.kind == "i":
        return keys
    lengths = np.array([len(key) for key in keys.tolist()]) if keys.dtype.hasobject else np.strings.str_len(keys)
    longest = max(lengths.max(), 1)
    if longest > min(OBJECT_OVERHEAD_BYTES + 2 * lengths.mean(), MAX_PACKED_BYTES):
        return keys.astype(object, copy=False)
    return keys.astype(f"S{longest}", copy=False)
