"""CREATE and REFRESH MATERIALIZED VIEW, and the statements that make one again."""

from collections.abc import Iterator

from attrs import evolve

from minidb.features.alter.rewrite import put_with_heap
from minidb.features.create_table_as import fill
from minidb.features.deparser.printer import quote_names
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name, index_steps, postgres_form
from minidb.features.materialized_views.grammar import KIND, CreateMaterializedView, Refresh
from minidb.features.materialized_views.view import MaterializedView
from minidb.features.views.binder import view_plan
from minidb.features.views.ddl import new_view, reads_temporary
from minidb.features.views.definition import view_definition
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import needed_oids
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.storage.heap import Heap


@edit_catalog.register
def create(statement: CreateMaterializedView, editor: Editor) -> Result:
    name = statement.view
    view = new_view(name, statement.columns, statement.query, editor)
    if view.is_temporary or reads_temporary(view, editor):
        message = "materialized views must not use temporary tables or views"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, name.span)
    if editor.is_free(view.schema, name, statement.if_not_exists):
        heap, has_data = Heap(editor.context.memory), statement.data != "no"
        parts = view.oid, view.schema, view.name, view.columns, heap
        editor.put(MaterializedView(*parts, definition=view, is_populated=has_data))
        if statement.runs_query:
            return Result("SELECT", _fill(view.oid, editor))
    return Result("CREATE MATERIALIZED VIEW")


@edit_catalog.register
def refresh(statement: Refresh, editor: Editor) -> Result:
    editor.find(statement.view)
    view = editor.scope().relation(statement.view)
    if not isinstance(view, MaterializedView):
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f'"{view.name}" is not a {KIND}', statement.view.span)
    if statement.concurrently:
        _check_concurrent(view, statement)
    put_with_heap(evolve(view, is_populated=statement.with_data), view.heap.emptied(), editor)
    if statement.with_data:
        _fill(view.oid, editor)
    return Result("REFRESH MATERIALIZED VIEW")


def _check_concurrent(view: MaterializedView, statement: Refresh) -> None:
    """Every refresh lets readers go on. These are PostgreSQL's conditions for one that does."""
    if not view.is_populated:
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"CONCURRENTLY cannot be used when the {KIND} is not populated")
    if not statement.with_data:
        raise SqlError(SqlState.SYNTAX_ERROR, "CONCURRENTLY and WITH NO DATA options cannot be used together")
    if not view.key_positions:
        message = f'cannot refresh {KIND} "{view.schema}.{view.name}" concurrently'
        hint = "Create a unique index with no WHERE clause on one or more of its columns."
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, hint=hint)


def _fill(oid: int, editor: Editor) -> int:
    view = editor.catalog.objects[oid]
    assert isinstance(view, MaterializedView)
    return fill(view, view_plan(view.definition, Scope(editor.names, bind_query=bind_statement)), editor)


@define.register
def define_materialized_view(view: MaterializedView, target: Target) -> Iterator[Step]:
    """A dump has no rows for it. It refreshes the view last, where a query that now fails cannot spoil the rest."""
    query = view_definition(view.definition, target.names)
    columns = quote_names(column.name for column in view.columns)
    data = "STORED" if view.is_populated and not target.is_dump else "NO"
    sql = f"CREATE MATERIALIZED VIEW {full_name(view)}{columns} AS\n  {query}\n  WITH {data} DATA"
    needs = sorted({each.whole for each in view.definition.needs})
    yield Step(Phase.VIEWS, sql, view.address, needs, postgres_form(view.definition.query))
    for step in index_steps(view, target):
        yield step._replace(phase=Phase.VIEWS, needs=[view.address])

    sources = _with_sources(view, target.names.catalog)
    if target.is_dump and all(each.is_populated for each in sources):
        needs = [each.address for each in sources]
        yield Step(Phase.UNSTABLE_RULES, f"REFRESH MATERIALIZED VIEW {full_name(view)}", needs=needs)


def _with_sources(view: MaterializedView, catalog: Catalog) -> list[MaterializedView]:
    """Return it with the materialized views that it reads, whether directly or through other views."""
    reached = [view.oid]
    for oid in reached:
        reached += needed_oids(catalog.objects.get(oid)).difference(reached)
    return [each for each in map(catalog.objects.get, reached) if isinstance(each, MaterializedView)]
