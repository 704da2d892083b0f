"""A table: its columns, the rules that its rows obey, and the heap and indexes that hold them.

These are values. ALTER TABLE makes a new `Table` with the same `oid`, and older snapshots keep the old one.
"""

from typing import Literal, TypeAlias

from attrs import frozen

from minidb.catalog.index import Index
from minidb.expressions.nodes import Constant, Expression
from minidb.storage.heap import Heap
from minidb.types.base import SqlType
from minidb.types.collation import DEFAULT, Collation

Action: TypeAlias = Literal["no action", "restrict", "cascade", "set null", "set default"]


@frozen
class TableColumn:
    number: int
    """Stays the same when the column is renamed, or one before it is dropped. Views remember columns by it."""
    name: str
    type: SqlType
    collation: Collation = DEFAULT
    not_null: bool = False
    default: Expression | None = None
    identity: Literal["always", "by default"] | None = None

    @property
    def fallback(self) -> Expression:
        """What a row gets when it gives no value."""
        return self.default or Constant(self.type, None)

    @property
    def default_text(self) -> str | None:
        return None if self.default is None else str(self.default)


@frozen
class Check:
    name: str
    condition: Expression
    """It reads the table's columns by position."""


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
        return self.heap.size
