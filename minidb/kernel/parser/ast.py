"""The syntax tree: what a statement says, before anything is known of what its names mean.

A node records what was written and nothing more. Whether a table exists, or what type a value has, is for the binder
to find out. `SELECT a + 1 FROM t LIMIT 3` becomes:

    Query
      body: Select
        targets: Target of Operation "+" (ColumnName "a", Number "1")
        source: FromTable of TableName "t"
      limit: Number "3"

The grammar turns SQL's many special forms into a few nodes. For example, `CAST('1' AS int)`, `'1'::int` and `int '1'`
all become the same `Cast`.

Nodes cannot be changed, and two nodes are equal if they are written alike, wherever in the text they stand. A feature
adds its own nodes as subclasses of `Expression`, `Clause`, `QueryBody` or one of the items of FROM.

This file is only a list of nodes: names, expressions and queries, and then the three other kinds of statement. A write,
such as INSERT, is bound and planned, as a query is. A command, such as BEGIN or SET, has no plan, and
session/commands.py runs it directly. DDL, such as CREATE TABLE, changes the catalog, and the package `ddl` runs it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

from attrs import astuple, evolve, field, fields, frozen

from minidb.kernel.errors import Span
from minidb.kernel.records import NestedRecord, syntax_node
from minidb.kernel.types.base import Array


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

    column_name: ClassVar[str] = "?column?"
    """The name of its column in a result, if nothing else gives that a name."""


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


# Statements that change rows


@syntax_node
class Assignment(Node):
    """One `column = value` of a SET clause."""

    column: Name
    value: Expression


@syntax_node
class Insert(Statement):
    table: FromTable
    columns: tuple[Name, ...]
    source: Query
    """`VALUES (1), (2)` is a query too."""
    clauses: tuple[Clause, ...] = ()


@syntax_node
class Update(Statement):
    table: FromTable
    assignments: tuple[Assignment, ...]
    source: FromItem | None = None
    """The other tables, after FROM."""
    where: Expression | None = None
    clauses: tuple[Clause, ...] = ()


@syntax_node
class Delete(Statement):
    table: FromTable
    source: FromItem | None = None
    """The other tables, after USING."""
    where: Expression | None = None
    clauses: tuple[Clause, ...] = ()


Write: TypeAlias = Insert | Update | Delete


@syntax_node
class Option(Node):
    """An option of COPY or EXPLAIN. The older spellings without parentheses arrive as these too."""

    name: str
    value: str | tuple[Name, ...] | None = None


# Statements about the session


Isolation: TypeAlias = Literal["read uncommitted", "read committed", "repeatable read", "serializable"]


@syntax_node
class Begin(Statement):
    isolation: Isolation | None = None
    read_only: bool | None = None
    tag: Literal["BEGIN", "START TRANSACTION"] = "BEGIN"


@syntax_node
class SetTransaction(Statement):
    isolation: Isolation | None = None
    read_only: bool | None = None
    as_default: bool = False
    """True for SET SESSION CHARACTERISTICS, which sets the modes of all later transactions."""


@syntax_node
class Savepoint(Statement):
    verb: Literal["SAVEPOINT", "RELEASE", "ROLLBACK"]
    name: Name


@syntax_node
class Commit(Statement):
    chain: bool = False


@syntax_node
class Rollback(Statement):
    chain: bool = False


class SessionCommand(Statement):
    """A command that concerns only the session, and so needs no snapshot."""


@syntax_node
class Set(SessionCommand):
    name: Name
    value: str | None
    """None for DEFAULT. A list of values arrives joined by commas."""
    local: bool = False


@syntax_node
class Reset(SessionCommand):
    name: Name | None
    """None for ALL."""


@syntax_node
class Show(SessionCommand):
    name: Name | None
    """None for ALL."""


@syntax_node
class Explain(Statement):
    statement: Plannable
    options: tuple[Option, ...] = ()


@syntax_node
class Analyze(Statement):
    tables: tuple[TableName, ...]
    """If this is empty, the statement is about all tables."""


@syntax_node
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


@syntax_node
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


@syntax_node
class Key(Constraint):
    """PRIMARY KEY or UNIQUE."""

    primary: bool
    storage: Clause | None = field(default=None, kw_only=True)
    """A feature's options for the index."""


@syntax_node
class NotNull(Clause):
    not_null: bool
    """False for a plain NULL, which only confirms the default."""


@syntax_node
class ColumnCollation(Clause):
    name: CollationName


@syntax_node
class ColumnDefinition(Node):
    name: Name
    type: TypeName
    clauses: tuple[Clause, ...] = ()

    @property
    def constraints(self) -> list[Constraint]:
        """The column's constraints as if they had been written on the table: `a int UNIQUE` gives `UNIQUE (a)`."""
        return [evolve(clause, columns=(self.name,)) for clause in self.clauses if isinstance(clause, Constraint)]


@syntax_node
class CreateTable(Definition):
    table: TableName
    columns: tuple[ColumnDefinition, ...]
    if_not_exists: bool = False
    constraints: tuple[Constraint, ...] = ()
    clauses: tuple[Clause, ...] = ()


@syntax_node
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


@syntax_node
class Drop(Definition):
    """DROP of tables, indexes, or any other kind of relation."""

    kind: str
    names: tuple[TableName, ...]
    if_exists: bool = False
    cascade: bool = False


# Searching a tree


def nodes_in(root: Node) -> Iterator[tuple[Node, int]]:
    """Yield every node of a tree with its depth. This does not recurse, so the tree may be of any depth."""
    waiting: list[tuple[Any, int]] = [(root, 1)]
    while waiting:
        part, depth = waiting.pop()
        if isinstance(part, tuple):
            waiting += [(item, depth) for item in part]
        elif isinstance(part, Node):
            yield part, depth
            node_type: Any = type(part)
            below = depth if isinstance(part, Query) else depth + 1  # a query and its body count as one level
            waiting += [(getattr(part, name), below) for name in _field_names(node_type)]


def is_write(statement: Statement) -> bool:
    """Whether this is an INSERT, an UPDATE or a DELETE, or a query that has one in its WITH."""
    if not isinstance(statement, Query):
        return isinstance(statement, Write)
    return any(isinstance(node, Write) for clause in statement.clauses for node, _ in nodes_in(clause))


@cache
def _field_names(node_type: Any) -> list[str]:
    return [each.name for each in fields(node_type) if each.name != "span"]
