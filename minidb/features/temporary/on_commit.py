"""ON COMMIT DELETE ROWS and ON COMMIT DROP: a temporary table that each commit empties, or that the first one drops.

The action is a small object of the catalog, beside its table. So it is rolled back and dropped with the table.
"""

from attrs import evolve, frozen

from minidb.features.create_table_as import CreateTableAs
from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.features.temporary.grammar import OnCommit
from minidb.features.truncate import Truncate
from minidb.kernel.catalog.objects import Address, CatalogObject
from minidb.kernel.ddl.editor import Editor, edit_catalog, edit_with_clause
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import clauses_among
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.transaction_block import BEFORE_COMMIT, TransactionBlock


@frozen(eq=False)
class CommitAction(CatalogObject):
    kind = name_space = "commit action"

    table_oid: int
    drops: bool


@dependencies_of.register
def _dependencies(action: CommitAction) -> list[Dependency]:
    return [Dependency(action.address, Address(action.table_oid), is_automatic=True)]


@edit_with_clause.register
def create_with_action(clause: OnCommit, statement: ast.CreateTable | CreateTableAs, editor: Editor) -> Result:
    name, schema = statement.table.name, editor.schema_for(statement.table)
    if schema != editor.names.temporary_schema:
        message = "ON COMMIT can only be used on temporary tables"
        raise SqlError(SqlState.INVALID_TABLE_DEFINITION, message, clause.span)
    is_new = not editor.names.find(name, schema)
    result = edit_catalog(evolve(statement, clauses=clauses_among(clause.storage, *statement.clauses[1:])), editor)
    if is_new and clause.action != "preserve":
        oid = editor.names.address(name, schema).oid
        editor.put(CommitAction(editor.new_oid(), schema, str(oid), oid, drops=clause.action == "drop"))
    return result


def run_actions(block: TransactionBlock) -> None:
    """A table that this transaction has not written to is still empty, so it is left alone."""
    state, changed = block.state, block.open().participants
    catalog = state.versions.at(None, state.transaction)
    emptied, dropped = [], []
    for action in catalog.users(state.temporary_schema):
        if isinstance(action, CommitAction):
            table = catalog.table(action.table_oid)
            name = ast.TableName(table.name, table.schema, span=NOWHERE)
            if action.drops:
                dropped.append(name)
            else:
                emptied.append((name, table.heap))
    if dropped:
        _edit(ast.Drop("table", tuple(dropped), cascade=True, span=NOWHERE), block)
    if any(heap in changed for _, heap in emptied):  # all at once, because they may refer to each other
        _edit(Truncate(tuple(name for name, _ in emptied), span=NOWHERE), block)


def _edit(statement: ast.Definition, block: TransactionBlock) -> None:
    """Run DDL that the user has not asked for. It needs no privileges, and the transaction may be read-only by now."""
    state = block.state
    with Execution(block, Prepared(statement), ()) as execution:
        editor = Editor(state.versions, evolve(state.names(as_query=False), role=None), state, execution.new_context)
        edit_catalog(statement, editor)
        editor.lock_changes()


BEFORE_COMMIT.append(run_actions)
