"""Which cast to use between two types.

Some casts are registered, such as those among the numbers. Any type can also be cast to text by printing its values,
and from text by parsing them, so a new type has those two casts for free.

>>> import minidb.kernel.expressions.functions
>>> from minidb.kernel.types.integers import BIGINT, INTEGER
>>> from minidb.kernel.types.text import TEXT
>>> [find_cast(source, INTEGER).coercion.name for source in (INTEGER, BIGINT, TEXT)]
['IMPLICIT', 'ASSIGNMENT', 'EXPLICIT']
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from minidb.kernel.expressions.registry import BINARY_COERCIBLE, CASTS, VALUE_CASTS, Coercion
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.column import Column


class CastRoute(NamedTuple):
    coercion: Coercion
    convert: Callable[[Column, SqlType], Column]


def find_cast(source: SqlType, target: SqlType) -> CastRoute | None:
    source, target = source.unmodified, target.unmodified
    if source == target:
        return CastRoute(Coercion.IMPLICIT, _unchanged)
    if (source, target) in CASTS:
        coercion, _ = CASTS[source, target]
        return CastRoute(coercion, _by_registered_cast)
    if target.category is Category.STRING:
        coercion = Coercion.IMPLICIT if source.category is Category.STRING else Coercion.ASSIGNMENT
        return CastRoute(coercion, to_text)
    if source.category is Category.STRING:
        return CastRoute(Coercion.EXPLICIT, _from_text)
    return None


def find_value_cast(source: SqlType, target: SqlType, convert: object) -> Callable[..., Any] | None:
    """Return the function that does to a single value what `convert` does to a column, if there is one."""
    if convert is _unchanged and not target.modifiers:
        return _same_value
    if convert is to_text and (source.unmodified, target) in BINARY_COERCIBLE:
        return _same_value
    return VALUE_CASTS.get((source.unmodified, target)) if convert is _by_registered_cast else None


def _same_value(value: Any) -> Any:
    return value


def to_text(column: Column, target: SqlType) -> Column:
    return target.parse_all(column.type.cast_to_text(column))


def _from_text(column: Column, target: SqlType) -> Column:
    return target.parse_all(column.values)


def _unchanged(column: Column, target: SqlType) -> Column:
    return column


def _by_registered_cast(column: Column, target: SqlType) -> Column:
    """A plan holds this function and not the cast itself, so that it can be sent to a worker."""
    _, convert = CASTS[column.type.unmodified, target]
    return convert(column)
