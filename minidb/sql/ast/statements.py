"""Statements that change rows, and those about the session."""

from __future__ import annotations

from typing import Literal, TypeAlias

from attrs import frozen

from minidb.sql.ast.queries import Expression, FromItem, FromTable, Name, Node, Query, TableName, Target, With

# Statements that change rows


@frozen
class Assignment(Node):
    """`SET (a, b) = (1, 2)` arrives as two of these."""

    column: Name
    value: Expression


@frozen
class RowAssignment(Node):
    """`SET (a, b) = (SELECT ...)`."""

    columns: tuple[Name, ...]
    query: Query


@frozen
class OnConflict(Node):
    columns: tuple[Name, ...]
    constraint: Name | None
    assignments: tuple[Assignment | RowAssignment, ...]
    """Empty for DO NOTHING."""
    where: Expression | None = None


@frozen
class Insert(Node):
    table: FromTable
    columns: tuple[Name, ...]
    source: Query | None
    """None for DEFAULT VALUES."""
    returning: tuple[Target, ...] = ()
    on_conflict: OnConflict | None = None
    overriding: Literal["system", "user"] | None = None
    with_: With | None = None


@frozen
class Update(Node):
    table: FromTable
    assignments: tuple[Assignment | RowAssignment, ...]
    where: Expression | None = None
    returning: tuple[Target, ...] = ()
    source: FromItem | None = None
    with_: With | None = None


@frozen
class Delete(Node):
    table: FromTable
    where: Expression | None = None
    returning: tuple[Target, ...] = ()
    source: FromItem | None = None
    with_: With | None = None


@frozen
class Option(Node):
    """An option of COPY or EXPLAIN. The older spellings without parentheses arrive as these too."""

    name: str
    value: str | tuple[Name, ...] | None = None


@frozen
class CopyFrom(Node):
    table: TableName
    columns: tuple[Name, ...]
    path: str | None
    """None for STDIN."""
    options: tuple[Option, ...] = ()


@frozen
class CopyTo(Node):
    query: Query
    """`COPY t (a, b) TO` arrives as `SELECT a, b FROM t`."""
    path: str | None
    """None for STDOUT."""
    options: tuple[Option, ...] = ()


# Statements about the session


@frozen
class Begin(Node):
    isolation: Literal["read uncommitted", "read committed", "repeatable read", "serializable"] | None = None
    read_only: bool = False
    tag: Literal["BEGIN", "START TRANSACTION"] = "BEGIN"


@frozen
class Commit(Node):
    pass


@frozen
class Rollback(Node):
    pass


@frozen
class Set(Node):
    name: Name
    value: str | None
    """None for DEFAULT. A list of values arrives joined by commas."""
    local: bool = False


@frozen
class Reset(Node):
    name: Name | None
    """None for ALL."""


@frozen
class Show(Node):
    name: Name | None
    """None for ALL."""


@frozen
class Deallocate(Node):
    name: Name | None
    """None for ALL."""


@frozen
class Explain(Node):
    statement: Plannable
    options: tuple[Option, ...] = ()


@frozen
class Analyze(Node):
    tables: tuple[TableName, ...]
    """None named means all."""


Plannable: TypeAlias = Query | Insert | Update | Delete
Command: TypeAlias = CopyFrom | CopyTo | Begin | Commit | Rollback | Set | Reset | Show | Deallocate | Explain | Analyze
