"""Text as a collation sees it: the same bytes, under a type that compares them in another way.

Comparing, sorting, grouping and joining all ask a column's type how its values compare. So once the planner has
relabelled a key with this type, no operator needs to know about collations.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from attrs import field, frozen

from minidb.kernel.types.ascii_weights import AsciiWeights, ascii_weights
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.steps import joined
from minidb.kernel.types.text import TEXT, without_padding


@frozen(cache_hash=True)
class CollatedText(SqlType):
    plain: SqlType = field(kw_only=True)
    collation: Collation = field(kw_only=True)
    may_use_weights: bool = field(kw_only=True)

    category = Category.STRING
    zero = ""

    @classmethod
    # In the ascii-weights lab, this default is False.
    def of(cls, plain: SqlType, collation: Collation, may_use_weights: bool = True) -> Self:
        spelled = plain.name, plain.short_name, plain.oid, plain.dtype
        return cls(*spelled, plain=plain.unmodified, collation=collation, may_use_weights=may_use_weights)

    @property
    def weights(self) -> AsciiWeights | None:
        return ascii_weights(self.collation) if self.may_use_weights else None

    def texts(self, *columns: Column) -> list[Array]:
        """The bytes that the collation weighs."""
        if self.collation.ignores_trailing_spaces:
            return [without_padding(column.values) for column in columns]
        return self.plain.comparable(*columns)

    def comparable(self, *columns: Column) -> list[Array]:
        """A constant gets just one key."""
        texts = self.texts(*(column[:1] if column.is_constant else column for column in columns))
        keys_of = weights.comparable if (weights := self.weights) else self.collation.sort_keys
        keys = keys_of(joined(texts) if texts[1:] else texts[0])
        if len(keys) == len(columns[0]) and not texts[1:]:
            return [keys]
        parts = np.split(keys, np.cumsum([len(part) for part in texts])[:-1])
        return [np.broadcast_to(part, len(column)) for part, column in zip(parts, columns, strict=True)]

    def lasting_keys(self, column: Column) -> Array:
        """Keys that depend on nothing but the values, and so can be compared with others that are made later."""
        return self.collation.sort_keys(*self.plain.comparable(column))

    def parse(self, text: str) -> str:
        return text

    def format(self, value: str) -> str:
        return value

    def encode(self, values: Sequence[str]) -> Column:
        return relabelled(TEXT.encode(values), self)


def relabelled(column: Column, sql_type: SqlType) -> Column:
    return Column(sql_type, column.values, column.nulls, column.scale)


def uncollated(column: Column) -> Column:
    """A key that goes on as a value is ordinary text again."""
    return relabelled(column, column.type.plain) if isinstance(column.type, CollatedText) else column
