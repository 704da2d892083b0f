"""PostgreSQL's other ways to say what the kernel can already do, and its options that change nothing in minidb.

    TABLE t                              means   SELECT * FROM t
    SET TIME ZONE 'UTC'                  means   SET timezone = 'UTC'
    VACUUM (ANALYZE, FULL false) t       means   VACUUM ANALYZE t
    FROM ONLY t                          means   FROM t, because no table has child tables
    CREATE UNLOGGED TABLE t (...)        means   CREATE TABLE t (...)

The feature consists of grammar rules, which make the kernel's own syntax nodes.
"""

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.commands import Modes, Options
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.rules import Lexeme, passing, rule

VACUUM_OPTIONS = (
    *("full", "verbose", "analyze"),
    *("freeze", "disable_page_skipping", "skip_locked", "index_cleanup", "process_toast", "truncate", "parallel"),
)
SETTING_PHRASES = {"time": "timezone", "transaction": "transaction_isolation", "names": "client_encoding"}

# Tables

NOISE_WORDS = passing(
    "relation: (table_name '*' | ONLY table_name | ONLY '(' table_name ')')",
    "new_table: CREATE UNLOGGED TABLE [@IF NOT EXISTS] table_name",
    "new_index: CREATE [@UNIQUE] INDEX CONCURRENTLY [[@IF NOT EXISTS] name]",
)


@rule("simple_query: TABLE relation")
def table_query(span: Span, table: ast.TableName) -> ast.Query:
    star = ast.Target(ast.Star(span=span), span=span)
    return ast.Query(ast.Select((star,), ast.FromTable(table, span=table.span), span=span), span=span)


# Transactions and settings


@rule("mode: [NOT] DEFERRABLE")
def deferrable(span: Span) -> Modes:
    return {}


@rule("setting_phrase: @(TIME ZONE | TRANSACTION ISOLATION LEVEL)")
def setting_phrase(span: Span, first_word: Lexeme) -> ast.Name:
    return ast.Name(SETTING_PHRASES[first_word.value], span=span)


@rule("statement: SET [SESSION | @LOCAL] SCHEMA @STRING")
def set_schema(span: Span, local: Lexeme | None, schema: Lexeme) -> ast.Set:
    return ast.Set(ast.Name("search_path", span=span), quote_identifier(schema.value), bool(local), span=span)


@rule(
    "statement: SET [SESSION | @LOCAL] @TIME ZONE (@(STRING | WORD | QUOTED_WORD) | signed_number | LOCAL | DEFAULT)",
    "statement: SET [SESSION | @LOCAL] @NAMES [@STRING | DEFAULT]",
)
def set_by_phrase(span: Span, local: Lexeme | None, first_word: Lexeme, value: Lexeme | None) -> ast.Set:
    name = ast.Name(SETTING_PHRASES[first_word.value], span=first_word.span)
    return ast.Set(name, value.value if value else None, bool(local), span=span)


# VACUUM and ANALYZE


@rule("analyzed_table: table_name column_list")
def analyzed_columns(span: Span, table: ast.TableName, columns: Names) -> ast.TableName:
    """Every column is analyzed, whichever are named."""
    return table


@rule("vacuum_options: '(' explain_option,... ')'")
def vacuum_options(span: Span, options: Options) -> Options:
    """Return those that are turned on. All but FULL, VERBOSE and ANALYZE tune work that minidb does not have to do."""
    for option in options:
        if option.name not in VACUUM_OPTIONS:
            raise SqlError(SqlState.SYNTAX_ERROR, f'unrecognized VACUUM option "{option.name}"', option.span)
    return tuple(option for option in options if str(option.value).lower() not in ("false", "off", "0"))
