"""Text as a collation sees it: the same bytes, under a type that compares them in another way.

Comparing, sorting, grouping and joining all ask a column's type how its values compare. So once the planner has given
a key this type, no operator needs to know about collations.

>>> from minidb.kernel.types.collation import find_collation
>>> plain = TEXT.column(["Zebra", "apple"])
>>> english = relabelled(plain, CollatedText.of(TEXT, find_collation("en_US")))
>>> [column.type.comparable(column)[0].argsort().tolist() for column in (plain, english)]
[[0, 1], [1, 0]]
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from attrs import field, frozen

from minidb.kernel.types.ascii_weights import AsciiWeights, ascii_weights
from minidb.kernel.types.base import Array, Category, Column, SqlType
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.keys import string_bytes, value_bytes
from minidb.kernel.types.steps import joined
from minidb.kernel.types.text import TEXT, without_padding


@frozen(cache_hash=True)
class CollatedText(SqlType):
    plain: SqlType = field(kw_only=True)
    """The type that the text had before."""
    collation: Collation = field(kw_only=True)
    may_use_weights: bool = field(kw_only=True)
    """The setting `enable_ascii_weights`."""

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
        """Return the bytes that the collation weighs."""
        if self.collation.ignores_trailing_spaces:
            return [without_padding(column.values) for column in columns]
        return self.plain.comparable(*columns)

    def comparable(self, *columns: Column) -> list[Array]:
        """Keys from the table of weights can be compared only within one call, so all columns are weighed together."""
        texts = self.texts(*(column[:1] if column.is_constant else column for column in columns))
        weights = self.weights
        keys_of = weights.comparable if weights else self.collation.sort_keys
        if len(columns) == 1 and len(texts[0]) == len(columns[0]):
            return [keys_of(texts[0])]
        ends = np.cumsum([len(part) for part in texts])
        parts = np.split(keys_of(joined(texts)), ends[:-1])
        # A constant got just one key, which is now repeated for each row.
        return [np.broadcast_to(part, len(column)) for part, column in zip(parts, columns, strict=True)]

    def index_keys(self, column: Column) -> Array:
        """Return the collator's own keys, which can be compared with others that are made later."""
        return self.collation.sort_keys(*self.plain.comparable(column))

    def parse(self, text: str) -> str:
        return text

    def format(self, value: str) -> str:
        return value

    def encode(self, values: Sequence[str]) -> Column:
        return relabelled(TEXT.encode(values), self)


@value_bytes.register
def _collated_bytes(sql_type: CollatedText, column: Column) -> Array:
    return string_bytes(sql_type.index_keys(column))


def relabelled(column: Column, sql_type: SqlType) -> Column:
    """Return the same values under another type."""
    return Column(sql_type, column.values, column.nulls, column.scale)


def uncollated(column: Column) -> Column:
    """Turn a key back into ordinary text, for an operator that passes it on as a value."""
    return relabelled(column, column.type.plain) if isinstance(column.type, CollatedText) else column
