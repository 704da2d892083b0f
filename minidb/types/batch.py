"""A batch: some thousands of rows, which is what one operator hands to the next.

A batch is *borrowed*. It may be a view of a worker's ring that is about to be reused, so it is valid only until
the next one is requested. Whoever keeps rows for longer calls `copy`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from attrs import Factory, field, frozen

from minidb.types.column import Array, Column, Rows, concatenate

BATCH_ROWS = 16_384
"""Enough rows that Python's cost for each step vanishes, and few enough to stay in the processor's cache."""


class Batch(ABC):
    """Columns are asked for one at a time, so a batch does no work for those that nobody reads."""

    __slots__ = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns."""

    @abstractmethod
    def column(self, index: int) -> Column: ...

    @property
    def columns(self) -> list[Column]:
        return [self.column(index) for index in range(self.width)]

    def __getitem__(self, rows: Rows) -> Batch:
        if isinstance(rows, slice):
            return Columns([column[rows] for column in self.columns], len(range(len(self))[rows]))
        return Selection(self, rows)

    def copy(self) -> Batch:
        return Columns([column.copy() for column in self.columns], len(self))

    def split(self, size: int = BATCH_ROWS) -> Iterator[Batch]:
        """The same rows, in batches of at most `size`."""
        for start in range(0, len(self), size):
            yield self if len(self) <= size else self[start : start + size]


@frozen(eq=False)
class Columns(Batch):
    """The plain batch. It knows its own length because it may have no columns, as in `SELECT 1`'s one input row."""

    items: Sequence[Column]
    length: int

    def __len__(self) -> int:
        return self.length

    @property
    def width(self) -> int:
        return len(self.items)

    def column(self, index: int) -> Column:
        return self.items[index]


@frozen(eq=False)
class Selection(Batch):
    """Some rows of another batch. Nothing is copied until a column is read, and then only that column."""

    source: Batch
    rows: Array
    _read: dict[int, Column] = field(factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return self.source.width

    def column(self, index: int) -> Column:
        if index not in self._read:
            self._read[index] = self.source.column(index)[self.rows]
        return self._read[index]

    def __getitem__(self, rows: Rows) -> Batch:
        return Selection(self.source, self.rows[rows])


@frozen(eq=False)
class Beside(Batch):
    """The columns of two batches of equal length, side by side."""

    left: Batch
    right: Batch
    _width: int = field(init=False, default=Factory(lambda self: self.left.width + self.right.width, takes_self=True))

    def __len__(self) -> int:
        return len(self.right)

    @property
    def width(self) -> int:
        return self._width

    def column(self, index: int) -> Column:
        return self.left.column(index) if index < self.left.width else self.right.column(index - self.left.width)

    def __getitem__(self, rows: Rows) -> Batch:
        return Beside(self.left[rows], self.right[rows])


@frozen(eq=False)
class Picked(Batch):
    """Some columns of another batch."""

    source: Batch
    positions: Sequence[int]

    def __len__(self) -> int:
        return len(self.source)

    @property
    def width(self) -> int:
        return len(self.positions)

    def column(self, index: int) -> Column:
        return self.source.column(self.positions[index])

    def __getitem__(self, rows: Rows) -> Batch:
        return Picked(self.source[rows], self.positions)


@frozen(eq=False)
class Stacked(Batch):
    """Batches that do not expire, one after another. A column is put together when it is first read."""

    parts: Sequence[Batch]
    _length: int = field(init=False, default=Factory(lambda self: sum(map(len, self.parts)), takes_self=True))
    _read: dict[int, Column] = field(factory=dict, init=False)

    def __len__(self) -> int:
        return self._length

    @property
    def width(self) -> int:
        return self.parts[0].width

    def column(self, index: int) -> Column:
        if index not in self._read:
            columns = [part.column(index) for part in self.parts]
            self._read[index] = concatenate(columns) if len(columns) > 1 else columns[0]
        return self._read[index]


ONE_ROW = Columns((), 1)
"""The input of an expression that reads no table."""


def combine(batches: Sequence[Batch]) -> Batch:
    """Copy one or more batches into a single one."""
    columns = [concatenate([batch.column(index) for batch in batches]) for index in range(batches[0].width)]
    return Columns(columns, sum(map(len, batches)))
