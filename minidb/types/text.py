"""text, varchar and char. They stay UTF-8 bytes from the page to the wire, and are decoded only on demand."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from attrs import evolve

from minidb.errors import SqlError, SqlState
from minidb.types.base import Category, Encoded, SqlType, bytes_array
from minidb.types.column import Array, Column, object_array
from minidb.types.writer import Writer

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

    def fit(self, column: Column, explicit: bool) -> Column:
        return self.encode([value.ljust(self.modifiers[0]) for value in self.decode(super().fit(column, explicit))])

    def comparable(self, *columns: Column) -> list[Array]:
        """Stripping every row is slow. Against a few values, such as a constant, it is enough to pad those alike."""
        first, *others = columns
        if len(others) == 1 and len(first) > 1 and (others[0].is_constant or 0 < len(others[0]) * 10 < len(first)):
            few = without_padding(others[0].values[:1] if others[0].is_constant else others[0].values)
            width = _common_width(first.values) if first.is_packed and few.dtype != object else 0
            if width and _common_width(padded := np.strings.ljust(few, width)) == width:
                return [first.values, np.broadcast_to(padded, len(others[0]))]
        return [without_padding(column.values) for column in columns]


class UnknownType(TextType):
    """The type of `'...'` and NULL until the place where they are used decides it."""

    category = Category.UNKNOWN


TEXT = TextType("text", "text", 25, np.dtype("S"))
VARCHAR = VarcharType("character varying", "varchar", 1043, np.dtype("S"))
CHAR = CharType("character", "bpchar", 1042, np.dtype("S"))
UNKNOWN = UnknownType("unknown", "unknown", 705, np.dtype("S"))


def _common_width(texts: Array) -> int:
    """How many bytes every text has. It is 0 if they differ, or if some byte would sort before a padding space.

    >>> _common_width(np.array([b"AIR ", b"MAIL"], "S8")), _common_width(np.array([b"AIR", b"MAIL"]))
    (4, 0)
    """
    width, grid = len(texts[0]), np.ascontiguousarray(texts).view(np.uint8)
    has_longer = width < texts.itemsize and grid[width :: texts.itemsize].any()
    return width if not has_longer and np.count_nonzero(grid >= ord(" ")) == width * len(texts) else 0


def without_padding(texts: Array) -> Array:
    if texts.dtype == "S1":
        return np.asarray(texts.view(np.uint8) * (texts.view(np.uint8) != ord(" "))).view("S1")
    if texts.dtype.kind == "S":
        return np.strings.rstrip(texts, b" ")
    return object_array([text.rstrip(b" ") for text in texts.tolist()])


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
