"""A batch: some thousands of rows, which is what one operator hands to the next.

The plain batch is `Columns`. The other kinds are views of it, which copy nothing until a column is read. So a filter or
a join only says which rows it chose, and a column that nobody reads is never copied:

    Selection   some rows of a batch        (a filter)
    Picked      some columns of a batch     (a projection)
    Beside      two batches side by side    (a join)

>>> import numpy as np
>>> from minidb.kernel.types.integers import INTEGER
>>> batch = Columns([INTEGER.column([1, 2, 3]), INTEGER.column([10, 20, 30])], 3)
>>> Picked(batch[np.array([2, 0])], [1]).column(0).to_list()
[30, 10]

A batch is *borrowed*. It may be a view of a worker's ring buffer, which is about to be reused. So it is valid only
until the next batch is requested, and an operator that keeps rows for longer calls `copy`.

This is also where memory is counted. A batch from `copy`, `materialize` or `combine` counts against the statement for
as long as it lives, so an operator that keeps rows does no accounting of its own.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from attrs import Factory, define, evolve, field, frozen

from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import STEP_BYTES, Reservation
from minidb.kernel.records import Record
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Array, Column, Rows, SqlType, concatenate, even_runs

Row: TypeAlias = tuple[Any, ...]
"""One row as Python values, with None for NULL. They are the values that `Column.to_list` gives."""

BATCH_ROWS = 16_384
"""Enough rows that Python's cost for each step vanishes, and few enough to stay in the processor's cache."""
_OVERHEAD_BYTES = 300  # the Python objects around each column, and around the batch


class Batch(Record, ABC):
    """Columns are asked for one at a time, so a batch does no work for those that nobody reads."""

    __slots__ = ()

    is_last = False
    """Whether it is known that no batch follows this one."""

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
        """Return the same rows in a batch that stays valid."""
        return _counted((self.column(index).copy() for index in range(self.width)), len(self))

    def materialize(self) -> Batch:
        """Like `copy`, for a batch that is not borrowed. The result no longer refers to the batch's source."""
        columns = map(self.column, range(self.width))
        # An array of objects may be counted already, for as long as it lives. So copy it, which shares the objects.
        return _counted((column if column.is_packed else column.copy() for column in columns), len(self))

    def split(self, size: int = BATCH_ROWS) -> Iterator[Batch]:
        """Yield the rows in batches of at most `size`, with a check for interrupts before each."""
        for start in range(0, len(self), size):
            check_interrupts()
            yield self if len(self) <= size else self[start : start + size]

    def split_evenly(self) -> Iterator[Batch]:
        """Yield the rows in batches that are small in bytes too. A join may repeat a 10 MB value in every row."""
        whole = Columns(self.columns, len(self))
        runs = even_runs(whole.items, 2 * BATCH_ROWS) if whole.items and whole.length > 1 else []
        if len(runs) <= 1:
            yield whole
            return
        for run in runs:
            yield whole[run]


@frozen(eq=False)
class Columns(Batch):
    """The plain batch. It knows its own length because it may have no columns, as in `SELECT 1`'s one input row."""

    items: Sequence[Column]
    length: int
    reservation: Reservation | None = None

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


@define(eq=False)
class RowBatch(Batch):
    """A few rows from the row executor, as tuples of Python values. A column is built only if it is asked for."""

    rows: list[Row]
    types: Sequence[SqlType]
    is_last: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.types)

    def column(self, index: int) -> Column:
        return self.types[index].column([row[index] for row in self.rows])

    def copy(self) -> Batch:
        """Tuples never expire, so they are copied only if they are large enough to be worth counting as memory."""
        return self if self._is_small() else super().copy()

    def split_evenly(self) -> Iterator[Batch]:
        return iter([self]) if self._is_small() else super().split_evenly()

    def _is_small(self) -> bool:
        size = 0
        for row in self.rows:
            for value in row:
                size += value.__sizeof__()
        return size < STEP_BYTES


ONE_ROW = Columns((), 1)
"""The input of an expression that reads no table."""


def combine(batches: Sequence[Batch]) -> Batch:
    """Copy one or more batches into a single one."""
    columns = (
        concatenate([batch.column(index) for batch in interruptible(batches)]) for index in range(batches[0].width)
    )
    return _counted(columns, sum(map(len, batches)))


def stacked(batches: Sequence[Batch]) -> Batch:
    """Like `combine`, for batches that are not borrowed. A single batch then needs no copy."""
    return combine(batches) if len(batches) > 1 else batches[0]


def _counted(columns: Iterable[Column], length: int) -> Batch:
    """Build a batch that counts against the statement's memory. A large column is counted before the next is made."""
    items = []
    reservation = Reservation()
    size = _OVERHEAD_BYTES
    for column in columns:
        items.append(column)
        size += column.size + _OVERHEAD_BYTES
        if size > reservation.size + STEP_BYTES:
            reservation.resize(size)
    reservation.resize(size)
    return Columns(items, length, reservation)


def in_session(batch: Batch, settings: Settings) -> Batch:
    """Return the same rows, with types that format their values as the session's settings say."""
    if isinstance(batch, RowBatch):
        for sql_type in batch.types:
            if sql_type.format_reads_session:
                types = [each.in_session(settings) if each.format_reads_session else each for each in batch.types]
                return RowBatch(batch.rows, types)
        return batch
    columns = [
        evolve(column, type=column.type.in_session(settings)) if column.type.format_reads_session else column
        for column in batch.columns
    ]
    return Columns(columns, len(batch))
