"""Tuples: rows stored as fixed-width records. Heap pages and tuple queues both hold rows in this form.

A `Layout` describes the tuples of one page. It has an attribute format for each column, which is just wide enough for
the values in that page, and has a null flag only if one of them is NULL. A value that has no fixed-width form, such
as long text, is stored out of line, and the tuple holds a reference to it.

>>> from minidb.kernel.types.integers import INTEGER
>>> from minidb.kernel.types.text import TEXT
>>> layout = Layout.of(Columns([INTEGER.column([1, 2]), TEXT.column(["Ada", None])], 2))
>>> [(name, layout.dtype[name].itemsize) for name in layout.dtype.names]
[('value0', 4), ('value1', 4), ('null1', 1)]

Text is stored in its column's character set, and this module is the only place that converts it to the UTF-8 that the
rest of the engine uses. An attribute format names an encoding only if one of its values is not ASCII. So ASCII text
is read without conversion, whatever its character set.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from attrs import Factory, frozen

from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import check_room
from minidb.kernel.records import Record
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.out_of_line import REFERENCE, OutOfLineStore
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, Column, Rows, SqlType, bytes_array, object_array
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.kernel.types.steps import taken

CACHE_LINE_BYTES = 64
_TEXT_WIDTHS = (1, 4, 8, 16, 24, 32, 40, 48, 56, 64, 96, 128, 192, MAX_PACKED_BYTES)


class AttributeFormat(NamedTuple):
    """How a tuple holds one column."""

    type: SqlType
    form: np.dtype[Any] | None
    """The NumPy type of the stored value. It is None if every row is NULL, and then only the null flag is stored."""
    scale: int
    has_flag: bool
    is_only_flag: bool = False
    """True if `form` is None. Comparing two formats needs this, because NumPy says that float64 equals None."""
    encoding: Encoding | None = None

    @classmethod
    def of(cls, column: Column) -> AttributeFormat:
        """Return the narrowest format for these values."""
        has_nulls = column.nulls is not None and bool(column.nulls.any())
        if column.is_all_null:
            return cls(column.type, None, 0, True, is_only_flag=True)
        if not column.is_packed:
            return cls(column.type, REFERENCE, 0, has_nulls)
        if column.values.dtype.kind == "S":
            longest = np.strings.str_len(column.values[:1] if column.is_constant else column.values).max()
            return cls(column.type, text_form(longest), 0, has_nulls)
        return cls(column.type, column.type.dtype, column.scale, has_nulls)

    @property
    def is_reference(self) -> bool:
        return self.form is not None and self.form.kind == "V" and self.form == REFERENCE

    @property
    def width(self) -> int:
        return 0 if self.form is None else self.form.itemsize

    def widened(self, other: AttributeFormat) -> AttributeFormat:
        """Return the narrowest format that can hold the values of both formats."""
        if self.form is None or other.form is None:
            wider = other if self.form is None else self
        elif self.is_reference or other.is_reference or self.scale != other.scale:
            wider = AttributeFormat(self.type, REFERENCE, 0, False)
        else:
            wider = other if other.form.itemsize > self.form.itemsize else self
        return wider._replace(has_flag=self.has_flag or other.has_flag, encoding=self.encoding or other.encoding)


def text_form(longest: int) -> np.dtype[Any]:
    """Round a length up to one of a few widths, so that similar batches get the same layout."""
    for width in _TEXT_WIDTHS:
        if width >= longest:
            return np.dtype(f"S{width}")
    return REFERENCE


@frozen(eq=False)
class EncodedBatch(Columns):
    """Rows that are about to be stored, with their text converted to the encodings of the table's columns."""

    encodings: Sequence[Encoding | None] = ()
    """None for a column whose bytes did not change."""

    @classmethod
    def of(cls, rows: Batch, encodings: Sequence[Encoding]) -> EncodedBatch:
        columns, used = zip(*map(_encoded, rows.columns, encodings), strict=True)
        return cls(columns, len(rows), encodings=used)


def _encoded(column: Column, encoding: Encoding) -> tuple[Column, Encoding | None]:
    if encoding == UTF8:
        return column, None
    texts = column.values
    if column.nulls is not None:  # the meaningless value under a NULL might not exist in the encoding
        texts = np.where(column.nulls, b"", texts)
    stored = encoding.all_from_utf8(texts)
    if stored is texts:
        return column, None
    if stored.dtype.hasobject:  # it may be short enough to pack now
        stored = bytes_array(stored.tolist())
    return Column(column.type, stored, column.nulls), encoding


@frozen(slots=False)
class Layout(Record):
    attributes: tuple[AttributeFormat, ...]

    @classmethod
    def of(cls, batch: Batch) -> Layout:
        attributes = [AttributeFormat.of(column) for column in batch.columns]
        if isinstance(batch, EncodedBatch):
            pairs = zip(attributes, batch.encodings, strict=True)
            attributes = [attribute._replace(encoding=encoding) for attribute, encoding in pairs]
        return cls.shared(attributes)

    @staticmethod
    def shared(attributes: Iterable[AttributeFormat]) -> Layout:
        """Return a layout from a cache, so that equal layouts share their computed properties."""
        return _cached_layout(tuple(attributes))

    def __reduce__(self) -> tuple[Any, ...]:
        """Most messages to and from parallel workers contain a layout, so cache its pickled form."""
        return _unpickled_layout, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self.attributes)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of one tuple: the values, and then the null flags."""
        values = []
        flags = []
        for index, attribute in enumerate(self.attributes):
            if attribute.form is not None:
                values.append((f"value{index}", attribute.form))
            if attribute.has_flag:
                flags.append((f"null{index}", np.dtype(bool)))
        values.sort(key=lambda value: -value[1].alignment)  # in this order, alignment needs no gaps between them
        return np.dtype([*values, *flags] or [("nothing", np.dtype(bool))], align=True)

    @cached_property
    def has_references(self) -> bool:
        return any(attribute.is_reference for attribute in self.attributes)

    def widened(self, other: Layout) -> Layout:
        """Return the narrowest layout that can hold the rows of both layouts."""
        return self if other is self else Layout.shared(map(AttributeFormat.widened, self.attributes, other.attributes))

    def referenced_bytes(self, records: Array) -> int:
        """The size of the out-of-line values that these tuples refer to."""
        fields = [records[f"value{index}"] for index, attribute in enumerate(self.attributes) if attribute.is_reference]
        return sum(int(references["size"].sum()) for references in fields)

    def write(self, batch: Batch, records: Array, out_of_line: OutOfLineStore | None = None) -> None:
        """Fill `records` with the batch's rows. A layout with references needs a store for their values."""
        for index, (attribute, column) in enumerate(zip(self.attributes, batch.columns, strict=True)):
            if attribute.has_flag:
                records[f"null{index}"] = column.null_mask()
            if attribute.is_reference:
                assert out_of_line is not None
                records[f"value{index}"] = out_of_line.append(serialized(column))
            elif attribute.form is not None:
                records[f"value{index}"] = np.zeros((), attribute.form) if column.is_all_null else column.values


_cached_layout = lru_cache(maxsize=1024)(Layout)


@lru_cache(maxsize=1024)
def _unpickled_layout(data: bytes) -> Layout:
    return Layout(pickle.loads(data))


def serialized(column: Column) -> list[bytes]:
    """Return each value as the bytes to store out of line. A NULL takes no bytes."""
    values = list(map(column.type.dump_object, column.type.unpack(column).values.tolist()))
    for row in np.flatnonzero(column.null_mask()).tolist():
        values[row] = b""
    return values


@frozen(eq=False)
class TupleBatch(Batch):
    """Tuples in a page or a tuple queue, read in place. A column is one field of each, read when it is asked for."""

    layout: Layout
    records: Array
    memory: SharedMemory
    rows: Array | None = None
    """The positions of the records that belong to the batch, or None for all of them."""
    _copied: dict[str, Array] = Factory(dict)
    """The fields that have been copied out of `records`. Every selection from these same records shares them."""

    def __len__(self) -> int:
        return len(self.records if self.rows is None else self.rows)

    @property
    def width(self) -> int:
        return len(self.layout.attributes)

    @property
    def positions(self) -> Array:
        """The position in `records` of each row of the batch."""
        return np.arange(len(self.records)) if self.rows is None else self.rows

    def __getitem__(self, rows: Rows) -> TupleBatch:
        if self.rows is not None:
            return TupleBatch(self.layout, self.records, self.memory, self.rows[rows], self._copied)
        if isinstance(rows, slice):
            return TupleBatch(self.layout, self.records[rows], self.memory)
        return TupleBatch(self.layout, self.records, self.memory, rows, self._copied)

    def column(self, index: int) -> Column:
        attribute = self.layout.attributes[index]
        if attribute.form is None:
            return attribute.type.column([None]).repeat(len(self))
        values = self._field(f"value{index}")
        if attribute.is_reference:
            check_room(int(values["size"].sum()))
            references = interruptible(values.tolist(), 256)
            values = object_array([attribute.type.load_object(self.memory.read(*each)) for each in references])
        if attribute.encoding:
            values = attribute.encoding.all_to_utf8(values)
        nulls = self._field(f"null{index}") if attribute.has_flag else None
        return Column(attribute.type, values, nulls, attribute.scale)

    def copy_into(self, destination: Array) -> None:
        """Copy the tuples into an array of bytes, with no intermediate copy."""
        # In the zero-copy lab, students write the rest of this block.
        opaque = f"V{self.records.itemsize}"  # NumPy then copies whole records rather than each field
        if self.rows is None:
            destination.view(opaque)[:] = self.records.view(opaque)
        else:
            # In any other mode, `take` first fills a buffer of its own, which would be an intermediate copy.
            self.records.view(opaque).take(self.rows, out=destination.view(opaque), mode="clip")

    def _field(self, name: str) -> Array:
        """Return one field of the batch's tuples, which is a view of them if they are narrow and all are wanted.

        In wide tuples each value lies in a cache line of its own, so the time goes into waiting for memory. A plain
        copy has many reads under way at once, and NumPy's other loops have few. So a small field of wide tuples is
        first copied side by side, unless only a few of its values are wanted.
        """
        values = self._copied.get(name)
        if values is None:
            values = self.records[name]
            if values.strides[0] >= CACHE_LINE_BYTES and values.itemsize <= 8 and 4 * len(self) > len(values):
                values = self._copied[name] = values.copy()
        return values if self.rows is None else taken(values, self.rows)
