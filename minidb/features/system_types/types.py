"""oid, name, "char" and the two vectors, with their casts."""

import re
from functools import partial
from typing import Annotated

import numpy as np

from minidb.features.arrays.spelled import Items, SpelledType
from minidb.features.arrays.types import ArrayType, add_array_type
from minidb.features.characters import CHAR, VARCHAR
from minidb.features.scalar_functions import Integer, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions import registry
from minidb.kernel.expressions.functions.aggregates import register_extremes
from minidb.kernel.expressions.functions.comparisons import register_comparisons
from minidb.kernel.expressions.registry import Coercion, to_text
from minidb.kernel.parser.lexer import truncate
from minidb.kernel.types.base import Array, Category, Column, SqlType
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.integers import BIGINT, BLANKS, INTEGER, SMALLINT
from minidb.kernel.types.names import register_type
from minidb.kernel.types.text import TEXT, TextType
from minidb.kernel.types.wire import BinaryType, FixedWidthType

STRINGS = (TEXT, VARCHAR, CHAR)


class OidType(FixedWidthType):
    """An unsigned number of 32 bits. A negative one wraps around."""

    category = Category.NUMBER

    def parse(self, text: str) -> int:
        if not re.fullmatch(r"[+-]?[0-9]+", stripped := text.strip(BLANKS)):
            raise self.invalid(text)
        if not -(2**31) <= (value := float(stripped)) < 2**32:
            raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, f'value "{text}" is out of range for type oid')
        return int(value) % 2**32

    def format(self, value: int) -> str:
        return str(value)


class NameType(TextType):
    """Text that is cut to the length of an identifier."""

    def parse(self, text: str) -> str:
        return truncate(text.encode())

    def parse_all(self, texts: Array) -> Column:
        return SqlType.parse_all(self, texts)


class LetterType(SpelledType, BinaryType):
    """One character or none. SQL calls it "char", with the quotes."""

    category = Category.BINARY
    zero = ""

    def parse(self, text: str) -> str:
        if not text[:1].isascii() or re.fullmatch(r"\\[0-7]{3}", text):
            raise unsupported('a "char" that is not plain ASCII')
        return text[:1]

    def format(self, value: str) -> str:
        return value

    def send(self, value: str, encoding: Encoding) -> bytes:
        return value.encode() or b"\0"

    def receive(self, data: bytes, encoding: Encoding) -> str:
        return self.parse(data.rstrip(b"\0").decode("latin-1"))


class VectorType(ArrayType):
    """An older kind of array, in which pg_index lists its columns. It prints as `1 3`."""

    first = 0

    def parse(self, text: str) -> Items:
        return tuple(map(self.element.parse, text.split()))

    def format(self, value: Items) -> str:
        return " ".join(map(self.element.format, value))


OID = OidType("oid", "oid", 26, np.dtype(np.uint32))
NAME = NameType("name", "name", 19, np.dtype("S"))
LETTER = LetterType('"char"', "char", 18, np.dtype("S"))
INT2VECTOR = VectorType("int2vector", "int2vector", 22, np.dtype("S"), element=SMALLINT, can_be_stored=False)
OIDVECTOR = VectorType("oidvector", "oidvector", 30, np.dtype("S"), element=OID, can_be_stored=False)
OIDS, NAMES, LETTERS = add_array_type(OID, 1028), add_array_type(NAME, 1003), add_array_type(LETTER, 1002)

Oid = Annotated[int, OID]
Name = Annotated[str, NAME]


@scalar_function_named("{}[{}]")
def letter_of(name: Name, index: Integer) -> Annotated[str, LETTER] | None:
    """A name is also an array of 64 letters, which starts at 0."""
    return LETTER.parse(name[index : index + 1]) if 0 <= index < 64 else None


@registry.cast(SMALLINT, OID, Coercion.IMPLICIT)
@registry.cast(INTEGER, OID, Coercion.IMPLICIT)
@registry.cast(BIGINT, OID, Coercion.IMPLICIT)
def to_oid(column: Column) -> Column:
    if column.type == BIGINT and ((column.values < 0) | (column.values >= 2**32)).any():
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "OID out of range")
    return _converted(OID, column)


def _converted(target: SqlType, column: Column) -> Column:
    return Column(target, column.values.astype(target.dtype))


def _parsed(target: SqlType, column: Column) -> Column:
    return target.parse_all(to_text(column, TEXT).values)


for _integer in INTEGER, BIGINT:
    registry.cast(OID, _integer, Coercion.ASSIGNMENT)(partial(_converted, _integer))
for _string in STRINGS:
    registry.cast(_string, LETTER, Coercion.ASSIGNMENT)(partial(_parsed, LETTER))
registry.cast(LETTER, TEXT, Coercion.IMPLICIT)(partial(_parsed, TEXT))
for _type in OID, NAME, LETTER:
    register_type(_type)
    register_comparisons(_type)
register_extremes(OID)
register_type(INT2VECTOR)
register_type(OIDVECTOR)
