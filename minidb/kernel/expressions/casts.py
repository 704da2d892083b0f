"""Which casts exist. Some are registered; any other to or from text goes by way of the value's printed form."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minidb.kernel.expressions.registry import CASTS, VALUE_CASTS, Coercion
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Column
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.text import CHAR, TEXT, VARCHAR, without_padding


class CastRoute(NamedTuple):
    coercion: Coercion
    convert: Callable[[Column, SqlType], Column]


def find_cast(source: SqlType, target: SqlType) -> CastRoute | None:
    source, target = source.unmodified, target.unmodified
    if source == target:
        return CastRoute(Coercion.IMPLICIT, _unchanged)
    if (source, target) in CASTS:
        return CastRoute(CASTS[source, target][0], _by_registered_cast)
    if target.category is Category.STRING:
        return CastRoute(Coercion.IMPLICIT if source.category is Category.STRING else Coercion.ASSIGNMENT, to_text)
    if source.category is Category.STRING:
        return CastRoute(Coercion.EXPLICIT, _from_text)
    return None


def find_value_cast(source: SqlType, target: SqlType, convert: object) -> Callable[..., Any] | None:
    """Return the function that does to a single value what `convert` does to a column, if there is one."""
    if convert is _unchanged and not target.modifiers:
        return _same_value
    if convert is to_text and source.unmodified == VARCHAR and target == TEXT:
        return _same_value
    return VALUE_CASTS.get((source.unmodified, target)) if convert is _by_registered_cast else None


def _same_value(value: Any) -> Any:
    return value


def to_encoding(encoding: Encoding, column: Column, target: SqlType) -> Column:
    """Text as a bytea of the bytes that would be stored."""
    return Column(target, encoding.all_from_utf8(column.values).astype(object))


def to_text(column: Column, target: SqlType) -> Column:
    if column.type == BOOLEAN:
        return Column(target, np.where(column.values, b"true", b"false"))
    texts = column.type.format_all(column)
    return target.parse_all(without_padding(texts) if column.type.unmodified == CHAR else texts)


def _from_text(column: Column, target: SqlType) -> Column:
    return target.parse_all(column.values)


def _unchanged(column: Column, target: SqlType) -> Column:
    return column


def _by_registered_cast(column: Column, target: SqlType) -> Column:
    return CASTS[column.type.unmodified, target][1](column)
