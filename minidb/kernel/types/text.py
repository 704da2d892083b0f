"""text, varchar and char. They stay UTF-8 bytes from the page to the wire, and are decoded only on demand."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from attrs import evolve

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.guard import paced, require
from minidb.kernel.types.base import MAX_PACKED_BYTES, Category, Encoded, SqlType, bytes_array
from minidb.kernel.types.column import Array, Column, object_array
from minidb.kernel.types.writer import Writer

MAX_DECLARED_LENGTH = 10_485_760


class TextType(SqlType):
    category = Category.STRING
    zero = ""

    def parse(self, text: str) -> str:
        return text

    def format(self, value: str) -> str:
        return value

    def encode(self, values: Sequence[str]) -> Column:
        try:
            items = [value.encode() for value in values]
        except UnicodeEncodeError as error:
            raise invalid_bytes(error.object[error.start].encode(errors="surrogatepass")) from None
        if b"\0" in b"".join(items):  # packed text could not tell it from padding
            raise invalid_bytes(b"\0")
        return Column(self, bytes_array(items))

    def decode(self, column: Column) -> list[str]:
        if not column.is_packed:
            require(column.size)  # rows that share one value would each get their own
        return [item.decode() for item in column.values.tolist()]

    def parse_all(self, texts: Array) -> Column:
        return Column(self, texts)

    def format_all(self, column: Column) -> Array:
        return column.values

    def send(self, column: Column, writer: Writer[Encoded]) -> Encoded:
        return writer.write_text(column)


class VarcharType(TextType):
    """Text with an optional limit on its length in characters."""

    def modified(self, modifiers: tuple[int, ...]) -> Self:
        if len(modifiers) != 1 or not 1 <= modifiers[0] <= MAX_DECLARED_LENGTH:
            message = f"length for type {self.name} must be one number from 1 to {MAX_DECLARED_LENGTH}"
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message)
        return evolve(self, modifiers=modifiers)

    @property
    def typmod(self) -> int:
        return self.modifiers[0] + 4 if self.modifiers else -1

    def fit(self, column: Column, explicit: bool) -> Column:
        (limit,) = self.modifiers
        if column.is_packed and np.strings.str_len(column.values).max(initial=0) <= limit:
            return column  # no more bytes than the limit, so no more characters either
        values = self.decode(column)
        if not explicit and any(value[limit:].strip(" ") for value in values):
            raise SqlError(SqlState.STRING_DATA_RIGHT_TRUNCATION, f"value too long for type {self}")
        return self.encode([value[:limit] for value in values])


class CharType(VarcharType):
    """Text padded with spaces to its length. The spaces are stored and shown, but never compared."""

    @property
    def has_several_spellings(self) -> bool:
        return not self.modifiers

    def fit(self, column: Column, explicit: bool) -> Column:
        column, (length,) = super().fit(column, explicit), self.modifiers
        if column.is_packed and len(column) and length <= MAX_PACKED_BYTES and column.values.tobytes().isascii():
            return Column(self, np.strings.ljust(column.values, length))
        require(2 * length * len(column))
        return self.encode([value.ljust(length) for value in self.decode(column)])

    def comparable(self, *columns: Column) -> list[Array]:
        return [without_padding(column.values) for column in columns]


class UnknownType(TextType):
    """The type of `'...'` and NULL until the place where they are used decides it."""

    category = Category.UNKNOWN


TEXT = TextType("text", "text", 25, np.dtype("S"))
VARCHAR = VarcharType("character varying", "varchar", 1043, np.dtype("S"))
CHAR = CharType("character", "bpchar", 1042, np.dtype("S"))
UNKNOWN = UnknownType("unknown", "unknown", 705, np.dtype("S"))


def match_bytes(texts: Array, start: bytes, rest_mask: int = 0) -> Array:
    """Which packed texts begin with `start`, and have no bit of `rest_mask` in any byte after it.

    NumPy compares strings byte by byte, so this looks at them as 64-bit words. A space is the one bit 0x20.

    >>> texts = np.array([b"AIR", b"AIR  ", b"AIRY", b"AI"])
    >>> match_bytes(texts, b"AIR").tolist(), match_bytes(texts, b"AIR", 0xFF - 0x20).tolist()
    ([True, True, True, False], [True, True, False, False])
    """
    if len(start) > texts.itemsize:
        return np.zeros(len(texts), bool)
    width = -(-texts.itemsize // 8) * 8
    words = texts.astype(f"S{width}", copy=False)[:, None].view(np.uint64)
    wanted = np.frombuffer(start.ljust(width, b"\0"), np.uint64)
    masks = np.frombuffer((b"\xff" * len(start)).ljust(width, bytes([rest_mask])), np.uint64)
    matches = np.ones(len(texts), bool)
    for place in np.flatnonzero(masks):
        matches &= (words[:, place] & masks[place]) == wanted[place]
    return matches


def equals_text(texts: Column, value: bytes) -> Array:
    """Which rows of a packed column equal one value. A char's padding is masked, which is quicker than stripping it."""
    padding = b" " if isinstance(texts.type, CharType) else b"\0"
    return match_bytes(texts.values, value.rstrip(padding), 0xFF - ord(padding))


def without_padding(texts: Array) -> Array:
    if texts.dtype.kind == "S":
        return np.strings.rstrip(texts, b" ")
    return object_array([text.rstrip(b" ") for text in paced(texts)])


def decode_utf8(data: bytes) -> str:
    """Bytes from outside as text, or the error that names the bytes that are not text."""
    if b"\0" in data:
        raise invalid_bytes(b"\0")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise invalid_bytes(data[error.start : error.end]) from None


def invalid_bytes(data: bytes) -> SqlError:
    spelled = " ".join(f"0x{byte:02x}" for byte in data)
    return SqlError(SqlState.CHARACTER_NOT_IN_REPERTOIRE, f'invalid byte sequence for encoding "UTF8": {spelled}')
