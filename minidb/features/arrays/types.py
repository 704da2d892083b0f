r"""The types of arrays. A single value is a tuple, with None for a NULL item.

>>> TEXTS.parse('{a, "b,c", NULL, "NULL"}')
('a', 'b,c', None, 'NULL')
>>> print(TEXTS.format(("", 'say "hi"', None)))
{"","say \"hi\"",NULL}

To cast or compare a column of arrays, all their items are laid end to end as one column of the element type. That type
does the work in one go, and the result is cut into arrays again:

    {1,2}  {}  {3}   ->   1  2  3   ->   '1'  '2'  '3'   ->   {'1','2'}  {}  {'3'}
"""

import re
import struct
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import Any, Self

import numpy as np
from attrs import evolve, field, frozen

from minidb.features.arrays.spelled import Items, NestedType, add_comparisons, counted_bytes, shared_type
from minidb.features.bytea import BYTEA
from minidb.features.characters import CHAR, VARCHAR
from minidb.features.dates.intervals import INTERVAL
from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ
from minidb.features.numeric.type import NUMERIC
from minidb.features.python_values import objects_of, other_parameter, python_parameter
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import skipping_nulls
from minidb.kernel.expressions.registry import CAST_MAKERS, CastRoute, find_cast
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.protocol.framing import Reader
from minidb.kernel.protocol.writers import decode_binary
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Array, Category, Column, SqlType, TypedValue, object_array
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, BLANKS, INTEGER, SMALLINT
from minidb.kernel.types.keys import ordered_bytes
from minidb.kernel.types.names import register_type
from minidb.kernel.types.text import TEXT, UNKNOWN

OTHER_SHAPES = "arrays of arrays, and arrays that do not start at 1"
ARRAY_OID_STEP = 2**30

_QUOTED = r'"((?:[^"\\]|\\.)*+)"'
_BARE = r'((?:\s*+(?:[^"\\{},\s]|\\.))++)'
_ITEM = re.compile(rf"\s*+(?:{_QUOTED}|{_BARE})\s*+(?:,(?!\Z)|\Z)", re.ASCII | re.DOTALL)
_NEEDS_NO_QUOTES = re.compile(r'(?!NULL\Z)[^"\\{},\s]+', re.ASCII | re.IGNORECASE)
_ARRAY_OIDS: dict[int, int] = {}
"""PostgreSQL's oid for the arrays of each built-in type, by the oid of that type."""


@frozen(cache_hash=True)
class ArrayType(NestedType):
    """It has the modifiers of its element, and reads the session if its element does."""

    element: SqlType = field(kw_only=True)
    parse_reads_session: bool = field(default=False, kw_only=True)  # type: ignore[misc]
    format_reads_session: bool = field(default=False, kw_only=True)  # type: ignore[misc]
    can_be_stored: bool = field(default=True, kw_only=True)  # type: ignore[misc]

    category = Category.ARRAY
    zero = ()
    first = 1
    """The subscript of the first item."""

    def __str__(self) -> str:
        return f"{self.element}[]" if self.modifiers else self.name

    @property
    def catalog_oid(self) -> int | None:
        return super().catalog_oid or self.element.catalog_oid

    def in_session(self, settings: Settings, transaction_start: float | None = None) -> Self:
        return evolve(self, element=self.element.in_session(settings, transaction_start))

    # Text and binary formats

    def parse(self, text: str) -> Items:
        stripped = TEXT.as_stored(text).strip(BLANKS)  # this refuses a zero byte
        if re.match(r"\[-?\d+(:-?\d+)?\].*=|\{\s*\{", stripped):
            raise unsupported(OTHER_SHAPES)
        inside = stripped[1:-1] if stripped[1:-1].strip(BLANKS) else ""
        texts, position = [], 0
        while match := _ITEM.match(inside, position):
            check_interrupts()
            quoted, bare = match.groups()
            is_null = bare and bare.upper() == "NULL"
            texts.append(None if is_null else re.sub(r"(?s)\\(.)", r"\1", bare or quoted))
            position = match.end()
        if position < len(inside) or stripped[:1] + stripped[-1:] != "{}":
            raise SqlError(SqlState.INVALID_TEXT_REPRESENTATION, f'malformed array literal: "{text}"')
        return tuple(None if item is None else self.element.parse(item) for item in interruptible(texts))

    def format(self, value: Items) -> str:
        texts = ("NULL" if item is None else quoted_item(self.element.format(item)) for item in interruptible(value))
        return "{" + ",".join(texts) + "}"

    def send(self, value: Items, encoding: Encoding) -> bytes:
        header = struct.pack(">iiI", bool(value), None in value, self.element.oid)
        bounds = struct.pack(">ii", len(value), self.first) if value else b""
        return header + bounds + b"".join(counted_bytes(self.element, item, encoding) for item in interruptible(value))

    def receive(self, data: bytes, encoding: Encoding) -> Items:
        reader = Reader(data)
        dimensions, _, oid = (reader.unsigned(4) for _ in range(3))
        count, first = (reader.unsigned(4), reader.unsigned(4)) if dimensions else (0, self.first)
        if dimensions > 1 or first != self.first:
            raise unsupported(OTHER_SHAPES)
        cells = []
        for _ in interruptible(range(count)):
            size = reader.unsigned(4)
            cells.append(None if size == 2**32 - 1 else reader.take(size))
        if oid != self.element.oid or reader.remaining:
            raise SqlError(SqlState.INVALID_BINARY_REPRESENTATION, "incorrect binary data format in bind parameter")
        return tuple(None if cell is None else decode_binary(self.element, cell, encoding) for cell in cells)

    # Working on all the items of a column at once

    def flattened(self, arrays: Iterable[Items]) -> Column:
        return self.element.column(list(chain.from_iterable(arrays)))

    def map_items(self, column: Column, change: Callable[[Column], Sequence[Any]]) -> list[Items]:
        """Return the arrays with their items changed. `change` gets them all as one column."""
        arrays = self.decode(column)
        changed = iter(change(self.flattened(arrays)))
        return [tuple(islice(changed, len(items))) for items in interruptible(arrays)]

    def comparable(self, *columns: Column) -> list[Array]:
        """Arrays are ordered as words are in a dictionary. So the key of an array is its items' keys, end to end."""
        keys = (self.map_items(column, lambda items: ordered_bytes([items]).tolist()) for column in columns)
        return [object_array(list(map(b"".join, each))) for each in keys]

    @property
    def unmodified(self) -> Self:
        return evolve(super().unmodified, element=self.element.unmodified) if self.modifiers or self.domain else self

    @property
    def literal_type(self) -> Self:
        return evolve(self.unmodified, element=self.element.literal_type, modifiers=self.element.literal_type.modifiers)

    @property
    def typmod(self) -> int:
        return self.element.typmod

    def fit(self, column: Column, explicit: bool) -> Column:
        return self.unmodified.converted(column, lambda items: self.element.fit(items, explicit), self)

    def converted(self, column: Column, convert: Callable[[Column], Column], target: "ArrayType") -> Column:
        """Return arrays of another type. `convert` gets all the items that are not NULL."""
        arrays = self.map_items(column, lambda items: skipping_nulls(convert, [items], target.element).to_list())
        return target.encode(arrays)


def quoted_item(text: str) -> str:
    return text if _NEEDS_NO_QUOTES.fullmatch(text) else '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def array_of(element: SqlType) -> ArrayType:
    """Return the type of the arrays of a type. If that is not built in, its oid leads to theirs by a fixed step."""
    if element.element:
        raise unsupported(OTHER_SHAPES)
    oid = _ARRAY_OIDS.get(element.oid, element.oid + ARRAY_OID_STEP)
    spelled = f"{element.name}[]", f"_{element.short_name}", oid, np.dtype("S"), element.modifiers
    flags = {name: getattr(element, name) for name in ("parse_reads_session", "format_reads_session", "can_be_stored")}
    return ArrayType(*spelled, element=element, **flags)


def add_array_type(element: SqlType, oid: int) -> ArrayType:
    """Register the arrays of a built-in type, so that clients can name them by their oid."""
    _ARRAY_OIDS[element.oid] = oid
    register_type(array_of(element))
    return array_of(element)


SMALLINTS, TEXTS = add_array_type(SMALLINT, 1005), add_array_type(TEXT, 1009)
for _element, _oid in {
    BOOLEAN: 1000, BYTEA: 1001, INTEGER: 1007, CHAR: 1014, VARCHAR: 1015, BIGINT: 1016, REAL: 1021, DOUBLE: 1022,
    TIMESTAMP: 1115, DATE: 1182, TIME: 1183, TIMESTAMPTZ: 1185, INTERVAL: 1187, NUMERIC: 1231,
}.items():  # fmt: skip
    add_array_type(_element, _oid)
add_comparisons(ArrayType)


def _make_cast(source: SqlType, target: SqlType) -> CastRoute | None:
    """An array can be cast wherever its items can."""
    if not (isinstance(source, ArrayType) and isinstance(target, ArrayType) and source.first == target.first):
        return None
    route = None if target.element.is_reference else find_cast(source.element, target.element)
    return route and CastRoute(route.coercion, _cast_items)


def _cast_items(column: Column, target: SqlType) -> Column:
    source = column.type
    assert isinstance(source, ArrayType) and isinstance(target, ArrayType)
    route = find_cast(source.element, target.element)
    assert route is not None
    return source.converted(column, lambda items: route.convert(items, target.element), target)


CAST_MAKERS[Category.ARRAY] = _make_cast


@objects_of.register
def _lists(sql_type: ArrayType, column: Column) -> list[Any]:
    arrays = sql_type.map_items(column, lambda items: objects_of(sql_type.element, items))
    return column.with_none(list(map(list, arrays)))


@other_parameter.register(list)
def _parameter(values: list[Any]) -> TypedValue:
    """As a string does, a list of strings takes its type from the place where it is used. So does an empty list."""
    items = [python_parameter(value) for value in interruptible(values)]
    text = TEXTS.format(tuple(None if value is None else sql_type.format(value) for sql_type, value in items))
    types = list(dict.fromkeys(sql_type for sql_type, _ in items if sql_type != UNKNOWN))
    if not types:
        return TypedValue(UNKNOWN, text)
    element = shared_type(types)
    if element is None:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"a list cannot mix the types {', '.join(map(str, types))}")
    return TypedValue(array_of(element), array_of(element).in_session(Settings()).parse(text))
