"""The syntax nodes of names, expressions and queries. They share a file because they nest in each other.

A node records what was written and nothing more. Whether a table exists, or what type a value has, is for the binder
to find out. `SELECT a + 1 FROM t LIMIT 3` becomes:

    Query
      body: Select
        targets: Target of Operation "+" (ColumnName "a", Number "1")
        source: FromTable of TableName "t"
      limit: Number "3"

Nodes cannot be changed, and two nodes are equal if they are written alike, wherever in the text they stand. A feature
adds its own nodes as subclasses of `Expression`, `Clause`, `QueryBody` or one of the items of FROM.
"""

from __future__ import annotations

from typing import ClassVar, Literal, TypeAlias, TypeVar

from attrs import astuple, field, frozen

from minidb.kernel.errors import Span
from minidb.kernel.records import NestedRecord
from minidb.kernel.types.column import Array


@frozen
class Node(NestedRecord):
    span: Span = field(kw_only=True, eq=False, repr=False)
    """The text that an error about this node should underline."""

    shared_methods = ("__repr__", "__eq__", "__hash__")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._compared() == other._compared()

    def __hash__(self) -> int:
        return hash(self._compared())

    def _compared(self) -> tuple[object, ...]:
        return astuple(self, recurse=False, filter=lambda attribute, _: bool(attribute.eq))


class Statement(Node):
    """A whole statement."""


class Clause(Node):
    """Extension point: syntax that a feature adds to one of the kernel's nodes, such as the WINDOW clause of a SELECT.

    A node keeps these in its field `clauses`, in the order in which they were written. The kernel does not look
    inside them. Each feature picks out its own with `find_clause`.
    """

    is_leading: ClassVar[bool] = False
    """Whether it is written first, as WITH is in a query and DISTINCT ON is in a SELECT. Most clauses come last."""
    locks_rows: ClassVar[bool] = False
    """Whether a query with this clause takes row locks, and so does more than read."""


SomeClause = TypeVar("SomeClause", bound=Clause)


def find_clause(clauses: tuple[Clause, ...], kind: type[SomeClause]) -> SomeClause | None:
    """Return the first clause of the given class, or None if there is none."""
    for clause in clauses:
        if isinstance(clause, kind):
            return clause
    return None


@frozen
class Name(Node):
    """An identifier. It is in lower case unless it was quoted."""

    text: str
    schema: str | None = None


@frozen
class TableName(Node):
    name: str
    schema: str | None = None


@frozen
class TypeName(Node):
    name: str
    """Spellings made of SQL keywords arrive as PostgreSQL's short names: `double precision` is `float8`."""
    modifiers: tuple[int, ...] = ()
    is_array: bool = False
    schema: str | None = None


# Expressions


class Expression(Node):
    """Any syntax that stands for a value."""


@frozen
class Number(Expression):
    text: str
    """A minus sign in front is part of it, so that -2147483648 is an integer."""


@frozen
class String(Expression):
    value: str


@frozen
class Keyword(Expression):
    """TRUE, FALSE, or NULL as None."""

    value: bool | None


@frozen
class Parameter(Expression):
    number: int
    """Parameters are numbered from 1, which is `$1` or the first `?`."""


@frozen
class Default(Expression):
    """DEFAULT in place of a value."""


@frozen
class ColumnName(Expression):
    """`name`, `table.name` or `schema.table.name`."""

    name: str
    table: str | None = None
    schema: str | None = None


@frozen
class Star(Expression):
    """`*` or `table.*`."""

    table: str | None = None
    schema: str | None = None


@frozen
class Operation(Expression):
    """An operator with one operand or two. Its span is the operator alone."""

    operator: str
    operands: tuple[Expression, ...]


@frozen
class Logical(Expression):
    """A chain of ANDs or of ORs is one node, so a long chain is not a deep tree."""

    operator: Literal["and", "or"]
    operands: tuple[Expression, ...]


@frozen
class Not(Expression):
    """NOT. The parser also puts it around a negated test, so `a NOT IN (...)` is `NOT (a IN (...))`."""

    operand: Expression

    @property
    def is_inside(self) -> bool:
        """Whether it was written inside its test, as in `a IS NOT NULL`."""
        return self.span == self.operand.span


@frozen
class Is(Expression):
    operand: Expression
    test: Literal["null", "true", "false", "unknown"]


@frozen
class Between(Expression):
    operand: Expression
    low: Expression
    high: Expression


@frozen
class InList(Expression):
    operand: Expression
    items: tuple[Expression, ...]


@frozen
class Case(Expression):
    """`CASE operand WHEN a THEN b ... ELSE otherwise END`. Without an operand, each WHEN is a condition."""

    operand: Expression | None
    branches: tuple[tuple[Expression, Expression], ...]
    otherwise: Expression | None


@frozen
class Cast(Expression):
    operand: Expression
    type: TypeName


class CollationName(Name):
    """The name after COLLATE."""


@frozen
class Collate(Expression):
    operand: Expression
    collation: CollationName


@frozen
class Call(Expression):
    """A call of a function, an aggregate or a special form such as COALESCE. Its span is the name alone."""

    name: str
    arguments: tuple[Expression, ...] = ()
    star: bool = False
    distinct: bool = False
    filter: Expression | None = None
    order_by: tuple[OrderItem, ...] = ()


@frozen
class Subquery(Expression):
    """A scalar subquery: a query in parentheses that stands for its one value."""

    query: Query


@frozen
class Exists(Expression):
    query: Query


@frozen
class InQuery(Expression):
    """`operand IN (query)`. Its span is the word IN alone."""

    operand: Expression
    query: Query


# Queries


@frozen
class Alias(Node):
    """`AS name (columns)`."""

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


JoinKind: TypeAlias = Literal["inner", "left", "right", "full"]


@frozen
class Join(Node):
    """A comma and CROSS JOIN are inner joins that have no condition."""

    kind: JoinKind
    left: FromItem
    right: FromItem
    on: Expression | None = None
    alias: Alias | None = None


FromItem: TypeAlias = FromTable | FromFunction | FromQuery | Join


@frozen
class Target(Node):
    """An item of a select list or of RETURNING."""

    expression: Expression
    alias: str | None = None


class QueryBody(Node):
    """A query without its ORDER BY and LIMIT."""


@frozen
class Select(QueryBody):
    """`SELECT targets FROM source WHERE ... GROUP BY ... HAVING ...`."""

    targets: tuple[Target, ...]
    source: FromItem | None = None
    where: Expression | None = None
    group_by: tuple[Expression, ...] = ()
    having: Expression | None = None
    distinct: bool = False
    clauses: tuple[Clause, ...] = ()


Cells: TypeAlias = tuple[Expression, ...]


@frozen
class LiteralRows(Node):
    """Many rows of an INSERT, which have not been through the grammar."""

    columns: tuple[Array, ...] = field(eq=False)
    """The text of each literal, in UTF-8."""
    text: str


@frozen
class Values(QueryBody):
    rows: tuple[Cells | LiteralRows, ...]


@frozen
class OrderItem(Node):
    """An item of ORDER BY."""

    expression: Expression
    descending: bool = False
    nulls_first: bool | None = None

    @property
    def puts_nulls_first(self) -> bool:
        """NULL counts as the greatest value, unless the query says where it goes."""
        return self.descending if self.nulls_first is None else self.nulls_first


@frozen
class Query(Statement):
    body: QueryBody
    order_by: tuple[OrderItem, ...] = ()
    limit: Expression | None = None
    offset: Expression | None = None
    clauses: tuple[Clause, ...] = ()
