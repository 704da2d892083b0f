"""The type of an enum's values, and the functions that list them.

>>> import numpy as np
>>> mood = EnumType("mood", "mood", 16_400, np.dtype("S"), labels=("sad", "ok", "happy"))
>>> mood.comparable(mood.column(["happy", "sad"]))
[array([2, 0])]
"""

from functools import partial

from attrs import field, frozen

from minidb.features.arrays.spelled import CanonicalText, Items, Types, add_comparisons, shared_type
from minidb.features.arrays.types import array_of
from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.kernel.expressions.registry import Function, polymorphic
from minidb.kernel.types.base import Array, Category, Column, bytes_array


@frozen(cache_hash=True)
class EnumType(CanonicalText):
    labels: tuple[str, ...] = field(kw_only=True)

    category = Category.ENUM
    zero = ""

    @property
    def catalog_oid(self) -> int:
        return super().catalog_oid or self.oid

    def parse(self, text: str) -> str:
        if text not in self.labels:
            message = f'invalid input value for enum {self.name}: "{text}"'
            raise SqlError(SqlState.INVALID_TEXT_REPRESENTATION, message, hint=did_you_mean(text, self.labels))
        return str(text)

    def comparable(self, *columns: Column) -> list[Array]:
        """Find each value's position, by a binary search among the labels in alphabetical order."""
        labels = bytes_array([label.encode() for label in self.labels or [self.zero]])
        order = labels.argsort()
        return [order.take(labels.searchsorted(column.values, sorter=order), mode="clip") for column in columns]

    def between(self, low: str | None = None, high: str | None = None) -> Items:
        """Return the labels from one to another. None stands for the first label, or the last."""
        start = None if low is None else self.labels.index(low)
        return self.labels[start : None if high is None else self.labels.index(high) + 1]


def _make_listing(name: str, types: Types) -> Function | None:
    """With one argument, only its type matters. So the usual call is `enum_range(NULL::mood)`."""
    enum = shared_type(types)
    if not isinstance(enum, EnumType) or len(types) > (2 if name == "enum_range" else 1):
        return None

    def listed(*bounds: Column) -> Column:
        if len(bounds) == 2:
            return array_of(enum).encode(list(map(enum.between, *(bound.to_list() for bound in bounds))))
        if name == "enum_range":
            return array_of(enum).encode([enum.labels]).repeat(len(bounds[0]))
        if not enum.labels:
            raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f"enum {enum.name} contains no values")
        return enum.encode([enum.labels[0 if name == "enum_first" else -1]]).repeat(len(bounds[0]))

    return Function(name, (enum,) * len(types), array_of(enum) if name == "enum_range" else enum, listed, strict=False)


add_comparisons(EnumType)
for _name in "enum_range", "enum_first", "enum_last":
    polymorphic(_name, partial(_make_listing, _name), EnumType)
