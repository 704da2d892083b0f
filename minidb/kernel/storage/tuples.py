"""Tuples: rows as fixed-width records, the form that heap pages and tuple queues have in common.

A `Layout` gives each column a slot just wide enough for the values at hand, and a null flag only if there are
NULLs. Values with no packed form lie elsewhere in shared memory, and their slot holds a reference.

This is also the one place where stored text becomes the engine's UTF-8. A slot names an encoding only if some value
in it is not ASCII, so ASCII text is read where it lies, whatever its column's character set.
"""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.guard import paced, require
from minidb.kernel.storage.memory import Block, SharedMemory
from minidb.kernel.types.base import MAX_PACKED_BYTES, SqlType, bytes_array
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.column import Array, Column, Rows, object_array
from minidb.kernel.types.encodings import UTF8, Encoding

REFERENCE = np.dtype([("address", np.int64), ("size", np.int64)])
_TEXT_WIDTHS = (1, 4, 8, 16, 24, 32, 40, 48, 56, 64, 96, 128, 192, MAX_PACKED_BYTES)


class Slot(NamedTuple):
    """How a tuple holds one column."""

    type: SqlType
    form: np.dtype[Any] | None
    """None if every row is NULL, which leaves only the flag."""
    scale: int
    has_flag: bool
    is_only_flag: bool = False
    """It says no more than `form` does, but slots are compared, and to NumPy float64 equals None."""
    encoding: Encoding | None = None

    @classmethod
    def of(cls, column: Column) -> Slot:
        """The narrowest slot for these values."""
        has_nulls = column.nulls is not None and bool(column.nulls.any())
        if column.is_all_null:
            return cls(column.type, None, 0, True, is_only_flag=True)
        if not column.is_packed:
            return cls(column.type, REFERENCE, 0, has_nulls)
        if column.values.dtype.kind == "S":
            longest = np.strings.str_len(column.values[:1] if column.is_constant else column.values).max()
            width = next((width for width in _TEXT_WIDTHS if width >= longest), None)
            return cls(column.type, np.dtype(f"S{width}") if width else REFERENCE, 0, has_nulls)
        return cls(column.type, column.type.dtype, column.scale, has_nulls)

    @property
    def is_reference(self) -> bool:
        return self.form is not None and self.form.kind == "V" and self.form == REFERENCE

    def widened(self, other: Slot) -> Slot:
        """The narrowest slot that holds whatever either does."""
        if self.form is None or other.form is None:
            wider = other if self.form is None else self
        elif self.is_reference or other.is_reference or self.scale != other.scale:
            wider = Slot(self.type, REFERENCE, 0, False)
        else:
            wider = other if other.form.itemsize > self.form.itemsize else self
        return wider._replace(has_flag=self.has_flag or other.has_flag, encoding=self.encoding or other.encoding)


@frozen(eq=False)
class EncodedBatch(Columns):
    """Rows on their way into a heap, with their text in the encodings of its columns."""

    encodings: Sequence[Encoding | None] = ()
    """None for a column whose bytes are the same as ever."""

    @classmethod
    def of(cls, rows: Batch, encodings: Sequence[Encoding]) -> EncodedBatch:
        columns, used = zip(*map(_encoded, rows.columns, encodings), strict=True)
        return cls(columns, len(rows), encodings=used)


def _encoded(column: Column, encoding: Encoding) -> tuple[Column, Encoding | None]:
    if encoding == UTF8:
        return column, None
    texts = column.values if column.nulls is None else np.where(column.nulls, b"", column.values)  # junk need not fit
    if (stored := encoding.all_from_utf8(texts)) is texts:
        return column, None
    if stored.dtype.hasobject:  # it may be short enough to pack now
        stored = bytes_array(stored.tolist())
    return Column(column.type, stored, column.nulls), encoding


@frozen(slots=False)
class Layout:
    slots: tuple[Slot, ...]

    @classmethod
    def of(cls, batch: Batch) -> Layout:
        slots = [Slot.of(column) for column in batch.columns]
        if isinstance(batch, EncodedBatch):
            slots = [slot._replace(encoding=encoding) for slot, encoding in zip(slots, batch.encodings, strict=True)]
        return _shared_layout(tuple(slots))

    def __reduce__(self) -> tuple[Any, ...]:
        """Every message about a page or a ring's slot names a layout, so each is pickled and unpickled just once."""
        return _unpickled_layout, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self.slots)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        values = [(f"value{index}", slot.form) for index, slot in enumerate(self.slots) if slot.form is not None]
        values.sort(key=lambda value: -value[1].alignment)  # in this order, alignment needs no gaps between them
        flags = [(f"null{index}", np.dtype(bool)) for index, slot in enumerate(self.slots) if slot.has_flag]
        return np.dtype([*values, *flags] or [("nothing", np.dtype(bool))], align=True)

    @cached_property
    def has_references(self) -> bool:
        return any(slot.is_reference for slot in self.slots)

    def widened(self, other: Layout) -> Layout:
        return self if other is self else _shared_layout(tuple(map(Slot.widened, self.slots, other.slots)))

    def referenced_bytes(self, records: Array) -> int:
        fields = [records[f"value{index}"] for index, slot in enumerate(self.slots) if slot.is_reference]
        return sum(int(references["size"].sum()) for references in fields)

    def write(self, batch: Batch, records: Array, memory: SharedMemory) -> list[Block]:
        """Fill `records` with the batch's rows. The caller must keep the blocks that their references point into."""
        blocks = []
        for index, (slot, column) in enumerate(zip(self.slots, batch.columns, strict=True)):
            if slot.has_flag:
                records[f"null{index}"] = column.null_mask()
            if slot.is_reference:
                blocks.append(_write_references(column, records[f"value{index}"], memory))
            elif slot.form is not None:
                records[f"value{index}"] = np.zeros((), slot.form) if column.is_all_null else column.values
        return blocks


_shared_layout = lru_cache(maxsize=1024)(Layout)


@lru_cache(maxsize=1024)
def _unpickled_layout(data: bytes) -> Layout:
    return Layout(pickle.loads(data))


def _write_references(column: Column, references: Array, memory: SharedMemory) -> Block:
    items = [column.type.dump_object(item) for item in column.type.unpack(column).values.tolist()]
    sizes = np.array([len(item) for item in items])
    block = memory.allocate(int(sizes.sum()))
    require(len(block.data))
    block.data[:] = np.frombuffer(b"".join(items), np.uint8)
    references["address"] = block.address + np.cumsum(sizes) - sizes
    references["size"] = sizes
    return block


@frozen(eq=False)
class TupleBatch(Batch):
    """Tuples read where they lie, in a page or in a ring. A column is a view that steps from record to record."""

    layout: Layout
    records: Array
    memory: SharedMemory
    rows: Array | None = None
    """The positions of the records that belong to the batch, or None for all of them."""

    def __len__(self) -> int:
        return len(self.records if self.rows is None else self.rows)

    @property
    def width(self) -> int:
        return len(self.layout.slots)

    @property
    def positions(self) -> Array:
        """Where its rows are among the records."""
        return np.arange(len(self.records)) if self.rows is None else self.rows

    def __getitem__(self, rows: Rows) -> TupleBatch:
        if self.rows is not None:
            return TupleBatch(self.layout, self.records, self.memory, self.rows[rows])
        if isinstance(rows, slice):
            return TupleBatch(self.layout, self.records[rows], self.memory)
        return TupleBatch(self.layout, self.records, self.memory, rows)

    def column(self, index: int) -> Column:
        slot = self.layout.slots[index]
        if slot.form is None:
            return slot.type.column([None]).repeat(len(self))
        values = self._field(f"value{index}")
        if slot.is_reference:
            require(int(values["size"].sum()))
            places = paced(values.tolist(), 256)
            values = object_array([slot.type.load_object(self.memory.read(*place)) for place in places])
        if slot.encoding:
            values = slot.encoding.all_to_utf8(values)
        return Column(slot.type, values, self._field(f"null{index}") if slot.has_flag else None, slot.scale)

    def copy_into(self, destination: Array) -> None:
        """Move the tuples, whole and in one step, into an array of bytes."""
        opaque = f"V{self.records.itemsize}"  # so that NumPy moves records, not field after field
        if self.rows is None:
            destination.view(opaque)[:] = self.records.view(opaque)
        else:
            # In any other mode, `take` fills a buffer of its own first, which is the very copy to avoid.
            self.records.view(opaque).take(self.rows, out=destination.view(opaque), mode="clip")

    def _field(self, name: str) -> Array:
        return self.records[name] if self.rows is None else self.records[name][self.rows]
