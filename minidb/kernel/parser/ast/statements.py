"""The syntax nodes of every statement other than a query: writes, commands and DDL.

A write, such as INSERT, is bound and planned, as a query is. A command, such as BEGIN or SET, has no plan, and
session/commands.py runs it directly. DDL, such as CREATE TABLE, changes the catalog, and the package `ddl` runs it.
"""

from __future__ import annotations

from typing import ClassVar, Literal, TypeAlias

from attrs import evolve, field, frozen

from minidb.kernel.parser.ast.queries import (
    Clause,
    CollationName,
    Expression,
    FromItem,
    FromTable,
    Name,
    Node,
    OrderItem,
    Query,
    Statement,
    TableName,
    TypeName,
)

# Statements that change rows


@frozen
class Assignment(Node):
    """One `column = value` of a SET clause."""

    column: Name
    value: Expression


@frozen
class Insert(Statement):
    table: FromTable
    columns: tuple[Name, ...]
    source: Query
    """`VALUES (1), (2)` is a query too."""
    clauses: tuple[Clause, ...] = ()


@frozen
class Update(Statement):
    table: FromTable
    assignments: tuple[Assignment, ...]
    source: FromItem | None = None
    """The other tables, after FROM."""
    where: Expression | None = None
    clauses: tuple[Clause, ...] = ()


@frozen
class Delete(Statement):
    table: FromTable
    source: FromItem | None = None
    """The other tables, after USING."""
    where: Expression | None = None
    clauses: tuple[Clause, ...] = ()


Write: TypeAlias = Insert | Update | Delete


@frozen
class Option(Node):
    """An option of COPY or EXPLAIN. The older spellings without parentheses arrive as these too."""

    name: str
    value: str | tuple[Name, ...] | None = None


# Statements about the session


Isolation: TypeAlias = Literal["read uncommitted", "read committed", "repeatable read", "serializable"]


@frozen
class Begin(Statement):
    isolation: Isolation | None = None
    read_only: bool | None = None
    tag: Literal["BEGIN", "START TRANSACTION"] = "BEGIN"


@frozen
class SetTransaction(Statement):
    isolation: Isolation | None = None
    read_only: bool | None = None
    as_default: bool = False
    """SET SESSION CHARACTERISTICS, which is for the transactions to come."""


@frozen
class Savepoint(Statement):
    verb: Literal["SAVEPOINT", "RELEASE", "ROLLBACK"]
    name: Name


@frozen
class Commit(Statement):
    chain: bool = False


@frozen
class Rollback(Statement):
    chain: bool = False


class SessionCommand(Statement):
    """A command that concerns only the session, and so needs no snapshot."""


@frozen
class Set(SessionCommand):
    name: Name
    value: str | None
    """None for DEFAULT. A list of values arrives joined by commas."""
    local: bool = False


@frozen
class Reset(SessionCommand):
    name: Name | None
    """None for ALL."""


@frozen
class Show(SessionCommand):
    name: Name | None
    """None for ALL."""


@frozen
class Explain(Statement):
    statement: Plannable
    options: tuple[Option, ...] = ()


@frozen
class Analyze(Statement):
    tables: tuple[TableName, ...]
    """None named means all."""


@frozen
class Vacuum(Statement):
    tables: tuple[TableName, ...]
    full: bool = False
    verbose: bool = False
    analyze: bool = False


Plannable: TypeAlias = Query | Insert | Update | Delete
TransactionControl: TypeAlias = Begin | SetTransaction | Savepoint | Commit | Rollback


# Statements that change the catalog


class Definition(Statement):
    """A statement that changes the catalog."""

    can_be_rolled_back: ClassVar[bool] = True

    @property
    def runs_query(self) -> bool:
        return False


@frozen
class Constraint(Clause):
    """A constraint, which may be written on one column or on the table."""

    needs_keys: ClassVar[bool] = False
    """Whether it must be added after the table's keys, because it may refer to them."""

    name: Name | None
    columns: tuple[Name, ...]


class ConstraintOption(Clause):
    """Extension point: words that follow a constraint and change it, such as DEFERRABLE."""

    def applied_to(self, constraint: Constraint) -> Constraint:
        raise NotImplementedError


@frozen
class Key(Constraint):
    """PRIMARY KEY or UNIQUE."""

    primary: bool
    storage: Clause | None = field(default=None, kw_only=True)
    """A feature's options for the index."""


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
    clauses: tuple[Clause, ...] = ()


@frozen
class CreateIndex(Definition):
    name: Name | None
    table: TableName
    keys: tuple[OrderItem, ...]
    unique: bool = False
    if_not_exists: bool = False
    kind: Name | None = None
    """The name after USING, such as `btree`."""
    clauses: tuple[Clause, ...] = ()
    storage: Clause | None = None


@frozen
class Drop(Definition):
    """DROP of tables, indexes, or any other kind of relation."""

    kind: str
    names: tuple[TableName, ...]
    if_exists: bool = False
    cascade: bool = False
