"""The syntax nodes of INSERT, UPDATE and DELETE, and of the commands, such as BEGIN, SET and VACUUM.

A write is bound and planned, as a query is. A command has no plan, and session/commands.py runs it directly.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

from attrs import frozen

from minidb.kernel.parser.ast.queries import (
    Clause,
    Expression,
    FromItem,
    FromTable,
    Name,
    Node,
    Query,
    Statement,
    TableName,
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
