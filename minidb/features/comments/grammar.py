"""The grammar of COMMENT ON."""

from minidb.features.comments.ddl import CommentOn
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.rules import Lexeme, passing, rule

TEXT = passing("comment: IS (@STRING | NULL)")


@rule("statement: COMMENT ON (@(TABLE | VIEW | INDEX | SEQUENCE) table_name | @(SCHEMA | DATABASE) plain_name) comment")
def comment(span: Span, kind: Lexeme, name: ast.TableName, text: Lexeme | None) -> CommentOn:
    return CommentOn(kind.value, name, None, text.value if text else None, span=span)


@rule("statement: COMMENT ON COLUMN path comment")
def column_comment(span: Span, path: Names, text: Lexeme | None) -> CommentOn:
    if len(path) == 1:
        raise SqlError(SqlState.SYNTAX_ERROR, "column name must be qualified", path[0].span)
    return CommentOn("column", qualified_name(path[:-1]), path[-1], text.value if text else None, span=span)


@rule("statement: COMMENT ON CONSTRAINT name ON table_name comment")
def constraint_comment(span: Span, name: ast.Name, table: ast.TableName, text: Lexeme | None) -> CommentOn:
    return CommentOn("constraint", table, name, text.value if text else None, span=span)
