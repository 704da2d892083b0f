"""A column: many values of one type, in one NumPy array.

Python is slow for each step that it takes, and NumPy is fast for each value. So the batch executor takes one step for a
whole column. NULLs are marked in a second array:

    values   [ 7     7     9   ]
    nulls    [False True  False]       stands for 7, NULL, 9

A column is *packed* when every value has the same width. Numbers are then machine words, and text is bytes that are
padded with zeros. A value that does not fit, such as a 10 MB string, makes it a column of Python objects. That is
slower, but the large value does not widen its neighbours.

>>> from minidb.kernel.types.text import TEXT
>>> column = TEXT.column(["heap", None, "B+tree"])
>>> column.values.dtype, column[np.array([2, 1])].to_list()
(dtype('S6'), ['B+tree', None])
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from sys import getsizeof
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from attrs import frozen

from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import STEP_BYTES
from minidb.kernel.records import Record
from minidb.kernel.types.steps import STEP_ROWS, joined, taken

if TYPE_CHECKING:
    from minidb.kernel.types.base import SqlType

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Rows: TypeAlias = Array | slice
"""Which rows of a column or batch: their positions, or a slice."""

MAX_PACKED_BYTES = 256
"""A string that is longer than this makes its column hold Python objects."""


@frozen(eq=False)
class Column(Record):
    """Nobody writes into a column's arrays, so columns freely share them, with each other and with heap pages."""

    type: SqlType
    values: Array
    nulls: Array | None = None
    """True where a row is NULL. `values` holds some valid but meaningless value there."""
    scale: int = 0
    """For a type that `has_scale`, how many digits of each packed value follow the decimal point."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Rows) -> Column:
        if self.is_constant and not isinstance(rows, slice):
            return self.repeat(len(rows))
        nulls = None if self.nulls is None else self.nulls[rows]
        return Column(self.type, taken(self.values, rows), nulls, self.scale)

    @property
    def is_packed(self) -> bool:
        return self.values.dtype.kind != "O"

    @property
    def is_constant(self) -> bool:
        """Whether this column came from `repeat`. A function then needs to look only at the first row."""
        return self.values.strides == (0,) and len(self) > 0 and (self.nulls is None or self.nulls.strides == (0,))

    @property
    def is_all_null(self) -> bool:
        return self.nulls is not None and bool(self.nulls.all())

    @property
    def size(self) -> int:
        """The bytes that its rows take, if none shares its value with another."""
        objects = 0 if self.is_packed else sum(_object_sizes(self))
        return self.values.nbytes + objects + (0 if self.nulls is None else len(self))

    def null_mask(self) -> Array:
        return np.zeros(len(self), bool) if self.nulls is None else self.nulls

    def to_list(self) -> list[Any]:
        """Return the rows as single values of the type, with None for NULL."""
        return self.with_none(self.type.decode(self))

    def with_none(self, items: list[Any]) -> list[Any]:
        """Put None in `items`, which has an entry for each row, wherever the row is NULL."""
        if self.nulls is not None:
            for row in np.flatnonzero(self.nulls).tolist():
                items[row] = None
        return items

    def repeat(self, count: int) -> Column:
        """Return the first row `count` times over. This takes no memory, because the step from row to row is 0 bytes.

        >>> from minidb.kernel.types.integers import INTEGER
        >>> INTEGER.column([7]).repeat(1000).values.strides
        (0,)
        """
        nulls = None if self.nulls is None else _repeated(self.nulls, count)
        return Column(self.type, _repeated(self.values, count), nulls, self.scale)

    def copy(self) -> Column:
        return Column(self.type, self.values.copy(), None if self.nulls is None else self.nulls.copy(), self.scale)

    def spread(self, present: Array) -> Column:
        """Move the rows to where `present` is true, and make the rows between them NULL.

        >>> from minidb.kernel.types.integers import INTEGER
        >>> INTEGER.column([7, 9]).spread(np.array([True, False, True])).to_list()
        [7, None, 9]
        """
        if not len(self):
            return self.type.column([None]).repeat(len(present))
        source_rows = np.maximum(np.cumsum(present) - 1, 0)
        moved = self[source_rows]
        return Column(self.type, moved.values, moved.null_mask() | ~present, self.scale)


def concatenate(columns: Sequence[Column]) -> Column:
    """Copy columns of one type end to end. If some are packed and others are not, all are unpacked first.

    >>> from minidb.kernel.types.text import TEXT
    >>> concatenate([TEXT.column(["a"]), TEXT.column([None, "wider"])]).to_list()
    ['a', None, 'wider']
    """
    sql_type = columns[0].type
    # A column of NULLs has no real values, so it has no say in the form of the result.
    with_values = [column for column in columns if len(column) and not column.is_all_null] or [columns[0]]
    if len({(column.is_packed, column.scale) for column in with_values}) > 1:
        return concatenate([sql_type.unpack(column) for column in columns])
    model = with_values[0]
    arrays = [
        column.values if column.is_packed == model.is_packed else _filler(model, len(column)) for column in columns
    ]
    has_nulls = any(column.nulls is not None for column in columns)
    nulls = np.concatenate([column.null_mask() for column in columns]) if has_nulls else None
    return Column(sql_type, joined(arrays), nulls, model.scale)


def even_runs(columns: Sequence[Column], most_rows: int) -> list[slice]:
    """Cut rows into runs that each hold about a megabyte of objects at most. A larger row is a run by itself.

    >>> from minidb.kernel.types.text import TEXT
    >>> even_runs([TEXT.column(["a", "b", "c", "x" * 10**7, "d"])], most_rows=2)
    [slice(0, 2, None), slice(2, 3, None), slice(3, 4, None), slice(4, 5, None)]
    """
    count = len(columns[0])
    cuts = {*range(0, count, most_rows), count}
    sizes = [np.fromiter(_object_sizes(column), np.int64, count) for column in columns if not column.is_packed]
    if sizes:
        row_sizes = np.sum(sizes, 0)
        megabytes_so_far = row_sizes.cumsum() // STEP_BYTES
        crossing = np.flatnonzero(np.diff(megabytes_so_far, prepend=0))  # the rows that begin another megabyte
        huge = crossing[row_sizes[crossing] > STEP_BYTES]
        cuts.update(crossing.tolist(), (huge + 1).tolist())
    return [slice(*ends) for ends in pairwise(sorted(cuts))]


def _object_sizes(column: Column) -> Iterator[int]:
    return map(getsizeof, interruptible(column.values))


def _repeated(array: Array, count: int) -> Array:
    if array.dtype.hasobject:
        return np.broadcast_to(array[:1], count)
    return np.ndarray((count,), array.dtype, array[:1], strides=(0,))  # the same, in a tenth of the time


def _filler(model: Column, count: int) -> Array:
    """Return values in the form of `model`, to fill the places of `count` NULLs."""
    if model.is_packed:
        return np.zeros(count, model.values.dtype)
    return object_array([model.type.unpack(model.type.column([None])).values[0]] * count)


def object_array(items: Sequence[Any]) -> Array:
    """Return an array of exactly these objects. `np.array` would look inside them for more dimensions."""
    return np.fromiter(items, object, len(items))


def bytes_array(items: Sequence[bytes]) -> Array:
    """Return byte strings as an array, which is packed if they are all short.

    NumPy pads a packed string with zero bytes, so no string may end in one.

    >>> bytes_array([b"heap", b"page"]).dtype, bytes_array([b"heap", b"x" * 1000]).dtype
    (dtype('S4'), dtype('O'))
    """
    width = max(map(len, items), default=0)
    if width > MAX_PACKED_BYTES:
        return object_array(items)
    return np.fromiter(interruptible(items) if len(items) > STEP_ROWS else items, f"S{width or 1}", len(items))
