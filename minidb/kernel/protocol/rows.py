"""DataRow messages, built for a whole batch at once.

A DataRow is a header, and then each value after its length:

    D | length of the message | number of values | length | value | length | value ...

A writer gives each column as `Cells`, which are padded to one width. Each row gets room for the widest that it could
be. The columns are copied in from left to right, each over the padding of the one before:

    D 18 2 | 1 a | 2 17 | . . .
    D 21 2 | 4 heap | 2 42 |

If all rows come out equally long, as they do for binary numbers, that is already the answer. Otherwise one more copy
closes the gaps between the rows.
"""

from collections.abc import Iterator, Sequence
from struct import Struct
from typing import NamedTuple, Self

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.protocol.framing import INT32
from minidb.kernel.protocol.writers import ColumnWriter, Writer
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import Batch, RowBatch
from minidb.kernel.types.integers import bounds
from minidb.kernel.types.wire import NULL_LENGTH, Cells

PIECE_BYTES = 2**20
"""About this many bytes of rows are built at a time. They stay in the processor's cache, and start to leave sooner."""
FEW_ROWS = 8
"""For fewer rows than this, a NumPy call for each column costs more than a Python step for each value."""

_HEADER = Struct(">ciH")


class Part(NamedTuple):
    """One part of every row, such as a column's values or their lengths. What all rows share is held only once."""

    items: Array
    """An item for each row, or a single item with no dimensions."""
    lengths: int | Array
    """How many bytes of each item count."""

    @classmethod
    def of(cls, cells: Cells) -> Self:
        """Trim a column to its longest value. A NULL takes no bytes."""
        shortest, longest = bounds(cells.lengths)
        items = cells.values.getfield(f"V{max(longest, 1)}")
        return cls(items, longest if shortest == longest > 0 else np.maximum(cells.lengths, 0))

    @classmethod
    def of_numbers(cls, numbers: int | Array, dtype: str) -> Self:
        items = np.asarray(numbers, dtype)
        return cls(items, items.itemsize)


def to_cells(column: Column, writer: ColumnWriter) -> Cells:
    """Encode a column, and mark its NULLs. A constant is encoded only once."""
    if column.is_constant and len(column) > 1:
        return Cells(*(np.broadcast_to(array, len(column)) for array in to_cells(column[:1], writer)))
    values, lengths = writer.write(column)
    return Cells(values, lengths if column.nulls is None else np.where(column.nulls, NULL_LENGTH, lengths))


def data_rows(batch: Batch, writers: Sequence[Writer]) -> Iterator[bytes | memoryview]:
    """Yield the batch's messages, in pieces that each hold whole rows. Every column has its own writer."""
    if isinstance(batch, RowBatch):
        yield _rows_as_messages(batch, writers)
        return
    columns = [to_cells(batch.column(index), writer) for index, writer in enumerate(writers)]
    if len(batch) < FEW_ROWS or any(cells.values.dtype.kind == "O" for cells in columns):
        lists = [cells.to_list() for cells in columns]
        yield from map(_data_row, zip(*lists, strict=True) if lists else [()] * len(batch))
        return
    step = PIECE_BYTES // _room([cells.values.itemsize for cells in columns]) + 1
    for start in range(0, len(batch), step):
        rows = slice(start, start + step)
        piece = [Cells(values[rows], lengths[rows]) for values, lengths in columns]
        yield _lay_out(piece, min(step, len(batch) - start)).data


def _rows_as_messages(batch: RowBatch, writers: Sequence[Writer]) -> bytes:
    """Encode the row executor's tuples one value at a time, without building columns."""
    messages = []
    for row in batch.rows:
        cells = zip(writers, batch.types, row, strict=True)
        values = [None if value is None else writer.write_value(sql_type, value) for writer, sql_type, value in cells]
        messages.append(_data_row(values))
    return b"".join(messages)


def _data_row(values: Sequence[bytes | None]) -> bytes:
    """Build one message. A huge value goes this way, so that it does not widen the other rows."""
    parts = []
    for value in values:
        parts += [INT32.pack(NULL_LENGTH)] if value is None else [INT32.pack(len(value)), value]
    size = _HEADER.size + sum(map(len, parts))
    if size >= 2**31:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"a row of {size} bytes is too long to send")
    return b"".join([_HEADER.pack(b"D", size - 1, len(values)), *parts])


def _room(widths: Sequence[int]) -> int:
    """Return the size of a message whose values have these lengths."""
    return _HEADER.size + INT32.size * len(widths) + sum(widths)


def _lay_out(columns: Sequence[Cells], count: int) -> Array:
    """Build the messages of `count` rows, as one array of bytes.

    >>> _lay_out([Cells.of_items([b"of", b"a"])], 2).tobytes().hex(" ", -13)
    '440000000c0001000000026f66 440000000b00010000000161'
    """
    parts = []
    for cells in columns:
        value = Part.of(cells)
        length = value.lengths if isinstance(value.lengths, int) else cells.lengths
        parts += [Part.of_numbers(length, ">i4"), value]
    size = _HEADER.size - 1 + sum(part.lengths for part in parts)
    header = [Part.of_numbers(ord("D"), "u1"), Part.of_numbers(size, ">i4"), Part.of_numbers(len(columns), ">u2")]
    return end_to_end([*header, *parts], count)


def end_to_end(parts: Sequence[Part], count: int) -> Array:
    """Join the parts of each row, and then the rows. Each part is copied in over the padding of the one before.

    >>> parts = [Part.of_numbers(ord("#"), "u1"), Part.of(Cells.of_items([b"a", b"bcd"]))]
    >>> end_to_end(parts, 2).tobytes()
    b'#a#bcd'
    """
    # Every row starts as a copy of one pattern, which has the parts that are the same in all rows.
    pattern = bytearray().join([bytes(items.itemsize) if items.ndim else items.tobytes() for items, _ in parts])
    padded, room = np.frombuffer(pattern * count, np.uint8), len(pattern)
    filled: int | Array = 0  # the bytes in each row so far, as one number while all rows agree
    for items, lengths in parts:
        if not isinstance(filled, int):
            windows(padded, items.dtype)[np.arange(0, len(padded), room) + filled] = items
        elif items.ndim:
            windows(padded, items.dtype)[filled::room] = items
        filled = filled + lengths
    return padded if isinstance(filled, int) else close_gaps(padded.view(f"V{room}"), filled)


def windows(buffer: Array, dtype: np.dtype[np.generic]) -> Array:
    """Return a view in which an item starts at every byte. Indexing it reads or writes items at any offsets.

    >>> windows(np.frombuffer(b"heap", np.uint8), np.dtype("S2"))
    array([b'he', b'ea', b'ap'], dtype='|S2')
    """
    return np.ndarray(len(buffer) - dtype.itemsize + 1, dtype, buffer, strides=(1,))


def close_gaps(padded: Array, lengths: Array) -> Array:
    """Return the first `length` bytes of each item, end to end.

    Items are copied whole, which is much faster than picking out bytes. NumPy assigns through a flat index from
    first to last, so each lands on the padding of the one before.

    >>> close_gaps(np.array([b"a...", b"heap", b"of.."]), np.array([1, 4, 2])).tobytes()
    b'aheapof'
    """
    ends = lengths.cumsum()
    joined = np.empty(ends[-1] + padded.itemsize, np.uint8)
    windows(joined, padded.dtype)[ends - lengths] = padded
    return joined[: ends[-1]]
