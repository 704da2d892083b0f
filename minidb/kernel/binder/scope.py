"""What names mean at some place in a statement."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from attrs import Factory, evolve, frozen

from minidb.kernel.binder.parameters import Parameters
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Relation, TableColumn
from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.executor.system_columns import SYSTEM_COLUMNS
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan, Scan, Variable, variables_in
from minidb.kernel.types.base import Field
from minidb.kernel.types.collation import DEFAULT
from minidb.kernel.types.column import Array

_SYSTEM_NAMES = [column.name for column in SYSTEM_COLUMNS]
_LACKING_NAMES = ("cmin", "cmax", "tableoid")


class SystemColumnError(SqlError):
    """Few statements name a system column, so scans are bound without them. This asks for another try, with them."""


class Named(NamedTuple):
    """A column, under the name that it has here."""

    name: str
    variable: Variable


class Source(NamedTuple):
    """An item of FROM."""

    name: str
    columns: Sequence[Named]
    schema: str | None = None
    primary_key: Sequence[Variable] = ()
    system: Sequence[Named] = ()
    """The columns that `*` leaves out."""
    plan: Plan | None = None
    """Where FOR UPDATE looks for its tables."""


class Bound(NamedTuple):
    """A plan, and the names of its columns."""

    plan: Plan
    names: Sequence[str] | None
    """None if its rows are only counted, as an INSERT's are without RETURNING."""
    as_written: Mapping[Variable, Expression] = {}
    """What a UNION or an INSERT sees in place of some outputs: a literal still without a type, or a COLLATE clause."""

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
    """An aggregate of nothing but outer columns belongs to the outer query. This gives what stands for it here."""
    expression: ast.Expression | None = None
    """The expression of the outer query that the subquery is a part of, such as an EXISTS."""


@frozen(slots=False)
class Scope:
    names: Namespace
    parameters: Parameters = Factory(Parameters)
    sources: tuple[Source, ...] = ()
    columns: tuple[Named, ...] = ()
    """What `*` and a bare name can mean. A column of USING is here once, though two sources have it."""
    outer: Enclosing | None = None
    local_tables: Mapping[str, Callable[[], Bound]] = Factory(dict)
    """Extension point: tables that exist only within the statement, such as WITH queries. They hide the catalog's."""
    bind_query: Callable[[ast.Query, Scope], Bound] | None = None
    """Expressions and queries nest in each other, and this closes the loop. None where no subquery may stand."""
    counters: Counter[str] = Factory(Counter)
    """Extension point: counts that features keep for the whole statement. All of its scopes share them."""
    has_system_columns: bool = False
    assigner: Assigner = Factory(Assigner)

    def bind(self, body: Callable[[Scope], Bound]) -> Bound:
        """Bind something that has a FROM."""
        try:
            return body(self)
        except SystemColumnError:
            if self.has_system_columns:
                raise
        return body(evolve(self, has_system_columns=True))

    def with_sources(self, *sources: Source) -> Scope:
        return evolve(self, sources=sources, columns=tuple(column for source in sources for column in source.columns))

    @cached_property
    def variables(self) -> set[Variable]:
        """Those of this query, and not of an outer one."""
        hidden = (column for source in self.sources for column in (*source.columns, *source.system))
        return {column.variable for column in (*self.columns, *hidden)}

    def is_read_by(self, expressions: Iterable[Expression]) -> bool:
        """Whether any of the expressions reads a column of this query."""
        return not self.variables.isdisjoint(variables_in(expressions))

    @cached_property
    def subqueries(self) -> dict[ast.Expression, Expression]:
        """Those bound so far. Two that are written alike must be equal, for GROUP BY to find one in the select list."""
        return {}

    def query(self, node: ast.Query) -> Bound:
        assert self.bind_query is not None
        return self.bind_query(node, self)

    def relation(self, name: ast.TableName) -> Relation:
        try:
            return self.names.relation(name.name, name.schema)
        except SqlError as error:
            raise error.at(name.span) from None

    def star(self, node: ast.Star) -> list[Named]:
        if not (node.table or self.sources):
            raise SqlError(SqlState.SYNTAX_ERROR, "SELECT * with no tables specified is not valid", node.span)
        columns = self._source(node.table, node.schema, node).columns if node.table else self.columns
        return [Named(name, evolve(variable, span=node.span)) for name, variable in columns]

    def column(self, node: ast.ColumnName) -> Variable:
        """The innermost query that has such a column is the one that is meant."""
        levels: Sequence[Scope | Source]
        levels = [self._source(node.table, node.schema, node)] if node.table else self._levels
        for level in levels:
            match _variables_named(node, level):
                case [variable]:
                    return Variable(variable.type, variable.name, variable.collation, variable.identity, span=node.span)
                case [_, *_]:
                    raise SqlError(SqlState.AMBIGUOUS_COLUMN, f'column reference "{node.name}" is ambiguous', node.span)
        if levels[0].columns and node.name in _LACKING_NAMES:
            raise unsupported(f"the system column {node.name}", node.span)
        if not node.table and any(source.name == node.name for scope in self._levels for source in scope.sources):
            raise unsupported("a whole row as a value", node.span)
        spelled = f"{node.table}.{node.name}" if node.table else f'"{node.name}"'
        hint = did_you_mean(node.name, [column.name for level in levels for column in level.columns])
        raise SqlError(SqlState.UNDEFINED_COLUMN, f"column {spelled} does not exist", node.span, hint=hint)

    @property
    def _levels(self) -> list[Scope]:
        return [self, *self.outer.scope._levels] if self.outer else [self]

    def _source(self, name: str, schema: str | None, place: ast.Node) -> Source:
        for scope in self._levels:
            match [source for source in scope.sources if source.name == name and schema in (None, source.schema)]:
                case [source]:
                    return source
                case [_, *_]:
                    raise SqlError(SqlState.AMBIGUOUS_ALIAS, f'table reference "{name}" is ambiguous', place.span)
        hint = did_you_mean(name, [source.name for scope in self._levels for source in scope.sources])
        raise SqlError(SqlState.UNDEFINED_TABLE, f'missing FROM-clause entry for table "{name}"', place.span, hint=hint)


def _variables_named(node: ast.ColumnName, level: Scope | Source) -> list[Variable]:
    """A column of the user's hides a system column."""
    found = [column.variable for column in level.columns if column.name == node.name]
    if found or node.name not in _SYSTEM_NAMES:
        return found
    sources = [level] if isinstance(level, Source) else level.sources
    if any(isinstance(source.plan, Scan) and not source.system for source in sources):
        raise SystemColumnError(SqlState.UNDEFINED_COLUMN, f'column "{node.name}" does not exist', node.span)
    return [column.variable for source in sources for column in source.system if column.name == node.name]


def table_columns(relation: Relation, prefix: str = "") -> list[Named]:
    """New variables for one reading of a table. EXPLAIN shows them with the prefix."""
    return [Named(item.name, Variable(item.type, prefix + item.name, item.collation)) for item in relation.columns]


def aliased(source: Source, alias: ast.Alias | None) -> Source:
    if alias is None:
        return source
    columns = renamed(source.columns, alias.columns, f'table "{alias.name}"')
    return source._replace(name=alias.name, columns=columns, schema=None)


def system_columns(variables: Sequence[Variable]) -> list[Named]:
    """The last of some variables."""
    return list(map(Named, _SYSTEM_NAMES, variables[-len(_SYSTEM_NAMES) :]))


def renamed(columns: Sequence[Named], names: Sequence[ast.Name], owner: str) -> list[Named]:
    """Give the first columns other names."""
    if extra := names[len(columns) :]:
        message = f"{owner} has {len(columns)} columns available but {len(names)} columns specified"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, extra[0].span)
    return [*(Named(new.text, old.variable) for new, old in zip(names, columns, strict=False)), *columns[len(names) :]]
