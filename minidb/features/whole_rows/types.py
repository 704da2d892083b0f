"""The types of rows. A single value is a tuple, with None for a NULL field.

>>> from minidb.kernel.types.text import TEXT
>>> print(record_type([Field("a", TEXT), Field("b", TEXT), Field("c", TEXT)]).format(("x", None, 'say "hi" ')))
(x,,"say ""hi"" ")
"""

import re
import struct
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self

import numpy as np
from attrs import evolve, field, frozen

from minidb.features.arrays.spelled import Items, NestedType, add_comparisons, counted_bytes
from minidb.features.python_values import objects_of
from minidb.kernel.catalog.table import Relation
from minidb.kernel.errors import unsupported
from minidb.kernel.expressions.nodes import Cast, Constant
from minidb.kernel.expressions.registry import CAST_MAKERS, CastRoute, Coercion, find_cast
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Array, Category, Column, Field, SqlType
from minidb.kernel.types.collated import CollatedText, relabelled
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.keys import ordered_bytes


@frozen(cache_hash=True)
class RecordType(NestedType):
    fields: tuple[Field, ...] = field(default=(), kw_only=True)
    collations: tuple[tuple[int, Collation], ...] = field(default=(), kw_only=True)
    """The position and the collation of each field of text that is not ordered by its bytes."""
    table_oid: int | None = field(default=None, kw_only=True)

    category = Category.RECORD
    can_be_stored = False

    @property
    def zero(self) -> Items:
        return (None,) * len(self.fields)

    @property
    def format_reads_session(self) -> bool:  # type: ignore[override]
        return any(each.type.format_reads_session for each in self.fields)

    @property
    def is_comparable(self) -> bool:
        return all(each.type.is_comparable for each in self.fields)

    @property
    def catalog_oid(self) -> int | None:
        return self.table_oid

    def in_session(self, settings: Settings, transaction_start: float | None = None) -> Self:
        local = [each._replace(type=each.type.in_session(settings, transaction_start)) for each in self.fields]
        return evolve(self, fields=tuple(local))

    def parse(self, text: str) -> NoReturn:
        raise unsupported("reading a row from text", hint="Write ROW(...).")

    def receive(self, data: bytes, encoding: Encoding) -> NoReturn:
        raise unsupported("a row as a parameter")

    def format(self, value: Items) -> str:
        pairs = zip(self.fields, value, strict=True)
        return "(" + ",".join("" if item is None else _quoted(each.type.format(item)) for each, item in pairs) + ")"

    def send(self, value: Items, encoding: Encoding) -> bytes:
        pairs = zip(self.fields, value, strict=True)
        parts = [struct.pack(">I", each.type.oid) + counted_bytes(each.type, item, encoding) for each, item in pairs]
        return struct.pack(">i", len(parts)) + b"".join(parts)

    def taken_apart(self, column: Column) -> list[Column]:
        """Return a column for each field."""
        rows = self.decode(column)
        return [each.type.column([row[position] for row in rows]) for position, each in enumerate(self.fields)]

    def put_together(self, columns: Sequence[Column]) -> Column:
        return self.encode(list(zip(*(column.to_list() for column in columns), strict=True)))

    def comparable(self, *columns: Column) -> list[Array]:
        """Rows are ordered field by field, as the keys of an index are. Here NULL equals NULL."""
        keys = []
        for column in columns:
            parts = self.taken_apart(column)
            for position, collation in self.collations:
                parts[position] = relabelled(parts[position], CollatedText.of(parts[position].type, collation))
            keys.append(ordered_bytes(parts).astype(object))
        return keys


RECORD = RecordType("record", "record", 2249, np.dtype("S"))
"""The type that SQL calls `record`, which does not say what its fields are."""


def record_type(fields: Iterable[Field]) -> RecordType:
    return evolve(RECORD, fields=tuple(fields))


def row_type(relation: Relation) -> RecordType:
    fields = tuple(Field(column.name, column.type) for column in relation.columns)
    return evolve(RECORD, name=relation.name, fields=fields, table_oid=relation.oid)


def _quoted(text: str) -> str:
    return text if re.fullmatch(r'[^"\\(),\s]+', text, re.ASCII) else '"' + re.sub(r'(["\\])', r"\1\1", text) + '"'


def _make_cast(source: SqlType, target: SqlType) -> CastRoute | None:
    """A row can be cast wherever its fields can. They are matched by position."""
    if len(source.fields) != len(target.fields):
        return None
    routes = [find_cast(old.type, new.type) for old, new in zip(source.fields, target.fields, strict=True)]
    coercions = [route.coercion for route in routes if route]
    return CastRoute(max([Coercion.IMPLICIT, *coercions]), _cast_fields) if all(routes) else None


def _cast_fields(column: Column, target: SqlType) -> Column:
    assert isinstance(column.type, RecordType) and isinstance(target, RecordType)
    parts = []
    for part, new in zip(column.type.taken_apart(column), target.fields, strict=True):
        route = find_cast(part.type, new.type)
        assert route is not None
        parts.append(Cast(new.type, route.convert, False, arguments=(Constant(part.type, None),)).apply(part))
    return target.put_together(parts)


CAST_MAKERS[Category.RECORD] = _make_cast
add_comparisons(RecordType)


@objects_of.register
def _tuples(sql_type: RecordType, column: Column) -> list[Any]:
    parts = [objects_of(part.type, part) for part in sql_type.taken_apart(column)]
    return column.with_none(list(zip(*parts, strict=True)) or [None] * len(column))
