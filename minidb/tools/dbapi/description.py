"""How a cursor describes its columns, and PEP 249's names for types and their constructors."""

from __future__ import annotations

import datetime
from typing import NamedTuple

from minidb.kernel.types.base import Category, Field
from minidb.kernel.types.names import BUILT_IN_TYPES


class TypeGroup:
    """Equal to the `type_code` of every type in some categories."""

    def __init__(self, *categories: Category) -> None:
        self._categories = categories

    def __eq__(self, other: object) -> bool:
        return other is self or any(other == each.oid for each in BUILT_IN_TYPES if each.category in self._categories)

    def __hash__(self) -> int:
        return hash(self._categories)


STRING = TypeGroup(Category.STRING)
BINARY = TypeGroup(Category.BINARY)
NUMBER = TypeGroup(Category.NUMBER)
DATETIME = TypeGroup(Category.DATETIME, Category.TIMESPAN)
ROWID = TypeGroup()

Date, Time, Timestamp, Binary = datetime.date, datetime.time, datetime.datetime, bytes
DateFromTicks, TimestampFromTicks = Date.fromtimestamp, Timestamp.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:  # noqa: N802 (PEP 249 names it)
    return TimestampFromTicks(ticks).time()


class ColumnDescription(NamedTuple):
    name: str
    type_code: int
    """PostgreSQL's number for the type."""
    display_size: int | None = None
    internal_size: int | None = None
    precision: int | None = None
    scale: int | None = None
    null_ok: bool | None = None


def describe(field: Field) -> ColumnDescription:
    first, second, *_ = (*field.type.modifiers, None, None)
    if field.type.category is Category.STRING:
        return ColumnDescription(field.name, field.type.oid, display_size=first)
    scale = second if field.type.category is Category.NUMBER else None
    return ColumnDescription(field.name, field.type.oid, precision=first, scale=scale)
