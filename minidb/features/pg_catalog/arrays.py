"""Arrays of one dimension, of the types that pg_catalog has arrays of. A single value is a tuple.

A column holds their text, `{1,2}`, and every function here takes that apart a row at a time. That suits a catalog, and
is why no table may have such a column.
"""

import re
import struct
from collections.abc import Iterator
from functools import partial
from itertools import permutations
from typing import Annotated, Any, TypeAlias

import numpy as np
from attrs import field, frozen

from minidb.features.characters import VARCHAR
from minidb.features.pg_catalog.types import LETTER, NAME, OID, SpelledType
from minidb.features.python_values import objects_of
from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions import registry
from minidb.kernel.expressions.functions.comparisons import register_comparisons
from minidb.kernel.expressions.registry import Aggregate, CastRoute, Groups, find_cast
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.protocol.framing import Reader
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter, decode_binary
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Array, Column, bytes_array
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.integers import BIGINT, BLANKS, INTEGER, SMALLINT
from minidb.kernel.types.names import register_type
from minidb.kernel.types.text import TEXT
from minidb.kernel.types.wire import BinaryType

Items: TypeAlias = tuple[Any, ...]

_QUOTED = r'"((?:[^"\\]|\\.)*+)"'
_BARE = r'((?:\s*+(?:[^"\\{},\s]|\\.))++)'
_ITEM = re.compile(rf"\s*+(?:{_QUOTED}|{_BARE})\s*+(?:,(?!\Z)|\Z)", re.ASCII | re.DOTALL)


@frozen
class ArrayType(SpelledType, BinaryType):
    r"""
    >>> TEXTS.parse('{a, "b,c", NULL, "NULL"}')
    ('a', 'b,c', None, 'NULL')
    >>> print(TEXTS.format(("", 'say "hi"', None)))
    {"","say \"hi\"",NULL}
    """

    element: SqlType = field(kw_only=True)

    category = Category.ARRAY
    zero = ()
    can_be_stored = False
    first = 1
    """The first item's subscript."""

    def parse(self, text: str) -> Items:
        stripped = text.strip(BLANKS)
        if re.match(r"\[|\{\s*\{", stripped):
            raise unsupported("arrays of arrays, and arrays with bounds")
        inside, items, position = stripped[1:-1] if stripped[1:-1].strip(BLANKS) else "", [], 0
        while match := _ITEM.match(inside, position):
            check_interrupts()
            quoted, bare = match.groups()
            item = re.sub(r"(?s)\\(.)", r"\1", bare or quoted)
            items.append(None if bare and bare.upper() == "NULL" else self.element.parse(item))
            position = match.end()
        if position < len(inside) or stripped[:1] + stripped[-1:] != "{}":
            raise SqlError(SqlState.INVALID_TEXT_REPRESENTATION, f'malformed array literal: "{text}"')
        return tuple(items)

    def format(self, value: Items) -> str:
        return "{" + ",".join("NULL" if item is None else _quoted(self.element.format(item)) for item in value) + "}"

    def comparable(self, *columns: Column) -> list[Array]:
        keys = (
            ["".join(map(_sort_key, items)).encode() for items in interruptible(self.decode(each))] for each in columns
        )
        return [bytes_array(column) for column in keys]

    def send(self, value: Items, encoding: Encoding) -> bytes:
        writer = BinaryWriter(TextWriter(encoding=encoding))
        header = struct.pack(">iiI", bool(value), None in value, self.element.oid)
        parts = [header, struct.pack(">ii", len(value), self.first)] if value else [header]
        for item in value:
            data = b"" if item is None else writer.write_value(self.element, item)
            parts += struct.pack(">i", -1 if item is None else len(data)), data
        return b"".join(parts)

    def receive(self, data: bytes, encoding: Encoding) -> Items:
        reader = Reader(data)
        dimensions, _, oid = (reader.unsigned(4) for _ in range(3))
        count, first = (reader.unsigned(4), reader.unsigned(4)) if dimensions else (0, self.first)
        if dimensions > 1 or first != self.first:
            raise unsupported("arrays of arrays, and arrays with bounds")
        cells = [
            None if (size := reader.unsigned(4)) == 2**32 - 1 else reader.take(size)
            for _ in interruptible(range(count))
        ]
        if oid != self.element.oid or reader.remaining:
            raise SqlError(SqlState.INVALID_BINARY_REPRESENTATION, "incorrect binary data format in bind parameter")
        return tuple(None if cell is None else decode_binary(self.element, cell, encoding) for cell in cells)


@objects_of.register
def _lists(sql_type: ArrayType, column: Column) -> list[Any]:
    return column.with_none([list(items) for items in sql_type.decode(column)])


class VectorType(ArrayType):
    """An older kind of array, in which pg_index lists its columns. It prints as `1 3`."""

    first = 0

    def parse(self, text: str) -> Items:
        return tuple(map(self.element.parse, text.split()))

    def format(self, value: Items) -> str:
        return " ".join(map(self.element.format, value))


def _sort_key(item: str | int | None) -> str:
    """Laid end to end, these order arrays item by item. Here NULL equals NULL, and comes after every value.

    >>> [_sort_key(item) for item in ("ab", -1, None)]
    ['6162,', '7fffffffffffffff,', 'z']
    """
    return "z" if item is None else f"{item.encode().hex()}," if isinstance(item, str) else f"{item + 2**63:016x},"


def _quoted(text: str) -> str:
    if text.upper() != "NULL" and re.fullmatch(r'[^"\\{},\s]+', text, re.ASCII):
        return text
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def _array_type(element: SqlType, oid: int) -> ArrayType:
    return ArrayType(f"{element.name}[]", f"_{element.short_name}", oid, np.dtype("S"), element=element)


ARRAYS = (
    _array_type(BOOLEAN, 1000),
    LETTERS := _array_type(LETTER, 1002),
    NAMES := _array_type(NAME, 1003),
    SMALLINTS := _array_type(SMALLINT, 1005),
    _array_type(INTEGER, 1007),
    TEXTS := _array_type(TEXT, 1009),
    _array_type(VARCHAR, 1015),
    _array_type(BIGINT, 1016),
    OIDS := _array_type(OID, 1028),
)
ELEMENTS = tuple(array.element for array in ARRAYS)
INT2VECTOR = VectorType("int2vector", "int2vector", 22, np.dtype("S"), element=SMALLINT)
OIDVECTOR = VectorType("oidvector", "oidvector", 30, np.dtype("S"), element=OID)
VECTORS = INT2VECTOR, OIDVECTOR

AnyArray = Annotated[Items, ARRAYS]
Element = Annotated[Any, ELEMENTS]
ArrayOrVector = Annotated[Items, ARRAYS + VECTORS]
Vector = Annotated[Items, VECTORS]


@scalar_function
def array(*items: Element | None) -> AnyArray:
    return items


@scalar_function_named("{}[{}]")
def subscript(items: AnyArray, index: Integer) -> Element | None:
    return items[index - 1] if 1 <= index <= len(items) else None


@scalar_function_named("{}[{}]")
def vector_subscript(items: Vector, index: Integer) -> Annotated[int, (SMALLINT, OID)] | None:
    return subscript(items, index + 1)


@scalar_function
def cardinality(items: ArrayOrVector) -> Integer:
    return len(items)


@scalar_function
def array_length(items: ArrayOrVector, dimension: Integer) -> Integer | None:
    return len(items) if items and dimension == 1 else None


@scalar_function
def array_upper(items: AnyArray, dimension: Integer) -> Integer | None:
    return array_length(items, dimension)


@scalar_function
def array_position(items: AnyArray | None, item: Element | None) -> Integer | None:
    return items.index(item) + 1 if items and item in items else None


@scalar_function
def array_cat(left: AnyArray | None, right: AnyArray | None) -> AnyArray | None:
    return right if left is None else left + (right or ())


@scalar_function
def array_append(items: AnyArray | None, item: Element | None) -> AnyArray:
    return (*(items or ()), item)


@scalar_function
def array_prepend(item: Element | None, items: AnyArray | None) -> AnyArray:
    return (item, *(items or ()))


@scalar_function
def array_to_string(items: ArrayOrVector | None, separator: str | None, for_null: str | None = None) -> str | None:
    if items is None or separator is None:
        return None
    shown = (for_null if item is None else item for item in items if (item, for_null) != (None, None))
    return separator.join(BOOLEAN.format(item) if isinstance(item, bool) else str(item) for item in shown)


def unnest(element: SqlType, items: Items) -> Iterator[Column]:
    return (element.column(items[start : start + BATCH_ROWS]) for start in range(0, len(items), BATCH_ROWS))


def generate_subscripts(first: int, items: Items, dimension: int) -> Iterator[Column]:
    return unnest(INTEGER, tuple(range(first, first + len(items))) if dimension == 1 else ())


def _gather(array_type: ArrayType, groups: Groups, column: Column) -> list[Column]:
    """array_agg. The column has its items, or else the arrays that were made from earlier batches."""
    lists: list[list[Any]] = [[] for _ in interruptible(range(groups.count))]
    for group, value in zip(interruptible(groups.of_row.tolist()), column.to_list(), strict=True):
        lists[group] += value or () if column.type == array_type else [value]
    return [array_type.column([tuple(items) or None for items in lists])]


def _convert(source: ArrayType, target: ArrayType, route: CastRoute, column: Column) -> Column:
    def converted(items: Items) -> Items:
        present = source.element.encode([item for item in items if item is not None])
        values = iter(route.convert(present, target.element).to_list())
        return tuple(None if item is None else next(values) for item in items)

    return target.encode([converted(items) for items in interruptible(column.to_list())])


for _type in ARRAYS + VECTORS:
    register_type(_type)
    register_comparisons(_type)
    registry.table_function("unnest", _type, returns=_type.element)(partial(unnest, _type.element))
    registry.table_function("generate_subscripts", _type, INTEGER, returns=INTEGER)(
        partial(generate_subscripts, _type.first)
    )
for _type in ARRAYS:
    _step = partial(_gather, _type)
    registry.register(
        Aggregate(
            "array_agg", (_type.element,), _type, _step, _step, lambda state: state, strict=False, depends_on_order=True
        )
    )
for _source, _target in permutations(ARRAYS, 2):
    if _route := find_cast(_source.element, _target.element):
        registry.cast(_source, _target, _route.coercion)(partial(_convert, _source, _target, _route))
