"""CREATE VIEW. The query is bound once now, to learn its columns and what it depends on."""

from collections.abc import Iterator

from attrs import evolve

from minidb.features.alter.columns import BEFORE_COLUMN_CHANGE, ColumnChange
from minidb.features.create_table_as import result_columns
from minidb.features.deparser.printer import quote_names
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name, postgres_form
from minidb.features.deparser.stored import store
from minidb.features.dependencies.drop import all_dependents, dependents
from minidb.features.views.binder import RecordingScope
from minidb.features.views.definition import view_definition
from minidb.features.views.grammar import CreateView
from minidb.features.views.view import View
from minidb.features.views.writes import is_updatable
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.namespace import PG_TEMP
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast


@edit_catalog.register
def create_view(statement: CreateView, editor: Editor) -> Result:
    name = statement.view
    view = evolve(new_view(name, statement.columns, statement.query, editor), check_option=statement.check_option)
    if not name.schema and not view.is_temporary and reads_temporary(view, editor):
        editor.state.notify(f'view "{view.name}" will be a temporary view')
        view = evolve(view, schema=editor.schema_for(evolve(name, schema=PG_TEMP)))
    if view.check_option and not is_updatable(view, Scope(evolve(editor.names, role=None), bind_query=bind_statement)):
        message = "WITH CHECK OPTION is supported only on automatically updatable views"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, name.span)
    if statement.or_replace and editor.names.find(name.name, view.schema):
        view = evolve(view, oid=editor.expect(evolve(name, schema=view.schema), "view").oid)
        _check_replacement(view, editor)
    else:
        editor.is_free(view.schema, name)
    editor.put(view)
    return Result("CREATE VIEW")


def new_view(name: ast.TableName, column_names: tuple[ast.Name, ...], query: ast.Query, editor: Editor) -> View:
    def bind(query: ast.Query) -> tuple[Bound, RecordingScope]:
        scope = RecordingScope(editor.names)
        return bind_statement(query, scope), scope

    if ast.is_write(query):
        message = "views must not contain data-modifying statements in WITH"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, query.span)
    stored = store(query, bind, editor)
    bound, scope = stored.bound
    columns = result_columns(bound, column_names, name, editor)
    needs = frozenset([*scope.needs(), *stored.needs, *_needed_keys(stored.tree, scope, editor)])
    return View(editor.new_oid(), editor.schema_for(name), name.name, columns, stored.tree, scope.relations, needs)


def reads_temporary(view: View, editor: Editor) -> bool:
    return any(editor.names.by_oid(needed.oid).is_temporary for needed in view.needs)


def _needed_keys(query: ast.Query, scope: RecordingScope, editor: Editor) -> Iterator[Address]:
    """`SELECT name ... GROUP BY id` is valid only while `id` is the primary key. To find out, try without it."""
    for relation in scope.relations.values():
        table = editor.names.by_oid(relation.oid)
        if isinstance(table, Table) and table.primary_key:
            keyless = editor.catalog.with_object(evolve(table, indexes=()))
            try:
                bind_statement(query, Scope(evolve(editor.names, catalog=keyless)))
            except SqlError:
                yield table.address_of(table.primary_key)


def _check_replacement(view: View, editor: Editor) -> None:
    """Other views count on the old columns, so a new query may only add more at the end."""
    replaced = editor.names.by_oid(view.oid)
    assert isinstance(replaced, View)
    state = SqlState.INVALID_TABLE_DEFINITION
    if len(view.columns) < len(replaced.columns):
        raise SqlError(state, "cannot drop columns from view")
    for old, new in zip(replaced.columns, view.columns, strict=False):
        if new.name != old.name:
            raise SqlError(state, f'cannot change name of view column "{old.name}" to "{new.name}"')
        if new.type != old.type:
            raise SqlError(state, f'cannot change data type of view column "{old.name}" from {old.type} to {new.type}')
        if new.collation != old.collation:
            raise SqlError(state, f'cannot change collation of view column "{old.name}"')
    built_on_it = all_dependents(editor.catalog, [view.address])
    if any(needed.whole in built_on_it for needed in view.needs):
        raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, f'view "{view.name}" would be defined in terms of itself')


def refuse_new_types(table: Table, change: ColumnChange, editor: Editor) -> Table:
    """A view's columns have fixed types, so a column that it reads must keep its own."""
    for position in change.retyped:
        for dependency in dependents(editor.catalog, table.column_address(position)):
            view = editor.catalog.objects[dependency.dependent.oid]
            if view.kind in ("view", "materialized view") and not dependency.dependent.part:
                message = "cannot alter type of a column used by a view"
                detail = f'View "{view.name}" depends on column "{table.columns[position].name}".'
                raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, detail=detail)
    return table


BEFORE_COLUMN_CHANGE.insert(0, refuse_new_types)


@define.register
def define_view(view: View, target: Target) -> Iterator[Step]:
    columns = quote_names(column.name for column in view.columns)
    sql = f"CREATE VIEW {full_name(view)}{columns} AS\n  {view_definition(view, target.names)}"
    if view.check_option:
        sql += f"\n  WITH {view.check_option.upper()} CHECK OPTION"
    yield Step(Phase.VIEWS, sql, view.address, sorted({each.whole for each in view.needs}), postgres_form(view.query))
