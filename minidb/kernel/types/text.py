r"""The type text.

Text stays UTF-8 from the page to the wire, and is decoded only for a function that needs characters. The order of UTF-8
bytes is also the order of their characters' code points, so comparing needs no decoding either.

>>> TEXT.column(["Åre", "tea"]).values.tolist()
[b'\xc3\x85re', b'tea']
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import check_room
from minidb.kernel.types.base import Array, Category, Column, SqlType, bytes_array, object_array
from minidb.kernel.types.encodings import invalid_bytes


class TextType(SqlType):
    category = Category.STRING
    zero = ""

    def parse(self, text: str) -> str:
        return text

    def format(self, value: str) -> str:
        return value

    def as_stored(self, value: Any) -> Any:
        is_plain = type(value) is str and value.isascii() and "\0" not in value
        return value if is_plain else super().as_stored(value)

    def encode(self, values: Sequence[str]) -> Column:
        try:
            items = [value.encode() for value in values]
        except UnicodeEncodeError as error:
            raise invalid_bytes(error.object[error.start].encode(errors="surrogatepass")) from None
        if b"\0" in b"".join(items):  # in packed text, it could not be told from the padding
            raise invalid_bytes(b"\0")
        return Column(self, bytes_array(items))

    def decode(self, column: Column) -> list[str]:
        if not column.is_packed:
            check_room(column.size)  # rows that share one object will each get a string of their own
        return [item.decode() for item in column.values.tolist()]

    def parse_all(self, texts: Array) -> Column:
        return Column(self, texts)

    def format_all(self, column: Column) -> Array:
        return column.values

    def value_decoder(self, scale: int) -> Callable[[bytes], str]:
        return bytes.decode

    def equals(self, texts: Array, value: bytes) -> Array:
        """Say which packed texts equal one value. This is quicker than NumPy's `==`."""
        return match_bytes(texts, value, rest_mask=0xFF)


class UnknownType(TextType):
    """The type of `'...'` and NULL until the place where they are used decides it."""

    category = Category.UNKNOWN


TEXT = TextType("text", "text", 25, np.dtype("S"))
UNKNOWN = UnknownType("unknown", "unknown", 705, np.dtype("S"))


def match_bytes(texts: Array, start: bytes, rest_mask: int = 0) -> Array:
    """Say which packed texts begin with `start`, and have no bit of `rest_mask` in any byte after it.

    NumPy compares strings a byte at a time, so this views them as 64-bit words instead. The mask 0xFF allows nothing
    after `start`. The mask in the example allows spaces, because a space is the single bit 0x20.

    >>> texts = np.array([b"AIR", b"AIR  ", b"AIRY", b"AI"])
    >>> match_bytes(texts, b"AIR").tolist(), match_bytes(texts, b"AIR", 0xFF - 0x20).tolist()
    ([True, True, True, False], [True, True, False, False])
    """
    if len(start) > texts.itemsize:
        return np.zeros(len(texts), bool)
    width = (texts.itemsize + 7) // 8 * 8
    words = texts.astype(f"S{width}", copy=False)[:, None].view(np.uint64)
    wanted = np.frombuffer(start.ljust(width, b"\0"), np.uint64)
    masks = np.frombuffer((b"\xff" * len(start)).ljust(width, bytes([rest_mask])), np.uint64)
    matches = np.ones(len(texts), bool)
    for place in np.flatnonzero(masks):
        matches &= (words[:, place] & masks[place]) == wanted[place]
    return matches


def without_padding(texts: Array) -> Array:
    """Strip the spaces from the end of each text."""
    if texts.dtype.kind == "S":
        return np.strings.rstrip(texts, b" ")
    return object_array([text.rstrip(b" ") for text in interruptible(texts)])
