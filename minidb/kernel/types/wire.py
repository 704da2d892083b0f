"""How a type's values look on the wire (idea 4).

A client asks for each column in text format or in binary format. Every type has the first, which is `format`. A type
that has the second is a `BinaryType`. Any other type is sent as its text in both formats.

The binary format of most types is simply the packed value, with its most significant byte first:

>>> from minidb.kernel.types.integers import SMALLINT
>>> from minidb.kernel.types.encodings import UTF8
>>> SMALLINT.send_all(SMALLINT.column([258, -1]), UTF8).to_list()
[b'\\x01\\x02', b'\\xff\\xff']
"""

from abc import abstractmethod
from collections.abc import Sequence
from struct import Struct
from typing import Any, NamedTuple, Self

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, Column, SqlType, object_array
from minidb.kernel.types.encodings import Encoding

NULL_LENGTH = -1
_HEAD_BYTES = 16
_STRUCTS = {np.dtype(code): Struct(f">{code}") for code in "?hiIqfd"}


class Cells(NamedTuple):
    """A column that is ready to send. Each row is the first `length` bytes of its value, and the rest is padding."""

    values: Array
    """Items of one width, or else `bytes` objects."""
    lengths: Array

    @classmethod
    def of_fixed(cls, values: Array) -> Self:
        return cls(values, np.full(len(values), values.itemsize))

    @classmethod
    def of_strings(cls, texts: Array) -> Self:
        return cls(texts, _lengths(texts)) if texts.dtype.kind == "S" else cls.of_items(texts.tolist())

    @classmethod
    def of_items(cls, items: Sequence[bytes]) -> Self:
        """These items may end in zero bytes, because their lengths are kept beside them."""
        lengths = np.fromiter(map(len, items), np.int64, len(items))
        width = lengths.max(initial=1)
        return cls(np.array(items, f"S{width}") if width <= MAX_PACKED_BYTES else object_array(items), lengths)

    def to_list(self) -> list[bytes | None]:
        """NumPy drops the zero bytes at the end of a string, so this puts back those that belong to the value."""
        items = self.values if self.values.dtype.kind in "OS" else self.values.view(f"V{self.values.itemsize}")
        pairs = zip(items.tolist(), self.lengths.tolist(), strict=True)
        return [None if length == NULL_LENGTH else item[:length].ljust(length, b"\0") for item, length in pairs]


def _lengths(texts: Array) -> Array:
    """Return the length of each packed string.

    `str_len` walks back over the padding, which is slow where one long value has widened many short ones. It is then
    quicker to count the bytes that are not zero among the first 16, and to measure only the strings that fill them.

    >>> _lengths(np.array([b"heap", b"", b"ring", b"x" * 50]))
    array([ 4,  0,  4, 50])
    """
    if len(texts) and len(texts[0]) <= 2 * _HEAD_BYTES < texts.itemsize:  # guess that the first value is typical
        is_filled = texts.getfield(f"S{_HEAD_BYTES}").copy().view(np.uint8) != 0
        counts = np.bitwise_count(is_filled.view(np.uint64))  # eight bytes at a time
        lengths: Array = (counts[0::2] + counts[1::2]).astype(np.int64)
        longer = np.flatnonzero(lengths == _HEAD_BYTES)
        if 2 * len(longer) < len(texts):
            lengths[longer] = np.strings.str_len(texts[longer])
            return lengths
    return np.strings.str_len(texts)


class BinaryType(SqlType):
    """A type with a binary format of its own. `encoding` is the client's, for types whose values contain text."""

    @abstractmethod
    def send(self, value: Any, encoding: Encoding) -> bytes: ...

    @abstractmethod
    def receive(self, data: bytes, encoding: Encoding) -> Any: ...

    def send_all(self, column: Column, encoding: Encoding) -> Cells:
        return Cells.of_items([self.send(value, encoding) for value in self.decode(column)])


class FixedWidthType(BinaryType):
    """A type whose values are machine numbers. They are sent as they are stored, except for the order of the bytes."""

    is_ascii = True

    def send(self, value: Any, encoding: Encoding) -> bytes:
        return _STRUCTS[self.dtype].pack(value)

    def send_all(self, column: Column, encoding: Encoding) -> Cells:
        # In the direct-send lab, students write the rest of this block.
        return Cells.of_fixed(column.values.astype(self.dtype.newbyteorder(">")))

    def receive(self, data: bytes, encoding: Encoding) -> Any:
        check_width(data, self.dtype.itemsize)
        return self.decode(self.receive_all(data))[0]

    def receive_all(self, data: bytes) -> Column:
        """Read values that lie end to end. A type for which some bit patterns are not values checks them here."""
        return Column(self, np.frombuffer(data, self.dtype.newbyteorder(">")).astype(self.dtype))


def check_width(data: bytes, length: int) -> None:
    if len(data) < length:
        raise SqlError(SqlState.PROTOCOL_VIOLATION, "insufficient data left in message")
    if len(data) > length:
        raise SqlError(SqlState.INVALID_BINARY_REPRESENTATION, "incorrect binary data format")
