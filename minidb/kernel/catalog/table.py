"""A table: its columns, its constraints, and the heap and indexes that hold its rows.

    Table "student"
      columns       id integer NOT NULL, name text
      heap          the pages with the rows
      indexes       student_pkey, a unique index on id. This is how PRIMARY KEY and UNIQUE are enforced.
      constraints   those that features define, such as CHECK and FOREIGN KEY

A `Table` is immutable, although the rows in its heap change. CREATE INDEX makes a new `Table` with the same oid and the
same heap, and older snapshots keep the old one.
"""

import builtins
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

from attrs import evolve, field, frozen

from minidb.kernel.catalog.index import Index, first_values
from minidb.kernel.catalog.objects import Address, CatalogObject, FullName
from minidb.kernel.errors import Span, SqlError, SqlState, Violated, did_you_mean
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.records import Record
from minidb.kernel.storage.heap import Heap, batch_of_one
from minidb.kernel.storage.tuples import EncodedBatch
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.collation import DEFAULT, Collation
from minidb.kernel.types.encodings import UTF8, Encoding


@frozen
class ColumnProperty(Record):
    """Extension point: something that a feature records about a column, such as the text of its DEFAULT."""

    kind: ClassVar[str]
    """The words for it in messages. They are also the `part` of its address."""
    generates_values: ClassVar[bool] = False
    """Whether it decides the column's default and keeps it NOT NULL, so that ALTER TABLE may change neither."""

    needs: frozenset[Address] = field(default=frozenset(), kw_only=True)


@frozen
class Constraint(Record):
    """Extension point: a named rule that a feature adds to a table, such as a CHECK."""

    name: str
    oid: int = field(kw_only=True)
    own_columns: frozenset[Address] = field(kw_only=True)
    """The columns that it constrains. It is dropped automatically with any of them."""
    needs: frozenset[Address] = field(kw_only=True)


@frozen
class RowConstraint(Constraint):
    """Extension point: a constraint that both executors check on each new row. A row fails if it makes it false."""

    kind: ClassVar[str]
    """The word for it in messages."""
    state: ClassVar[SqlState]
    """The error code for a row that fails."""

    condition: Expression
    """It reads the table's columns by position."""


SomeProperty = TypeVar("SomeProperty", bound=ColumnProperty)
SomeConstraint = TypeVar("SomeConstraint", bound=Constraint)


@frozen
class TableColumn(Record):
    number: int
    """Unlike its name and its position, a column's number never changes."""
    name: str
    type: SqlType
    collation: Collation = DEFAULT
    """For text, the collation also says which encoding is stored."""
    not_null: bool = False
    default: Expression | None = None
    properties: tuple[ColumnProperty, ...] = ()
    generated: Expression | None = None
    """Extension point: how each write computes the column from the others, which this reads by position."""

    @property
    def fallback(self) -> Expression:
        """The value that a new row gets if the INSERT gives none."""
        return self.default or (self.type.domain and self.type.domain.default) or Constant(self.type, None)

    def get(self, kind: builtins.type[SomeProperty]) -> SomeProperty | None:
        return next((each for each in self.properties if isinstance(each, kind)), None)


@frozen(eq=False)
class Relation(CatalogObject):
    """Extension point: an object that a query can read. `bind_relation` makes the plan that produces its rows."""

    columns: tuple[TableColumn, ...]

    def position_of(self, column: str, span: Span | None = None) -> int:
        names = [each.name for each in self.columns]
        if column not in names:
            message = f'column "{column}" of relation "{self.name}" does not exist'
            raise SqlError(SqlState.UNDEFINED_COLUMN, message, span, hint=did_you_mean(column, names))
        return names.index(column)

    def column_address(self, position: int) -> Address:
        return Address(self.oid, "column", self.columns[position].number)

    def with_column(self, position: int, column: TableColumn) -> Self:
        return evolve(self, columns=(*self.columns[:position], column, *self.columns[position + 1 :]))


@frozen(eq=False)
class Table(Relation):
    kind = "table"

    heap: Heap
    indexes: tuple[Index, ...] = ()
    constraints: tuple[Constraint, ...] = ()

    # Keys and constraints

    @property
    def primary_key(self) -> Index | None:
        return next((index for index in self.indexes if index.constraint == "primary key"), None)

    def unique_indexes(self, positions: Sequence[int]) -> list[Index]:
        """Return the unique indexes on exactly these columns, in any order."""
        unique = [index for index in self.indexes if index.unique and index.is_plain]
        return [index for index in unique if sorted(index.positions) == sorted(positions)]

    @cached_property
    def key_positions(self) -> set[int]:
        """The columns of the indexes that a foreign key could refer to."""
        return {position for index in self.indexes if index.unique and index.is_plain for position in index.positions}

    @cached_property
    def not_null_positions(self) -> list[int]:
        return [position for position, column in enumerate(self.columns) if column.not_null]

    @cached_property
    def generated(self) -> dict[int, Expression]:
        return {position: column.generated for position, column in enumerate(self.columns) if column.generated}

    def constraints_of(self, kind: type[SomeConstraint]) -> list[SomeConstraint]:
        return [each for each in self.constraints if isinstance(each, kind)] if self.constraints else []

    @cached_property
    def row_constraints(self) -> list[RowConstraint]:
        """As in PostgreSQL, these are checked in the order of their names, after those of the columns' domains."""
        domains = [(position, column.type.domain) for position, column in enumerate(self.columns)]
        first = [each for position, domain in domains if domain for each in domain.constraints(position)]
        return first + sorted(self.constraints_of(RowConstraint), key=lambda constraint: constraint.name)

    @cached_property
    def named_constraints(self) -> dict[str, Index | Constraint]:
        """All its constraints by name. A PRIMARY KEY or a UNIQUE constraint is represented by its index."""
        keys = {index.name: index for index in self.indexes if index.constraint}
        return {**keys, **{constraint.name: constraint for constraint in self.constraints}}

    def violating(self, constraint: str | None = None, column: str | None = None) -> Violated:
        return Violated(self.schema, self.name, column, constraint)

    def describe_key(self, index: Index, rows: Batch) -> str:
        """Show the key of the first row as error messages do, such as `(a, b)=(1, 2)`."""
        names = index.key_names([quote_identifier(column.name) for column in self.columns])
        return f"({', '.join(names)})=({', '.join(first_values(index.key_columns(rows)))})"

    # Rows

    def insert_one(self, row: Sequence[Any], transaction: Transaction) -> int:
        """Store a row in the heap, and return its tuple id. The caller checks constraints and updates the indexes."""
        if self._encodings is None:
            return self.heap.insert_one(row, self._types, transaction)
        tuple_id: int = self.heap.insert(self.encoded(batch_of_one(row, self._types)), transaction).item()
        return tuple_id

    def encoded(self, rows: Batch) -> Batch:
        """Return the rows with their text in the encodings that the columns store."""
        return rows if self._encodings is None else EncodedBatch.of(rows, self._encodings)

    @cached_property
    def _types(self) -> list[SqlType]:
        return [column.type for column in self.columns]

    @cached_property
    def _encodings(self) -> list[Encoding] | None:
        """None in the usual case, where all text is in UTF-8 and needs no conversion."""
        encodings = [column.collation.encoding or UTF8 for column in self.columns]
        return encodings if set(encodings) - {UTF8} else None

    # The table as a catalog object. Its parts are its columns, their properties, its indexes and its constraints.

    def address_of(self, part: Index | Constraint) -> Address:
        return Address(self.oid, "index" if isinstance(part, Index) else "constraint", part.oid)

    @cached_property
    def parts(self) -> dict[Address, Index | Constraint]:
        parts: list[Index | Constraint] = [*self.indexes, *self.constraints]
        return {self.address_of(part): part for part in parts}

    def full_names(self) -> list[tuple[FullName, Address]]:
        """An index competes with tables for its name."""
        indexes = [((self.name_space, self.schema, index.name), self.address_of(index)) for index in self.indexes]
        return super().full_names() + indexes

    def uses(self) -> set[Hashable]:
        """It also uses the names of its constraints. Tables may share one, but a name that DDL makes up must be new."""
        return super().uses() | {(self.schema, name) for name in self.named_constraints}
