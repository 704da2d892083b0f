"""The grammar of TEMP and ON COMMIT."""

from attrs import evolve

from minidb.features.create_table_as import select_into
from minidb.kernel.catalog.namespace import PG_TEMP
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords, may_be_absent
from minidb.kernel.parser.rules import Lexeme, rule
from minidb.kernel.records import syntax_node

add_keywords("PRESERVE TEMP TEMPORARY")
may_be_absent("new_sequence new_view table_storage")

TEMP = "[GLOBAL | LOCAL] (TEMP | TEMPORARY)"


@rule(
    f"new_table: CREATE {TEMP} TABLE [@IF NOT EXISTS] table_name",
    f"new_sequence: CREATE {TEMP} SEQUENCE [@IF NOT EXISTS] table_name",
    f"new_view: CREATE [OR @REPLACE] {TEMP} VIEW table_name",
)
def new_temporary(span: Span, option: Lexeme | None, name: ast.TableName) -> tuple[Lexeme | None, ast.TableName]:
    return option, _in_own_schema(name)


@rule(f"statement: select_list INTO {TEMP} [TABLE] table_name select_clauses [ending]")
def select_into_temporary(span: Span, head: ast.Select, name: ast.TableName, *rest: object) -> object:
    return select_into.build(span, head, _in_own_schema(name), *rest)


def _in_own_schema(name: ast.TableName) -> ast.TableName:
    if name.schema and not name.schema.startswith(PG_TEMP):
        message = "cannot create temporary relation in non-temporary schema"
        raise SqlError(SqlState.INVALID_TABLE_DEFINITION, message, name.span)
    return evolve(name, schema=name.schema or PG_TEMP)


@syntax_node
class OnCommit(ast.Clause):
    action: str
    storage: ast.Clause | None
    """The options that were written before it."""


@rule("storage: [table_storage] ON COMMIT @(PRESERVE ROWS | DELETE ROWS | DROP)")
def on_commit(span: Span, storage: ast.Clause | None, action: Lexeme) -> OnCommit:
    return OnCommit(action.value, storage, span=span)
