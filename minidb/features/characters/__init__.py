"""The types varchar(n) and char(n): text with a limit on its length.

The limit is a type modifier, which `fit` applies when a value is cast or stored. A varchar has no operators of its own,
and is compared as text. A char is padded with spaces, which comparisons ignore.

This feature adds two types with `add_type`, and their keywords to the grammar.
"""

from typing import Self

import numpy as np
from attrs import evolve

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions import add_type
from minidb.kernel.expressions.functions.aggregates import register_extremes
from minidb.kernel.expressions.functions.comparisons import register_value_comparisons
from minidb.kernel.expressions.registry import BINARY_COERCIBLE
from minidb.kernel.memory_tracker import check_room
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, Column
from minidb.kernel.types.text import TEXT, TextType, match_bytes, without_padding

IN_WORKERS = True


MAX_DECLARED_LENGTH = 10_485_760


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
        column, (length,) = super().fit(column, explicit), self.modifiers
        if column.is_packed and len(column) and length <= MAX_PACKED_BYTES and column.values.tobytes().isascii():
            return Column(self, np.strings.ljust(column.values, length))
        check_room(2 * length * len(column))
        return self.encode([value.ljust(length) for value in self.decode(column)])

    def comparable(self, *columns: Column) -> list[Array]:
        return [without_padding(column.values) for column in columns]

    def equals(self, texts: Array, value: bytes) -> Array:
        """Masking out the one bit of a space is quicker than stripping the padding."""
        return match_bytes(texts, value.rstrip(b" "), rest_mask=0xFF - ord(" "))

    def cast_to_text(self, column: Column) -> Array:
        return without_padding(column.values)

    @property
    def equal_means_identical(self) -> bool:
        """With a declared length, equal values have the same padding."""
        return bool(self.modifiers)


VARCHAR = VarcharType("character varying", "varchar", 1043, np.dtype("S"))


CHAR = CharType("character", "bpchar", 1042, np.dtype("S"))


add_type(VARCHAR, is_compared=False)
BINARY_COERCIBLE.add((VARCHAR, TEXT))

add_type(CHAR, has_extremes=False)
register_value_comparisons(CHAR, key=lambda text: text.rstrip(" "))
register_extremes(CHAR, prefer_first=True)
