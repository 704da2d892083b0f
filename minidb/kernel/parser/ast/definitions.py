"""The syntax nodes of DDL: CREATE TABLE, CREATE INDEX and DROP."""

from typing import ClassVar

from attrs import evolve, frozen

from minidb.kernel.parser.ast.queries import (
    Clause,
    CollationName,
    Name,
    Node,
    OrderItem,
    Statement,
    TableName,
    TypeName,
)


class Definition(Statement):
    """A statement that changes the catalog."""

    can_be_rolled_back: ClassVar[bool] = True


@frozen
class Constraint(Clause):
    """A constraint, which may be written on one column or on the table."""

    needs_keys: ClassVar[bool] = False
    """Whether it must be added after the table's keys, because it may refer to them."""

    name: Name | None
    columns: tuple[Name, ...]


@frozen
class Key(Constraint):
    """PRIMARY KEY or UNIQUE."""

    primary: bool


@frozen
class NotNull(Clause):
    not_null: bool
    """False for a plain NULL, which only confirms the default."""


@frozen
class ColumnCollation(Clause):
    name: CollationName


@frozen
class ColumnDefinition(Node):
    name: Name
    type: TypeName
    clauses: tuple[Clause, ...] = ()

    @property
    def constraints(self) -> list[Constraint]:
        """The column's constraints as if they had been written on the table: `a int UNIQUE` gives `UNIQUE (a)`."""
        return [evolve(clause, columns=(self.name,)) for clause in self.clauses if isinstance(clause, Constraint)]


@frozen
class CreateTable(Definition):
    table: TableName
    columns: tuple[ColumnDefinition, ...]
    if_not_exists: bool = False
    constraints: tuple[Constraint, ...] = ()


@frozen
class CreateIndex(Definition):
    name: Name | None
    table: TableName
    keys: tuple[OrderItem, ...]
    unique: bool = False
    if_not_exists: bool = False
    kind: Name | None = None
    """The name after USING, such as `btree`."""


@frozen
class Drop(Definition):
    """DROP of tables, indexes, or any other kind of relation."""

    kind: str
    names: tuple[TableName, ...]
    if_exists: bool = False
    cascade: bool = False
