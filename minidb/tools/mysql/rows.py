"""A batch's rows as packets, built for all the rows at once.

    text     header | length | value | length | value ...            a NULL has a length of its own, and no value
    binary   header | 0 | a bit for each NULL | length | value ...    a NULL has neither, and a number no length

Each of these parts is made as `Cells`, the headers too. A row is then its parts end to end.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minidb.kernel.protocol.rows import FEW_ROWS, PIECE_BYTES, close_gaps, to_cells, windows
from minidb.kernel.protocol.writers import ColumnWriter
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.column import Array
from minidb.kernel.types.wire import NULL_LENGTH, Cells
from minidb.tools.mysql.packets import NULL, SEQUENCES, counted, packets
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
            rows = slice(start, start + step)
            parts = list(self._parts([Cells(values[rows], lengths[rows]) for values, lengths in columns]))
            yield Piece(_end_to_end([_headers(parts, sequence + start), *parts]).data, len(parts[0].values))

    def _one_row(self, values: Sequence[bytes | None]) -> bytes:
        """This is how a huge value goes out without widening its neighbours."""
        if not self.is_binary:
            return b"".join(bytes([NULL]) if value is None else counted(value) for value in values)
        bits = sum(1 << bit for bit, value in enumerate(values, FIRST_NULL_BIT) if value is None)
        present = [(value, kind) for value, kind in zip(values, self.types, strict=True) if value is not None]
        start = bits.to_bytes((FIRST_NULL_BIT + len(values) + 7) // 8, "little")
        return b"".join([start, *(value if kind in NUMBERS else counted(value) for value, kind in present)])

    def _parts(self, columns: Sequence[Cells]) -> Iterator[Cells]:
        if self.is_binary:
            yield _null_bits(columns)
        for (values, lengths), kind in zip(columns, self.types, strict=True):
            if not (self.is_binary and kind in NUMBERS):
                yield _lengths(lengths, self.is_binary)
            yield Cells(values, np.maximum(lengths, 0))


def _null_bits(columns: Sequence[Cells]) -> Cells:
    bits = np.zeros((len(columns[0].values), (FIRST_NULL_BIT + len(columns) + 7) // 8), np.uint8)
    for bit, cells in enumerate(columns, FIRST_NULL_BIT):
        bits[:, bit // 8] |= (cells.lengths == NULL_LENGTH) * np.uint8(1 << bit % 8)
    return Cells.of_fixed(bits.view(f"V{bits.shape[1]}")[:, 0])


def _lengths(lengths: Array, is_binary: bool) -> Cells:
    r"""`packets.varying` for lengths that fit two bytes.

    >>> _lengths(np.array([3, NULL_LENGTH, 256]), is_binary=False).to_list()
    [b'\x03', b'\xfb', b'\xfc\x00\x01']
    """
    if lengths.min() >= 0 and lengths.max() < NULL:
        return Cells.of_fixed(lengths.astype(np.uint8))
    is_null, is_long = lengths == NULL_LENGTH, lengths >= NULL
    words = np.where(is_null, NULL, np.where(is_long, lengths << 8 | 0xFC, lengths))
    return Cells(words.astype("<u4"), np.where(is_null, int(not is_binary), 1 + 2 * is_long))


def _headers(parts: Sequence[Cells], sequence: int) -> Cells:
    numbers = np.arange(sequence, sequence + len(parts[0].values)) & (SEQUENCES - 1)
    return Cells.of_fixed((numbers << 24 | sum(part.lengths for part in parts)).astype("<u4"))


def _end_to_end(parts: Sequence[Cells]) -> Array:
    """Each row gets room for the widest that it could be. A part is copied in over the padding of the one before.

    >>> _end_to_end([Cells.of_items([b"a", b"bcd"]), Cells.of_items([b"12", b"3"])]).tobytes()
    b'a12bcd3'
    """
    widths = [int(part.lengths.max()) for part in parts]
    room = sum(widths)
    padded = np.empty(len(parts[0].values) * room, np.uint8)
    filled: int | Array = 0
    for (values, lengths), width in zip(parts, widths, strict=True):
        if width:  # while the rows agree on the offset, this is a plain strided copy
            places = slice(filled, None, room) if isinstance(filled, int) else np.arange(0, len(padded), room) + filled
            windows(padded, np.dtype(f"V{width}"))[places] = values.getfield(f"V{width}")
            filled = filled + (width if lengths.min() == width else lengths)
    return padded if isinstance(filled, int) else close_gaps(padded.view(f"V{room}"), filled)
