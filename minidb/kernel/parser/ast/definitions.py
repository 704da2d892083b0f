"""Statements that change the catalog."""

from __future__ import annotations

from typing import Literal, TypeAlias

from attrs import frozen

from minidb.kernel.parser.ast.queries import (
    CollationName,
    ColumnName,
    Expression,
    Name,
    Node,
    OrderItem,
    Query,
    Statement,
    TableName,
    TypeName,
)
from minidb.kernel.parser.ast.statements import Option

Kind: TypeAlias = Literal["table", "view", "index", "sequence", "schema", "database", "collation"]
Action: TypeAlias = Literal["no action", "restrict", "cascade", "set null", "set default"]


class Definition(Statement):
    """A statement that changes the catalog, such as CREATE TABLE."""


@frozen
class Key(Node):
    """PRIMARY KEY or UNIQUE."""

    name: Name | None
    columns: tuple[Name, ...]
    primary: bool


@frozen
class Check(Node):
    name: Name | None
    condition: Expression


@frozen
class ForeignKey(Node):
    name: Name | None
    columns: tuple[Name, ...]
    table: TableName
    referenced: tuple[Name, ...] = ()
    on_delete: Action = "no action"
    on_update: Action = "no action"
    match_full: bool = False


Constraint: TypeAlias = Key | Check | ForeignKey


@frozen
class SequenceOption(Node):
    name: Literal[
        "as", "increment", "minvalue", "maxvalue", "start", "restart", "cache", "cycle", "owned by", "name", "always"
    ]
    value: int | bool | TypeName | TableName | ColumnName | None
    """None for NO MINVALUE, NO MAXVALUE, a bare RESTART and OWNED BY NONE."""


@frozen
class Identity(Node):
    always: bool
    options: tuple[SequenceOption, ...] = ()


@frozen
class ColumnDefinition(Node):
    name: Name
    type: TypeName
    collation: CollationName | None = None
    not_null: bool = False
    default: Expression | None = None
    identity: Identity | None = None
    constraints: tuple[Constraint, ...] = ()
    """Those written on the column, as if they had been written on the table and named the column."""
    encoding: Option | None = None
    """CHARACTER SET or ENCODING."""


@frozen
class CreateTable(Definition):
    table: TableName
    columns: tuple[ColumnDefinition, ...]
    if_not_exists: bool = False
    constraints: tuple[Constraint, ...] = ()


@frozen
class CreateTableAs(Definition):
    table: TableName
    columns: tuple[Name, ...]
    query: Query
    if_not_exists: bool = False
    with_data: bool = True


@frozen
class CreateView(Definition):
    view: TableName
    columns: tuple[Name, ...]
    query: Query
    or_replace: bool = False


@frozen
class CreateIndex(Definition):
    name: Name | None
    table: TableName
    keys: tuple[OrderItem, ...]
    """Each is a `ColumnName`, perhaps inside a `Collate`."""
    unique: bool = False
    if_not_exists: bool = False
    kind: Name | None = None


@frozen
class CreateSequence(Definition):
    sequence: TableName
    options: tuple[SequenceOption, ...] = ()
    if_not_exists: bool = False


@frozen
class CreateSchema(Definition):
    name: Name
    if_not_exists: bool = False


@frozen
class CreateDatabase(Definition):
    name: Name
    options: tuple[Option, ...] = ()
    if_not_exists: bool = False


@frozen
class CreateCollation(Definition):
    name: TableName
    source: CollationName | tuple[Option, ...]
    if_not_exists: bool = False


@frozen
class Drop(Definition):
    kind: Kind
    names: tuple[TableName, ...]
    if_exists: bool = False
    cascade: bool = False


@frozen
class Truncate(Definition):
    tables: tuple[TableName, ...]
    restart_identity: bool = False
    cascade: bool = False


@frozen
class Comment(Definition):
    """COMMENT ON, which dumps are full of."""

    kind: Kind | Literal["column", "constraint"]
    name: TableName
    """For a column or a constraint, its table."""
    member: Name | None
    text: str | None


# What ALTER can do. A `Constraint` means adding it, and a `SequenceOption` means setting it.


@frozen
class AddColumn(Node):
    column: ColumnDefinition
    if_not_exists: bool = False


@frozen
class DropMember(Node):
    kind: Literal["column", "constraint"]
    name: Name
    if_exists: bool = False
    cascade: bool = False


@frozen
class Rename(Node):
    kind: Literal["itself", "column", "constraint"]
    old: Name | None
    new: Name


@frozen
class SetDefault(Node):
    column: Name
    default: Expression | None


@frozen
class SetNotNull(Node):
    column: Name
    not_null: bool


@frozen
class SetType(Node):
    column: Name
    type: TypeName
    collation: CollationName | None = None
    using: Expression | None = None
    encoding: Option | None = None


@frozen
class SetIdentity(Node):
    column: Name
    identity: Identity | None
    """None for DROP IDENTITY."""
    if_exists: bool = False


@frozen
class AlterIdentity(Node):
    column: Name
    options: tuple[SequenceOption, ...]
    """SET GENERATED is the option `always`."""


@frozen
class SetSchema(Node):
    schema: Name


@frozen
class SetOwner(Node):
    owner: Name


Alteration: TypeAlias = (
    AddColumn | DropMember | Rename | SetDefault | SetNotNull | SetType | SetIdentity | SetSchema | SetOwner
    | AlterIdentity | Constraint | SequenceOption
)  # fmt: skip


@frozen
class Alter(Definition):
    kind: Kind
    name: TableName
    changes: tuple[Alteration, ...]
    if_exists: bool = False
