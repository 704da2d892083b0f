"""Types whose columns hold each value spelled out in bytes, so that the engine can carry and store it as it does text.

    class           a single value is         its bytes are
    CanonicalText   its text, as '{"a": 1}'   that text
    NestedType      a tuple of other values   the pickled tuple

The pickles never leave the server's memory. Clients, dumps and database files get a value's text.
"""

import pickle
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from minidb.kernel.binder.coercion import can_coerce
from minidb.kernel.expressions.functions.aggregates import extreme, first_column
from minidb.kernel.expressions.functions.comparisons import COMPARISONS, compare
from minidb.kernel.expressions.registry import Aggregate, Function, polymorphic
from minidb.kernel.interrupts import interruptible
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter
from minidb.kernel.types.base import Array, Column, SqlType, bytes_array
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.text import TEXT, UNKNOWN
from minidb.kernel.types.wire import NULL_LENGTH, BinaryType

Items: TypeAlias = tuple[Any, ...]
Types: TypeAlias = tuple[SqlType, ...]


class SpelledType(SqlType):
    def spell(self, value: Any) -> bytes:
        return self.format(value).encode()

    def read(self, spelling: bytes) -> Any:
        return self.parse(spelling.decode())

    def encode(self, values: Sequence[Any]) -> Column:
        return Column(self, bytes_array([self.spell(value) for value in interruptible(values)]))

    def decode(self, column: Column) -> list[Any]:
        """Each distinct spelling is read only once. The filler under a NULL may be empty."""
        spellings = column.values.tolist()
        distinct = interruptible(list(set(spellings)))
        values = {spelling: self.read(spelling) if spelling else self.zero for spelling in distinct}
        return [values[spelling] for spelling in spellings]


class CanonicalText(SpelledType):
    """A value is the text that it prints as. A subclass needs only `parse`, which checks a text and tidies it."""

    def format(self, value: str) -> str:
        return value

    def format_all(self, column: Column) -> Array:
        return column.values

    def encode(self, values: Sequence[str]) -> Column:
        return Column(self, TEXT.encode(values).values)

    def read(self, spelling: bytes) -> str:
        return spelling.decode()

    def value_decoder(self, scale: int) -> Callable[[bytes], str]:
        return bytes.decode


class NestedType(SpelledType, BinaryType):
    """An array or a row."""

    equal_means_identical = False  # it may hold 1.0 or 1.00

    def spell(self, value: Items) -> bytes:
        return pickle.dumps(value)

    def read(self, spelling: bytes) -> Any:
        return pickle.loads(spelling)

    def value_decoder(self, scale: int) -> Callable[[bytes], Any]:
        return pickle.loads


def counted_bytes(sql_type: SqlType, value: Any, encoding: Encoding) -> bytes:
    """Return an item as the binary format of an array or a row has it: its length, and then its own binary format."""
    if value is None:
        return struct.pack(">i", NULL_LENGTH)
    data = BinaryWriter(TextWriter(encoding=encoding)).write_value(sql_type, value)
    return struct.pack(">i", len(data)) + data


# Comparisons for a whole family of types


def shared_type(types: Sequence[SqlType]) -> SqlType | None:
    """Return the first of these types to which all the others can be cast implicitly, if there is one."""
    typed = [each for each in types if each != UNKNOWN]
    return next((each for each in typed if all(can_coerce(other, each) for other in typed)), None)


def add_comparisons(family: type[SqlType]) -> None:
    """Give every type of a class the six comparisons, min and max."""

    def make_comparison(name: str, types: Types) -> Function | None:
        both = shared_type(types) if len(types) == 2 else None
        return Function(name, (both, both), BOOLEAN, partial(compare, COMPARISONS[name])) if both else None

    def make_extreme(name: str, types: Types) -> Aggregate | None:
        step = partial(extreme, greatest=name == "max", prefer_first=False)
        return Aggregate(name, types, types[0], step, step, first_column, compares=True) if len(types) == 1 else None

    for name in COMPARISONS:
        polymorphic(name, partial(make_comparison, name), family)
    for name in "min", "max":
        polymorphic(name, partial(make_extreme, name), family)
