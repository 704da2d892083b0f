"""The grammar of CREATE TABLE AS, and of its older spelling, SELECT INTO."""

from minidb.features.create_table_as.ddl import CreateTableAs
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import NewTable
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.queries import Ending, whole_select, with_ending
from minidb.kernel.parser.rules import Lexeme, rule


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
    return CreateTableAs(table, columns, query, bool(if_not_exists), not no_data, span=span)


@rule("statement: select_list INTO [UNLOGGED] [TABLE] table_name select_clauses [ending]")
def select_into(
    span: Span, head: ast.Select, table: ast.TableName, clauses: ast.Select, ending: Ending | None
) -> CreateTableAs:
    query = with_ending(whole_select(head, clauses, span), ending)
    return CreateTableAs(table, (), query, span=span)
