"""CREATE VIEW. The query is bound once now, to learn its columns and what it needs."""

from attrs import evolve

from minidb.features.deparser.trees import pin_names, pin_strings
from minidb.features.views.view import View
from minidb.kernel.binder.queries import bind_query
from minidb.kernel.binder.scope import Scope
from minidb.kernel.catalog.catalog import Address
from minidb.kernel.catalog.dependencies import doomed
from minidb.kernel.catalog.namespace import Relation
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.ddl.tables import result_columns
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.session.result import Result
from minidb.kernel.storage.heap import Heap


@edit_catalog.register
def create_view(statement: ast.CreateView, editor: Editor) -> Result:
    name, scope = statement.view, Scope(editor.names)
    query, pinned = pin_names(statement.query, editor.names)
    query = pin_strings(query, lambda tree: bind_query(tree, Scope(editor.names)), editor.clock)
    columns = result_columns(bind_query(query, scope), statement.columns, name, editor)
    # The view needs only the shape that its tables had. Holding their rows would keep TRUNCATE from freeing them.
    relations = {
        written: evolve(relation, heap=Heap(editor.context.memory), indexes=())
        if isinstance(relation, Table)
        else relation
        for written, relation in scope.usage.relations.items()
    }
    schema = editor.schema_for(name)
    keyed = frozenset(item.oid for item in scope.usage.relations.values() if _needs_key(query, item, editor))
    view = View(
        editor.new_oid(), schema, name.name, columns, query, relations, frozenset(scope.usage.columns), pinned, keyed
    )
    if statement.or_replace and editor.names.find(name.name, schema):
        view = evolve(view, oid=editor.expect(evolve(name, schema=schema), "view").oid)
        _check_replacement(view, editor)
    else:
        editor.is_free(schema, name)
    editor.put(view)
    return Result("CREATE VIEW")


def _needs_key(query: ast.Query, relation: Relation, editor: Editor) -> bool:
    """`SELECT name ... GROUP BY id` is valid only while `id` is the primary key. To find out, try it without."""
    if isinstance(relation, Table) and relation.primary_key:
        keyless = editor.catalog.with_item(evolve(relation, indexes=()))
        try:
            bind_query(query, Scope(evolve(editor.names, catalog=keyless)))
        except SqlError:
            return True
    return False


def _check_replacement(view: View, editor: Editor) -> None:
    """Other views count on the old columns, so a new query may only add more at the end."""
    old_columns, state = editor.names.by_oid(view.oid).columns, SqlState.INVALID_TABLE_DEFINITION
    if len(view.columns) < len(old_columns):
        raise SqlError(state, "cannot drop columns from view")
    for old, new in zip(old_columns, view.columns, strict=False):
        if new.name != old.name:
            raise SqlError(state, f'cannot change name of view column "{old.name}" to "{new.name}"')
        if new.type != old.type:
            raise SqlError(state, f'cannot change data type of view column "{old.name}" from {old.type} to {new.type}')
        if new.collation != old.collation:
            raise SqlError(state, f'cannot change collation of view column "{old.name}"')
    built_on_it = doomed(editor.catalog, [Address(view.oid)])
    if any(Address(relation.oid) in built_on_it for relation in view.relations.values()):
        raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, f'view "{view.name}" would be defined in terms of itself')
