"""A table: its columns, the rules that its rows obey, and the heap and indexes that hold them.

These are values. ALTER TABLE makes a new `Table` with the same `oid`, and older snapshots keep the old one.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from attrs import frozen

from minidb.kernel.catalog.index import Index
from minidb.kernel.errors import Violated
from minidb.kernel.expressions.nodes import Cast, Constant, Expression
from minidb.kernel.storage.heap import Heap, batch_of_one
from minidb.kernel.storage.tuples import EncodedBatch
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.collation import DEFAULT, Collation
from minidb.kernel.types.encodings import UTF8, Encoding

if TYPE_CHECKING:
    from minidb.kernel.parser import ast

Action: TypeAlias = Literal["no action", "restrict", "cascade", "set null", "set default"]


@frozen
class TableColumn:
    number: int
    """Stays the same when the column is renamed, or one before it is dropped. Views remember columns by it."""
    name: str
    type: SqlType
    collation: Collation = DEFAULT
    """For text, it also says which encoding is stored."""
    not_null: bool = False
    default: Expression | None = None
    identity: Literal["always", "by default"] | None = None
    default_source: ast.Expression | None = None
    """The default as it was written, to be printed. It means nothing while there is no default."""

    @property
    def fallback(self) -> Expression:
        """What a row gets when it gives no value."""
        return self.default or Constant(self.type, None)

    @property
    def written_default(self) -> Expression | None:
        """The default before it is cast to the column's type."""
        is_cast = isinstance(self.default, Cast) and not self.default.explicit
        return self.default.arguments[0] if self.default and is_cast else self.default


@frozen
class Check:
    name: str
    condition: Expression
    """It reads the table's columns by position."""
    source: ast.Expression
    """As it was written, to be bound again when a column moves or changes."""
    oid: int = 0


@frozen
class ForeignKey:
    name: str
    columns: tuple[int, ...]
    """Positions in the table that has the key."""
    parent_oid: int
    parent_columns: tuple[int, ...]
    """Positions in the parent, which has a unique index on just these columns, in some order."""
    on_delete: Action = "no action"
    on_update: Action = "no action"
    match_full: bool = False
    oid: int = 0


@frozen(eq=False)
class Table:
    oid: int
    schema: str
    name: str
    columns: tuple[TableColumn, ...]
    heap: Heap
    indexes: tuple[Index, ...] = ()
    checks: tuple[Check, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()

    @property
    def size(self) -> int:
        """The bytes of memory that its rows take, including free space and out-of-line values."""
        return self.heap.allocated

    @property
    def indexes_size(self) -> int:
        return sum(index.size for index in self.indexes)

    def insert_one(self, row: Sequence[Any], transaction: Transaction) -> int:
        """Store a row in the heap, and return its tuple id. The caller checks constraints and updates the indexes."""
        if self._encodings is None:
            return self.heap.insert_one(row, self._types, transaction)
        tuple_id: int = self.heap.insert(self.encoded(batch_of_one(row, self._types)), transaction).item()
        return tuple_id

    @cached_property
    def _types(self) -> list[SqlType]:
        return [column.type for column in self.columns]

    @property
    def primary_key(self) -> Index | None:
        return next((index for index in self.indexes if index.constraint == "primary key"), None)

    @cached_property
    def constraint_names(self) -> frozenset[str]:
        keys = [index.name for index in self.indexes if index.constraint]
        return frozenset([*keys, *(check.name for check in self.checks), *(key.name for key in self.foreign_keys)])

    def encoded(self, rows: Batch) -> Batch:
        """The rows as its heap is to store them."""
        return rows if self._encodings is None else EncodedBatch.of(rows, self._encodings)

    @cached_property
    def _encodings(self) -> list[Encoding] | None:
        encodings = [column.collation.encoding or UTF8 for column in self.columns]
        return encodings if set(encodings) - {UTF8} else None

    def violating(self, constraint: str | None = None, column: str | None = None) -> Violated:
        return Violated(self.schema, self.name, column, constraint)

    def key_named(self, name: object) -> Index | None:
        """The index of the PRIMARY KEY or UNIQUE constraint of that name."""
        return next((index for index in self.indexes if index.constraint and index.name == name), None)

    def unique_indexes(self, positions: Sequence[int]) -> list[Index]:
        """Those on just these columns, in any order."""
        unique = [index for index in self.indexes if index.unique]
        return [index for index in unique if sorted(key.position for key in index.keys) == sorted(positions)]
