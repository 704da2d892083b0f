"""What names mean at some place in a statement."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import Factory, evolve, frozen

from minidb.catalog.namespace import Namespace
from minidb.catalog.table import Table
from minidb.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.planner.binder.parameters import Parameters
from minidb.planner.logical import Variable
from minidb.sql import ast

_SYSTEM_SCHEMAS = ("pg_catalog", "information_schema", "pg_temp")
_SYSTEM_COLUMNS = ("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid")


class Named(NamedTuple):
    """A column, under the name that it has here."""

    name: str
    variable: Variable


class Source(NamedTuple):
    """An item of FROM."""

    name: str
    columns: Sequence[Named]


@frozen
class Scope:
    names: Namespace
    parameters: Parameters = Factory(Parameters)
    sources: tuple[Source, ...] = ()

    def with_sources(self, *sources: Source) -> "Scope":
        return evolve(self, sources=sources)

    def table(self, name: ast.TableName) -> Table:
        try:
            table = self.names.relation(name.name, name.schema)
        except SqlError as error:
            raise error.at(name.span) from None
        assert isinstance(table, Table)
        return table

    def columns(self, node: ast.ColumnName | ast.Star) -> list[Named]:
        """The columns of the source that `node` names, or of all sources."""
        sources = [source for source in self.sources if node.table in (None, source.name)]
        if node.table and not sources:
            hint = did_you_mean(node.table, [source.name for source in self.sources])
            message = f'missing FROM-clause entry for table "{node.table}"'
            raise SqlError(SqlState.UNDEFINED_TABLE, message, node.span, hint=hint)
        return [column for source in sources for column in source.columns]

    def column(self, node: ast.ColumnName) -> Variable:
        candidates = self.columns(node)
        match [column.variable for column in candidates if column.name == node.name]:
            case [variable]:
                return evolve(variable, span=node.span)
            case [_, *_]:
                raise SqlError(SqlState.AMBIGUOUS_COLUMN, f'column reference "{node.name}" is ambiguous', node.span)
        if candidates and node.name in _SYSTEM_COLUMNS:
            raise unsupported("system columns", node.span)
        if any(source.name == node.name for source in self.sources):
            raise unsupported("a whole row as a value", node.span)
        spelled = f"{node.table}.{node.name}" if node.table else f'"{node.name}"'
        hint = did_you_mean(node.name, [column.name for column in candidates])
        raise SqlError(SqlState.UNDEFINED_COLUMN, f"column {spelled} does not exist", node.span, hint=hint)


def table_columns(table: Table) -> list[Named]:
    """New variables for one reading of a table."""
    return [Named(column.name, Variable(column.type, column.name, column.collation)) for column in table.columns]


def aliased(name: str, columns: Sequence[Named], alias: ast.Alias | None) -> Source:
    if alias is None:
        return Source(name, columns)
    if len(alias.columns) > len(columns):
        message = (
            f'table "{alias.name}" has {len(columns)} columns available but {len(alias.columns)} columns specified'
        )
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, alias.span)
    renamed = [Named(new.text, column.variable) for new, column in zip(alias.columns, columns, strict=False)]
    return Source(alias.name, [*renamed, *columns[len(renamed) :]])
