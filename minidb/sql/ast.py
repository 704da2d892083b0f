"""The syntax tree: what a statement says, before anything is known of what its names mean.

The grammar turns SQL's many special forms into a few nodes. `a NOT LIKE b` is the operator `!~~`,
`EXTRACT(year FROM d)` is a call of `extract`, and `DATE '2024-01-02'` is a cast.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

from attrs import field, frozen

from minidb.errors import Span


@frozen
class Node:
    span: Span = field(kw_only=True, eq=False, repr=False)
    """The text that an error about this node should underline."""


@frozen
class Name(Node):
    """An identifier. It is in lower case unless it was quoted."""

    text: str


@frozen
class TableName(Node):
    name: str
    schema: str | None = None


@frozen
class TypeName(Node):
    name: str
    """Spellings made of SQL keywords arrive as PostgreSQL's short names: `double precision` is `float8`."""
    modifiers: tuple[int, ...] = ()


# Expressions


@frozen
class Number(Node):
    text: str
    """A minus sign in front is part of it, so that -2147483648 is an integer."""


@frozen
class String(Node):
    value: str


@frozen
class Keyword(Node):
    """TRUE, FALSE, or NULL as None."""

    value: bool | None


@frozen
class Parameter(Node):
    number: int
    """From 1: `$1`, or the first `?`."""


@frozen
class Default(Node):
    """DEFAULT in place of a value."""


@frozen
class ColumnName(Node):
    name: str
    table: str | None = None


@frozen
class Star(Node):
    table: str | None = None


@frozen
class Operation(Node):
    """An operator with one operand or two. Its span is the operator alone."""

    operator: str
    operands: tuple[Expression, ...]


@frozen
class Logical(Node):
    """A chain of ANDs or of ORs is one node, so a long chain is not a deep tree."""

    operator: Literal["and", "or"]
    operands: tuple[Expression, ...]


@frozen
class Not(Node):
    """Also wraps the negated forms: NOT IN, NOT BETWEEN, IS NOT NULL, IS NOT DISTINCT FROM."""

    operand: Expression


@frozen
class Is(Node):
    operand: Expression
    test: Literal["null", "true", "false", "unknown"]


@frozen
class IsDistinct(Node):
    left: Expression
    right: Expression


@frozen
class Between(Node):
    operand: Expression
    low: Expression
    high: Expression
    symmetric: bool = False


@frozen
class InList(Node):
    operand: Expression
    items: tuple[Expression, ...]


@frozen
class Case(Node):
    operand: Expression | None
    branches: tuple[tuple[Expression, Expression], ...]
    otherwise: Expression | None


@frozen
class Cast(Node):
    operand: Expression
    type: TypeName


@frozen
class Collate(Node):
    operand: Expression
    collation: Name


@frozen
class Call(Node):
    """A function or aggregate, COALESCE and its like included. Its span is the name alone."""

    name: str
    arguments: tuple[Expression, ...] = ()
    star: bool = False
    distinct: bool = False
    filter: Expression | None = None


Expression: TypeAlias = (
    Number
    | String
    | Keyword
    | Parameter
    | Default
    | ColumnName
    | Star
    | Operation
    | Logical
    | Not
    | Is
    | IsDistinct
    | Between
    | InList
    | Case
    | Cast
    | Collate
    | Call
)


# Queries


@frozen
class Alias(Node):
    name: str
    columns: tuple[Name, ...] = ()


@frozen
class FromTable(Node):
    table: TableName
    alias: Alias | None = None


@frozen
class FromFunction(Node):
    call: Call
    alias: Alias | None = None


@frozen
class FromQuery(Node):
    query: Query
    alias: Alias


FromItem: TypeAlias = FromTable | FromFunction | FromQuery


@frozen
class Target(Node):
    """An item of a select list or of RETURNING."""

    expression: Expression
    alias: str | None = None


@frozen
class Select(Node):
    targets: tuple[Target, ...]
    source: FromItem | None = None
    where: Expression | None = None
    group_by: tuple[Expression, ...] = ()
    having: Expression | None = None
    distinct: bool = False


@frozen
class Values(Node):
    rows: tuple[tuple[Expression, ...], ...]


@frozen
class OrderItem(Node):
    expression: Expression
    descending: bool = False
    nulls_first: bool | None = None


@frozen
class Query(Node):
    body: Select | Values
    order_by: tuple[OrderItem, ...] = ()
    limit: Expression | None = None
    offset: Expression | None = None


# Statements that change rows


@frozen
class Insert(Node):
    table: FromTable
    columns: tuple[Name, ...]
    source: Query | None
    """None for DEFAULT VALUES."""
    returning: tuple[Target, ...] = ()


@frozen
class Assignment(Node):
    column: Name
    value: Expression


@frozen
class Update(Node):
    table: FromTable
    assignments: tuple[Assignment, ...]
    where: Expression | None = None
    returning: tuple[Target, ...] = ()


@frozen
class Delete(Node):
    table: FromTable
    where: Expression | None = None
    returning: tuple[Target, ...] = ()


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


# Statements that change the catalog


@frozen
class ColumnDefinition(Node):
    name: Name
    type: TypeName
    collation: Name | None = None
    not_null: bool = False
    default: Expression | None = None


@frozen
class CreateTable(Node):
    table: TableName
    columns: tuple[ColumnDefinition, ...]
    if_not_exists: bool = False


@frozen
class CreateTableAs(Node):
    table: TableName
    columns: tuple[Name, ...]
    query: Query
    if_not_exists: bool = False
    with_data: bool = True


@frozen
class DropTable(Node):
    tables: tuple[TableName, ...]
    if_exists: bool = False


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


Plannable: TypeAlias = Query | Insert | Update | Delete
Statement: TypeAlias = (
    Plannable
    | CopyFrom
    | CopyTo
    | CreateTable
    | CreateTableAs
    | DropTable
    | Begin
    | Commit
    | Rollback
    | Set
    | Reset
    | Show
    | Deallocate
    | Explain
)
