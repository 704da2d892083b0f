"""The grammar of CREATE, ALTER and DROP VIEW."""

from minidb.features.alter.grammar import alter
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.definitions import NewTable, drop
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Rule, passing, rule
from minidb.kernel.records import syntax_node

add_keywords("CASCADED OPTION")

DROP_VIEW = Rule(("statement: DROP @VIEW [@IF EXISTS] table_name,... cascade",), drop.build)
ALTER_VIEW = Rule(("statement: ALTER @VIEW [@IF EXISTS] table_name changes",), alter.build)


@syntax_node
class CreateView(ast.Definition):
    view: ast.TableName
    columns: tuple[ast.Name, ...]
    query: ast.Query
    or_replace: bool = False
    check_option: str | None = None


NEW_VIEW = passing("new_view: CREATE [OR @REPLACE] VIEW table_name")


@rule("statement: new_view [column_list] AS query [check_option]")
def create_view(span: Span, new: NewTable, columns: Names | None, query: ast.Query, check: str | None) -> CreateView:
    replace, view = new
    return CreateView(view, columns or (), query, bool(replace), check, span=span)


@rule("check_option: WITH [@LOCAL | CASCADED] CHECK OPTION")
def check_option(span: Span, local: Lexeme | None) -> str:
    return "local" if local else "cascaded"
