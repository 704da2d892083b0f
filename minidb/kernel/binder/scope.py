"""Scopes: what the names mean at one place in a statement.

A scope has a `Source` for each item of FROM, and each source has a variable for each of its columns. A subquery's scope
points to the scope around it, as a nested function's does in Python:

    SELECT ... FROM shop WHERE EXISTS (SELECT FROM item i WHERE i.shop = id)

    inner scope     i: shop, price
      outer scope     shop: id, name

`i.shop` is looked up in the source called `i`. The bare name `id` is looked up in every source of the inner scope, and
then, since none has it, in the outer scope. A name that matches two columns of one scope is ambiguous.

A scope also says what `$1` means. The kernel has two classes for that, and the feature `plan_cache` adds a third.

A scope cannot be changed. Binding FROM or entering a subquery makes a new one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from attrs import Factory, evolve, frozen

from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Relation, TableColumn
from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.executor.system_columns import SYSTEM_COLUMNS
from minidb.kernel.expressions.nodes import Constant, Expression, Placeholder
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan, Scan, Subquery, Variable, variables_in
from minidb.kernel.records import Record
from minidb.kernel.types.base import Array, Field, SqlType, TypedValue
from minidb.kernel.types.collation import DEFAULT
from minidb.kernel.types.text import UNKNOWN

_SYSTEM_NAMES = [column.name for column in SYSTEM_COLUMNS]
_UNSUPPORTED_SYSTEM_NAMES = ("cmin", "cmax", "tableoid")


class SystemColumnError(SqlError):
    """A statement named a system column, such as xmin, of a scan that lacks them. The binder then retries."""


class WholeRowError(SqlError):
    """A name is that of a table, and not of a column. The binder then takes it to mean `table.*`."""


class Named(NamedTuple):
    """A column, with the name that it has in this scope. An alias may have changed it."""

    name: str
    variable: Variable


class Source(NamedTuple):
    """The names that one item of FROM brings into scope."""

    name: str
    columns: Sequence[Named]
    schema: str | None = None
    primary_key: Sequence[Variable] = ()
    system: Sequence[Named] = ()
    """The system columns, which `*` leaves out."""
    plan: Plan | None = None
    """The plan that gives the rows, if they come from tables."""
    is_scalar: bool = False
    """Whether it is a function that returns plain values, and not rows."""
    is_nullable: bool = False
    """Whether an outer join may put NULLs in place of a whole row."""


class Bound(NamedTuple):
    """What the binder makes of a statement: a plan, and the names of its columns."""

    plan: Plan
    names: Sequence[str] | None
    """None if the rows are only counted, as those of an INSERT are."""
    as_written: Mapping[Variable, Expression] = {}
    """For each output, the value as an INSERT or a UNION should see it.

    In `INSERT INTO t SELECT '5'` the output is text, but the literal must still be free to become an integer.
    """

    @property
    def columns(self) -> list[Named]:
        return list(map(Named, self.names or (), self.plan.outputs))

    @property
    def values(self) -> list[Expression]:
        return [self.as_written.get(output, output) for output in self.plan.outputs]

    @property
    def fields(self) -> tuple[Field, ...] | None:
        if self.names is None:
            return None
        return tuple(Field(name, each.type, (each.collation or DEFAULT).encoding) for name, each in self.columns)


@frozen
class Parameters(Record):
    """The values of `$1`, `$2` and so on. Each becomes a constant, so the plan is right for these values only."""

    values: Sequence[TypedValue] = ()

    def bind(self, node: ast.Parameter) -> Expression:
        if not 1 <= node.number <= len(self.values):
            raise SqlError(SqlState.UNDEFINED_PARAMETER, f"there is no parameter ${node.number}")
        return Constant(*self.values[node.number - 1], span=node.span)


@frozen
class InferredParameters(Parameters):
    """A driver asks for the types before it sends any values. In `id = $1`, binding finds that `$1` is an integer."""

    types: list[SqlType] = Factory(list)
    """The type of each parameter, as far as it is known yet."""

    def bind(self, node: ast.Parameter) -> Expression:
        self.types.extend([UNKNOWN] * (node.number - len(self.types)))
        return Placeholder(self.types[node.number - 1], node.number, self._note_use, span=node.span)

    def _note_use(self, number: int, sql_type: SqlType) -> None:
        """The first use that needs a type decides it."""
        if self.types[number - 1] == UNKNOWN:
            self.types[number - 1] = sql_type


class Assigner:
    """How a SQL dialect converts values on their way into a column. PostgreSQL's needs only the assignment casts."""

    def converted(self, value: Expression, column: TableColumn) -> Expression:
        """Return what to cast to the column's type in place of `value`."""
        return value

    def takes_literals(self, cells: Array, column: TableColumn) -> bool:
        """Say whether these literals of an INSERT may go into the column all at once, without `converted`."""
        return True


class Enclosing(NamedTuple):
    """The query around a subquery."""

    scope: Scope
    take_aggregate: Callable[[Expression], Expression]
    """An aggregate of only outer columns belongs to the outer query. This hands it over, and returns its variable."""
    expression: ast.Expression | None = None
    """The expression of the outer query that the subquery is a part of, such as an EXISTS."""


@frozen(slots=False, eq=False)
class Scope(Record):
    names: Namespace
    """The catalog, as this session sees it."""
    parameters: Parameters = Factory(Parameters)
    sources: tuple[Source, ...] = ()
    columns: tuple[Named, ...] = ()
    """The columns that `*` and a bare name can mean. Usually these are the columns of all the sources."""
    outer: Enclosing | None = None
    local_tables: Mapping[str, Callable[[], Bound]] = Factory(dict)
    """Extension point: tables that exist only within the statement, such as WITH queries. They hide the catalog's."""
    bind_query: Callable[[ast.Query, Scope], Bound] | None = None
    """The function that binds a subquery, or None where no subquery is allowed.

    Queries contain expressions and expressions contain queries. Passing the function here avoids an import circle.
    """
    counters: Counter[str] = Factory(Counter)
    """Extension point: counts that features keep for the whole statement. All of its scopes share them."""
    has_system_columns: bool = False
    """Whether scans give ctid, xmin and xmax too. See `_bind_with_retry` in statements.py."""
    assigner: Assigner = Factory(Assigner)

    def with_sources(self, *sources: Source) -> Scope:
        return evolve(self, sources=sources, columns=tuple(column for source in sources for column in source.columns))

    @cached_property
    def variables(self) -> set[Variable]:
        """The variables of this query's own sources. Those of an outer query are not included."""
        hidden = (column for source in self.sources for column in (*source.columns, *source.system))
        return {column.variable for column in (*self.columns, *hidden)}

    def is_read_by(self, expressions: Iterable[Expression]) -> bool:
        """Whether any of the expressions reads a column of this query."""
        return not self.variables.isdisjoint(variables_in(expressions))

    @cached_property
    def subqueries(self) -> dict[ast.Expression, Subquery]:
        """The subqueries bound so far. Two that are written alike must be equal, so that GROUP BY can match them."""
        return {}

    def query(self, node: ast.Query) -> Bound:
        """Bind a query that stands in this scope. The function that this calls is `bind_statement` in statements.py."""
        assert self.bind_query is not None
        return self.bind_query(node, self)

    def relation(self, name: ast.TableName) -> Relation:
        try:
            return self.names.relation(name.name, name.schema)
        except SqlError as error:
            raise error.at(name.span) from None

    def star(self, node: ast.Star) -> list[Named]:
        """Return the columns that `*` or `table.*` stands for."""
        if not (node.table or self.sources):
            raise SqlError(SqlState.SYNTAX_ERROR, "SELECT * with no tables specified is not valid", node.span)
        columns = self.source_named(node.table, node.schema, node).columns if node.table else self.columns
        return [Named(name, evolve(variable, span=node.span)) for name, variable in columns]

    def column(self, node: ast.ColumnName) -> Variable:
        """Look up a column. The innermost query that has a column of this name is the one that is meant."""
        levels: Sequence[Scope | Source]
        levels = [self.source_named(node.table, node.schema, node)] if node.table else self._levels
        for level in levels:
            found = _variables_named(node, level)
            if len(found) > 1:
                raise SqlError(SqlState.AMBIGUOUS_COLUMN, f'column reference "{node.name}" is ambiguous', node.span)
            if found:  # the copy is equal to the variable, and remembers this place in the text for error messages
                (it,) = found
                return Variable(it.type, it.name, it.collation, it.identity, it.origin, span=node.span)
        raise self._no_such_column(node, levels)

    def _no_such_column(self, node: ast.ColumnName, levels: Sequence[Scope | Source]) -> SqlError:
        if levels[0].columns and node.name in _UNSUPPORTED_SYSTEM_NAMES:
            return unsupported(f"the system column {node.name}", node.span)
        if not node.table and any(source.name == node.name for scope in self._levels for source in scope.sources):
            return WholeRowError(SqlState.UNDEFINED_COLUMN, f'column "{node.name}" does not exist', node.span)
        spelled = f"{node.table}.{node.name}" if node.table else f'"{node.name}"'
        hint = did_you_mean(node.name, [column.name for level in levels for column in level.columns])
        return SqlError(SqlState.UNDEFINED_COLUMN, f"column {spelled} does not exist", node.span, hint=hint)

    @property
    def _levels(self) -> list[Scope]:
        """This scope and all those around it, from the inside out."""
        return [self, *self.outer.scope._levels] if self.outer else [self]

    def source_named(self, name: str, schema: str | None, place: ast.Node) -> Source:
        for scope in self._levels:
            found = [source for source in scope.sources if source.name == name and schema in (None, source.schema)]
            if len(found) > 1:
                raise SqlError(SqlState.AMBIGUOUS_ALIAS, f'table reference "{name}" is ambiguous', place.span)
            if found:
                return found[0]
        hint = did_you_mean(name, [source.name for scope in self._levels for source in scope.sources])
        raise SqlError(SqlState.UNDEFINED_TABLE, f'missing FROM-clause entry for table "{name}"', place.span, hint=hint)


def _variables_named(node: ast.ColumnName, level: Scope | Source) -> list[Variable]:
    """Return every column that the name could mean. An ordinary column hides a system column of the same name."""
    found = [column.variable for column in level.columns if column.name == node.name]
    if found:
        return found
    sources = [level] if isinstance(level, Source) else level.sources
    if node.name in _SYSTEM_NAMES and any(isinstance(source.plan, Scan) and not source.system for source in sources):
        raise SystemColumnError(SqlState.UNDEFINED_COLUMN, f'column "{node.name}" does not exist', node.span)
    return [column.variable for source in sources for column in source.system if column.name == node.name]


def table_columns(relation: Relation, prefix: str = "") -> list[Named]:
    """Make new variables for one reading of a table. EXPLAIN shows their names with the prefix."""
    return [
        Named(column.name, Variable(column.type, prefix + column.name, column.collation, origin=(relation, position)))
        for position, column in enumerate(relation.columns)
    ]


def aliased(source: Source, alias: ast.Alias | None) -> Source:
    if alias is None:
        return source
    columns = renamed(source.columns, alias.columns, f'table "{alias.name}"')
    return source._replace(name=alias.name, columns=columns, schema=None)


def system_columns(variables: Sequence[Variable]) -> list[Named]:
    """Name the system columns, which come last among the outputs of a scan."""
    return list(map(Named, _SYSTEM_NAMES, variables[-len(_SYSTEM_NAMES) :]))


def renamed(columns: Sequence[Named], names: Sequence[ast.Name], owner: str) -> list[Named]:
    """Give the first columns other names."""
    if len(names) > len(columns):
        message = f"{owner} has {len(columns)} columns available but {len(names)} columns specified"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, names[len(columns)].span)
    first = [Named(new.text, old.variable) for new, old in zip(names, columns, strict=False)]
    return [*first, *columns[len(names) :]]
