"""The grammar of materialized views."""

from minidb.features.alter.grammar import alter
from minidb.features.comments import object_comment
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.definitions import drop
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Rule, rule
from minidb.kernel.records import syntax_node

add_keywords("REFRESH STORED")

KIND = "materialized view"
DROP = Rule(("statement: DROP materialized_view [@IF EXISTS] table_name,... cascade",), drop.build)
ALTER = Rule(("statement: ALTER materialized_view [@IF EXISTS] table_name changes",), alter.build)
COMMENT = Rule(("statement: COMMENT ON materialized_view table_name comment",), object_comment.build)


@rule("materialized_view: MATERIALIZED VIEW")
def materialized_view(span: Span) -> Lexeme:
    return Lexeme(KIND, span)


@syntax_node
class CreateMaterializedView(ast.Definition):
    view: ast.TableName
    columns: Names
    query: ast.Query
    if_not_exists: bool
    data: str | None
    """The word between WITH and DATA. A database file says STORED, and then supplies the rows itself."""

    @property
    def runs_query(self) -> bool:
        return self.data is None


@rule(
    "statement: CREATE MATERIALIZED VIEW [@IF NOT EXISTS] table_name [column_list] AS query"
    " [WITH [@(NO | STORED)] DATA]"
)
def create(
    span: Span, if_new: Lexeme | None, view: ast.TableName, columns: Names | None, query: ast.Query, data: Lexeme | None
) -> CreateMaterializedView:
    return CreateMaterializedView(view, columns or (), query, bool(if_new), data.value if data else None, span=span)


@syntax_node
class Refresh(ast.Definition):
    view: ast.TableName
    concurrently: bool
    with_data: bool

    @property
    def runs_query(self) -> bool:
        return True


@rule("statement: REFRESH MATERIALIZED VIEW [@CONCURRENTLY] table_name [WITH [@NO] DATA]")
def refresh(span: Span, concurrently: Lexeme | None, view: ast.TableName, no_data: Lexeme | None) -> Refresh:
    return Refresh(view, bool(concurrently), not no_data, span=span)
