"""CREATE TABLE AS and SELECT INTO: a new table that has the columns and the rows of a query.

The statement creates an empty table, and then runs the plan of an INSERT into it. This feature uses `edit_catalog`.
"""

from attrs import evolve

from minidb.features.alter.rewrite import in_use
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.binder.writes import insert_plan
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.editor import Editor, edit_catalog, edit_with_clause
from minidb.kernel.ddl.tables import checked_columns, stored_collation
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import NewTable, clauses_among
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.queries import Ending, whole_select, with_ending
from minidb.kernel.parser.rules import Lexeme, rule
from minidb.kernel.planner.collations import required_collation
from minidb.kernel.planner.logical import Plan
from minidb.kernel.planner.physical import optimize
from minidb.kernel.records import syntax_node
from minidb.kernel.session.commands import command_fields
from minidb.kernel.session.transaction_block import TransactionBlock
from minidb.kernel.storage.heap import Heap

NEEDS = ("alter",)

# The syntax


@syntax_node
class CreateTableAs(ast.Definition):
    table: ast.TableName
    columns: tuple[ast.Name, ...]
    query: ast.Query
    if_not_exists: bool = False
    with_data: bool = True
    clauses: tuple[ast.Clause, ...] = ()

    @property
    def runs_query(self) -> bool:
        return True


@rule("statement: new_table ['(' name,... ')'] storage AS query [WITH [@NO] DATA]")
def create_table_as(
    span: Span,
    new: NewTable,
    columns: Names,
    storage: object,
    query: ast.Query,
    no_data: Lexeme | None,
) -> CreateTableAs:
    if_not_exists, table = new
    return CreateTableAs(table, columns, query, bool(if_not_exists), not no_data, clauses_among(storage), span=span)


@rule("statement: select_list INTO [UNLOGGED] [TABLE] table_name select_clauses [ending]")
def select_into(
    span: Span, head: ast.Select, table: ast.TableName, clauses: ast.Select, ending: Ending | None
) -> CreateTableAs:
    query = with_ending(whole_select(head, clauses, span), ending)
    return CreateTableAs(table, (), query, span=span)


# Running a CREATE TABLE AS.


@edit_catalog.register
def create_and_fill(statement: CreateTableAs, editor: Editor) -> Result:
    if statement.clauses:
        return edit_with_clause(statement.clauses[0], statement, editor)
    # The query is run and not stored, so it may read whatever the session can, even in another database.
    assert editor.context.names is not None
    query = bind_statement(statement.query, evolve(editor.scope(), names=editor.context.names))
    name = statement.table
    schema = editor.schema_for(name)
    if not editor.is_free(schema, name, statement.if_not_exists):
        return Result("CREATE TABLE AS")

    columns = result_columns(query, statement.columns, name, editor)
    table = Table(editor.new_oid(), schema, name.name, columns, Heap(editor.context.memory))
    editor.put(table)
    return Result("SELECT", fill(table, query.plan, editor)) if statement.with_data else Result("CREATE TABLE AS")


def fill(table: Table, rows: Plan, editor: Editor) -> int:
    """Insert the rows of a plan, and return their number."""
    values = {column.name: value for column, value in zip(table.columns, rows.outputs, strict=True)}
    context = editor.context
    with in_use(table, editor, allows_writes=True):
        return sum(map(len, optimize(insert_plan(table, values, rows), context, parallel=True).batches(context)))


@command_fields.register
def describe(statement: CreateTableAs, scope: Scope, block: TransactionBlock) -> None:
    """The statement returns no rows, but binding its query finds the types of its parameters."""
    bind_statement(statement.query, scope)


def result_columns(
    query: Bound, names: tuple[ast.Name, ...], relation: ast.TableName, editor: Editor
) -> tuple[TableColumn, ...]:
    """Return the columns of a table or a view that a query defines. `names` renames the first of them."""
    if extra := names[len(query.columns) :]:
        raise SqlError(SqlState.SYNTAX_ERROR, "too many column names were specified", extra[0].span)
    columns = []
    for position, (own_name, value) in enumerate(query.columns):
        collation = stored_collation(value.type, required_collation([value]), editor)
        if collation.oid and collation.oid not in editor.catalog.objects:
            raise unsupported(f'the collation "{collation.name}" of another database', hint="Choose one with COLLATE.")
        name = names[position].text if position < len(names) else own_name
        columns.append(TableColumn(position + 1, name, value.type, collation))
    return checked_columns(columns, relation)
