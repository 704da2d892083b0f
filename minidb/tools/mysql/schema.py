"""Runs CREATE, ALTER and DROP, with the parts of MySQL's meaning that depend on what the catalog holds.

A text column that names no collation takes its table's default, and a table takes its database's. The engine has no
default for a table, so one that differs from the database's is kept in the table's comment. So is a storage engine
other than InnoDB: `COLLATE=latin1_bin ENGINE=myisam`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from attrs import evolve, frozen

from minidb.features.alter.grammar import AddColumn, AddConstraint, Alter, Alteration, DropMember, Rename, SetNotNull
from minidb.features.checks import Check
from minidb.features.comments import CommentOn, comment_text
from minidb.features.create_table_as import CreateTableAs
from minidb.features.databases import CreateDatabase
from minidb.features.defaults import DefaultClause, SetDefault, default_tree
from minidb.features.deparser.trees import map_nodes
from minidb.features.foreign_keys.grammar import ForeignKeyClause
from minidb.features.foreign_keys.key import ForeignKey
from minidb.features.locales.ddl import ColumnEncoding
from minidb.features.views.grammar import CreateView
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.binder.scope import Parameters, Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.nodes import InputColumn
from minidb.kernel.parser import ast
from minidb.kernel.session.session import Session
from minidb.kernel.types.base import Category, TypedValue
from minidb.tools.mysql import references, views
from minidb.tools.mysql.charsets import SERVER_COLLATION, chosen_collation, database_collation, engine_collation
from minidb.tools.mysql.column_types import BinaryCollation, type_check, with_engine_type
from minidb.tools.mysql.databases import MysqlNamespace, mysql_names
from minidb.tools.mysql.dialect.nodes import Steps
from minidb.tools.mysql.labels import from_items, keeping_spellings, spellings
from minidb.tools.mysql.storing import stored_default
from minidb.tools.mysql.translation.declared import declared


@frozen
class Definer:
    """Runs one statement. Each step is planned only after those before it have run, and so sees their work."""

    engine: Session
    parameters: Sequence[TypedValue]
    sql: str

    def run(self, tree: Steps | ast.Definition) -> Result:
        tree = tree if isinstance(tree, Steps) else Steps((tree,), span=tree.span)
        first = tree.steps[0]
        for step in tree.steps if not tree.is_temporary else ():
            match step:  # its later steps would find the temporary table
                case ast.CreateTable(name) | CreateTableAs(name) | CreateView(name) if self._is_temporary(name):
                    raise unsupported("creating a table or a view that a temporary table would hide", name.span)
        if isinstance(first, ast.CreateTable | CreateTableAs) and first.if_not_exists and self._find(first.table):
            return self.engine.execute(first, self.parameters)
        keys: list[tuple[ast.TableName, ForeignKeyClause]] = []  # they come last, after any index that they need
        results = []
        for written in tree.steps:
            for step in self._steps(written, tree, keys):
                results.append(self.engine.execute(step, self.parameters))
        for table, key in keys:
            self._run_all(references.adding(table, key, self._names(table), self._checks_keys))
        for step in tree.steps:
            match step:
                case ast.CreateTable(name) | CreateTableAs(name) | CreateView(name) | Alter("table", name):
                    spelled = spellings(step, self.sql, mysql_names(self.engine), {})
                    self._run_all(keeping_spellings(name, spelled, self._names(name)))
                    if not self._is_temporary(name):
                        self._run_all(references.resolving(self._names(name), name.schema))
                        self._run_all(views.restoring(partial(self._names, name), name.schema))
        return next((result for result in results if result.row_count), results[-1])

    def _run_all(self, steps: Iterator[ast.Statement]) -> None:
        for step in steps:
            self.engine.execute(step)

    def _steps(
        self, step: ast.Definition, whole: Steps, keys: list[tuple[ast.TableName, ForeignKeyClause]]
    ) -> Iterator[ast.Definition]:
        """The engine's statements for one step. Its foreign keys are put in `keys` instead."""
        match step:
            case CreateDatabase(options=options):
                default = engine_collation(chosen_collation(options) or SERVER_COLLATION)
                yield evolve(step, options=(ast.Option("collate", default, span=step.span),))
            case ast.CreateTable(name):
                inherited = database_collation(self._names(name).catalog.collation)
                columns = tuple(_completed(column, whole.collation or inherited) for column in step.columns)
                step, found = references.without_keys(evolve(step, columns=columns))
                keys += [(name, key) for key in found]
                yield step
                yield _with_options(name, COLLATE=whole.collation != inherited and whole.collation, ENGINE=whole.engine)
            case CreateTableAs(name, query=query):
                checks = tuple(self._type_checks(query))
                yield step
                yield _with_options(name, ENGINE=whole.engine)
                yield Alter("table", name, checks, span=step.span)
                if isinstance(query.body, ast.Select) and not query.clauses:
                    yield Alter("table", name, tuple(self._inherited(query.body)), span=step.span)
            case Alter("table", name) if table := self._find(name):
                step = evolve(step, changes=tuple(self._change(change, table) for change in step.changes))
                step, found = references.without_keys(step)
                renamed = [each.new.text for each in step.changes if isinstance(each, Rename)]
                keys += [(evolve(name, name=renamed[0]) if renamed else name, key) for key in found]
                yield step
            case ast.Drop("table" | "view" as kind, names):
                if step.if_exists:  # a dump drops each view as a table first, and expects no error
                    names = tuple(name for name in names if self._kind_of(name) in (None, kind))
                for name in names:
                    yield from self._before_dropping(name)
                yield evolve(step, names=names)
            case CreateView(name, or_replace=True):  # the engine would not let its columns change
                yield from self._before_dropping(name)
                yield ast.Drop("view", (name,), if_exists=True, span=step.span)
                yield step
            case _:
                yield step

    def _before_dropping(self, name: ast.TableName) -> Iterator[ast.Definition]:
        names = self._names(name)
        if address := names.find(name.name, name.schema):
            yield from views.setting_aside(address.oid, partial(self._names, name), name.schema)
        if not self._checks_keys and (parent := self._find(name)):
            yield from references.unresolving(parent, names, name.schema)

    def _type_checks(self, query: ast.Query) -> Iterator[Alteration]:
        """A column that CREATE TABLE AS copies keeps its declared type."""
        bound = bind_statement(query, Scope(mysql_names(self.engine), Parameters(self.parameters)))
        for name, variable in bound.columns:
            column = declared(variable)
            if column.check:
                condition = map_nodes(column.check.source, partial(_reading, name))
                yield AddConstraint(
                    type_check(column.type, ast.Name(name, span=query.span), condition), span=query.span
                )

    def _inherited(self, select: ast.Select) -> Iterator[Alteration]:
        """A column that CREATE TABLE AS copies from a table keeps its default and its NOT NULL."""
        items = list(from_items(select.source))
        may_add_nulls = any(isinstance(item, ast.Join) and item.kind != "inner" for item in items)
        for item in items:
            if isinstance(item, ast.FromTable) and (table := self._find(item.table)):
                for name, column in _copied(select, item.alias.name if item.alias else table.name, table):
                    if default := default_tree(column):
                        yield SetDefault(name, default, span=name.span)
                    if column.not_null and not may_add_nulls:
                        yield SetNotNull(name, True, span=name.span)

    def _change(self, change: Alteration, table: Table) -> Alteration:
        match change:
            case AddColumn(column):
                catalog = self.engine.names(as_query=False).catalog_of(table.oid)
                own = table_options(table, catalog).get("COLLATE")
                return evolve(change, column=_completed(column, own or database_collation(catalog.collation)))
            case SetDefault(name, default) if default:
                column_type = table.columns[table.position_of(name.text, name.span)].type
                return evolve(change, value=stored_default(default, column_type))
            case DropMember("column", name) if _is_shared(table, name.text):
                hint = "Drop the index or the constraint first."
                raise unsupported("dropping a column of a foreign key or a compound rule", name.span, hint)
        return change

    @property
    def _checks_keys(self) -> bool:
        return bool(self.engine.settings["check_foreign_keys"])

    def _names(self, name: ast.TableName) -> MysqlNamespace:
        return mysql_names(self.engine).named(name.schema)

    def _kind_of(self, name: ast.TableName) -> str | None:
        names = self._names(name)
        address = names.find(name.name, name.schema)
        return names.catalog.kind(address) if address and address.oid in names.catalog.objects else None

    def _is_temporary(self, name: ast.TableName) -> bool:
        table = self._find(name)
        return table is not None and table.is_temporary

    def _find(self, name: ast.TableName) -> Table | None:
        return references.find_table(name, self._names(name))


def _completed(column: ast.ColumnDefinition, collation: str) -> ast.ColumnDefinition:
    """The column with the engine's type, a collation if it holds text, and its default read as MariaDB reads it."""
    column = with_engine_type(column)
    column_type = bind_type(column.type)
    clauses: list[ast.Clause] = []
    options = []
    for clause in column.clauses:
        match clause:
            case BinaryCollation() if column_type.category is Category.STRING:
                pass
            case BinaryCollation():
                raise SqlError(SqlState.SYNTAX_ERROR, "only a column of text can be BINARY", clause.span)
            case DefaultClause(value):
                clauses.append(evolve(clause, value=stored_default(value, column_type)))
            case ast.ColumnCollation(name) if column_type.category is Category.STRING:
                options.append(ast.Option("collate", name.text, span=column.span))
            case ColumnEncoding(option):
                options.append(option)
                clauses.append(clause)
            case _:
                clauses.append(clause)
    if column_type.category is Category.STRING:
        collation = chosen_collation(options) or collation
        if ast.find_clause(column.clauses, BinaryCollation):
            collation = collation.partition("_")[0] + "_bin"
        chosen = ast.CollationName(engine_collation(collation), span=column.span)
        clauses.append(ast.ColumnCollation(chosen, span=column.span))
    return evolve(column, clauses=tuple(clauses))


def table_options(table: CatalogObject, catalog: Catalog) -> dict[str, str]:
    return dict(re.findall(r"\b(COLLATE|ENGINE)=(\w+)", comment_text(table.address, catalog) or ""))


def _with_options(table: ast.TableName, **options: object) -> CommentOn:
    text = " ".join(f"{name}={value}" for name, value in options.items() if value)
    return CommentOn("table", table, None, text, span=table.span)


def _reading(column: str, node: ast.Node) -> ast.Node:
    return evolve(node, name=column) if isinstance(node, ast.ColumnName) else node


def _copied(select: ast.Select, alias: str, table: Table) -> Iterator[tuple[ast.Name, TableColumn]]:
    """The columns of a table that a select list gives as they are, each with its new name."""
    for target, column in product(select.targets, table.columns):
        node = target.expression
        is_selected = isinstance(node, ast.Star) or (isinstance(node, ast.ColumnName) and node.name == column.name)
        if isinstance(node, ast.Star | ast.ColumnName) and is_selected and node.table in (None, alias):
            yield ast.Name(target.alias or column.name, span=target.span), column


def _is_shared(table: Table, name: str) -> bool:
    """Whether the engine would drop a rule along with this column, where MariaDB keeps the rule or refuses."""
    rules = [{key.position for key in index.keys} for index in table.indexes if index.unique and index.is_plain]
    for check in table.constraints_of(Check):
        rules.append({node.index for node in check.condition.walk() if isinstance(node, InputColumn)})
    shared = [*(rule for rule in rules if len(rule) > 1), *(key.columns for key in table.constraints_of(ForeignKey))]
    return any(table.columns[position].name == name for rule in shared for position in rule)
