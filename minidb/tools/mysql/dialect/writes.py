"""MySQL's spellings in INSERT and REPLACE. `duplicates` gives them their meaning."""

from minidb.features.unsupported.grammar import lacking
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import queries
from minidb.kernel.parser.grammar.queries import Assignments, InsertSource
from minidb.kernel.parser.rules import Lexeme, rule
from minidb.tools.mysql.dialect.nodes import OnDuplicateKey

REPLACED = [queries.insert]

LACKING_JOINS = lacking(
    "changing several tables in one statement",
    "update: UPDATE changed_table @(',' | JOIN | INNER | LEFT)",
    "delete: DELETE @(WORD | QUOTED_WORD)",
)
LACKING_CLAUSES = lacking("{} in a write", "change: (update | delete) @(ORDER | LIMIT)")


@rule("insert: (INSERT [@IGNORE] | @REPLACE) INTO insert_table insert_source [on_conflict] [returning]")
def insert(
    span: Span,
    word: Lexeme | None,
    table: ast.FromTable,
    source: InsertSource,
    conflict: ast.Clause | None,
    returning: ast.Clause | None,
) -> object:
    if word and conflict and (word.value == "replace" or not isinstance(conflict, OnDuplicateKey)):
        raise SqlError(SqlState.SYNTAX_ERROR, f"{word.value.upper()} cannot have this clause", conflict.span)
    if isinstance(conflict, OnDuplicateKey) and returning:
        raise unsupported("RETURNING after ON DUPLICATE KEY UPDATE", returning.span)
    if word and not conflict:
        conflict = OnDuplicateKey(deletes_rows=word.value == "replace", span=word.span)
    return queries.insert.build(span, table, source, conflict, returning)


@rule("on_conflict: ON_DUPLICATE_KEY_UPDATE assignment,...")
def on_duplicate_key_update(span: Span, groups: tuple[Assignments, ...]) -> OnDuplicateKey:
    return OnDuplicateKey(tuple(each for group in groups for each in group), span=span)


@rule("insert_source: assignments")
def row_of_assignments(span: Span, assignments: Assignments) -> InsertSource:
    row = tuple(each.value for each in assignments)
    return tuple(each.column for each in assignments), None, ast.Query(ast.Values((row,), span=span), span=span)


@rule("insert_source: ['(' ')'] VALUES '(' ')'")
def row_of_defaults(span: Span) -> InsertSource:
    return (), None, ast.Query(ast.Values(((),), span=span), span=span)
