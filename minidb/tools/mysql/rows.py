"""A batch's rows as packets, built for all the rows at once.

    text     header | length | value | length | value ...            a NULL has a length of its own, and no value
    binary   header | 0 | a bit for each NULL | length | value ...    a NULL has neither, and a number no length

Each of these becomes a `Part`, as in PostgreSQL's protocol. A row is then its parts end to end.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minidb.kernel.protocol.rows import FEW_ROWS, PIECE_BYTES, Part, end_to_end, to_cells
from minidb.kernel.protocol.writers import ColumnWriter
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.wire import NULL_LENGTH, Cells
from minidb.tools.mysql.packets import NULL, counted, packets
from minidb.tools.mysql.responses import FieldType

NUMBERS = (FieldType.TINY, FieldType.SHORT, FieldType.LONG, FieldType.LONGLONG, FieldType.FLOAT, FieldType.DOUBLE)
LONG_ROW = 2**16  # a shorter one fits a packet, and each length in it fits two bytes
FIRST_NULL_BIT = 10  # after the zero byte, and two bits that are never used


class Piece(NamedTuple):
    data: bytes | memoryview
    packets: int


class RowFormat(NamedTuple):
    writers: Sequence[ColumnWriter]
    types: Sequence[FieldType]
    is_binary: bool

    def pieces(self, batch: Batch, sequence: int) -> Iterator[Piece]:
        """The batch's packets, numbered from `sequence`, in pieces that each hold whole rows."""
        columns = [to_cells(batch.column(index), writer) for index, writer in enumerate(self.writers)]
        room = sum(cells.values.itemsize + 4 for cells in columns)
        if len(batch) < FEW_ROWS or room >= LONG_ROW or any(cells.values.dtype.hasobject for cells in columns):
            for values in zip(*(cells.to_list() for cells in columns), strict=True):
                row = list(packets(self._one_row(values), sequence))
                sequence += len(row)
                yield Piece(b"".join(row), len(row))
            return
        step = PIECE_BYTES // room + 1
        for start in range(0, len(batch), step):
            rows, count = slice(start, start + step), min(step, len(batch) - start)
            parts = self._parts([Cells(values[rows], lengths[rows]) for values, lengths in columns])
            yield Piece(end_to_end([_headers(parts, sequence + start, count), *parts], count).data, count)

    def _one_row(self, values: Sequence[bytes | None]) -> bytes:
        """This is how a huge value goes out without widening its neighbours."""
        if not self.is_binary:
            return b"".join(bytes([NULL]) if value is None else counted(value) for value in values)
        bits = sum(1 << bit for bit, value in enumerate(values, FIRST_NULL_BIT) if value is None)
        present = [(value, kind) for value, kind in zip(values, self.types, strict=True) if value is not None]
        start = bits.to_bytes((FIRST_NULL_BIT + len(values) + 7) // 8, "little")
        return b"".join([start, *(value if kind in NUMBERS else counted(value) for value, kind in present)])

    def _parts(self, columns: Sequence[Cells]) -> list[Part]:
        parts = []
        nulls = {}  # by the number of the column's bit
        for bit, (cells, kind) in enumerate(zip(columns, self.types, strict=True), FIRST_NULL_BIT):
            value = Part.of(cells)
            is_short = isinstance(value.lengths, int) and value.lengths < NULL
            if not (self.is_binary and kind in NUMBERS):
                parts.append(Part.of_numbers(value.lengths, "u1") if is_short else _lengths(cells, self.is_binary))
            parts.append(value)
            if self.is_binary and not is_short and cells.lengths.min() == NULL_LENGTH:
                nulls[bit] = cells.lengths == NULL_LENGTH
        return [_null_bits(nulls, len(columns)), *parts] if self.is_binary else parts


def _null_bits(nulls: dict[int, Array], column_count: int) -> Part:
    size = (FIRST_NULL_BIT + column_count + 7) // 8
    if not nulls:
        return Part(np.zeros((), f"V{size}"), size)
    bits = np.zeros((len(nulls[min(nulls)]), size), np.uint8)
    for bit, is_null in nulls.items():
        bits[:, bit // 8] |= is_null * np.uint8(1 << bit % 8)
    return Part(bits.view(f"V{size}")[:, 0], size)


def _lengths(cells: Cells, is_binary: bool) -> Part:
    r"""`packets.varying` for lengths that fit two bytes.

    >>> cells = Cells(np.zeros(3, "S256"), np.array([3, NULL_LENGTH, 256]))
    >>> end_to_end([_lengths(cells, is_binary=False)], 3).tobytes()
    b'\x03\xfb\xfc\x00\x01'
    """
    lengths = cells.lengths
    if cells.values.itemsize < NULL and lengths.min() >= 0:
        return Part.of_numbers(lengths, "u1")
    is_null, is_long = lengths == NULL_LENGTH, lengths >= NULL
    words = np.where(is_null, NULL, np.where(is_long, lengths << 8 | 0xFC, lengths))
    return Part(words.astype("<u4"), np.where(is_null, int(not is_binary), 1 + 2 * is_long))


def _headers(parts: Sequence[Part], sequence: int, count: int) -> Part:
    """A header is the size in three bytes, and the packet's number in the fourth. Its higher bits are cut off."""
    numbers = np.arange(sequence << 24, sequence + count << 24, 1 << 24, dtype=np.int64)
    return Part.of_numbers(numbers | sum(part.lengths for part in parts), "<u4")
