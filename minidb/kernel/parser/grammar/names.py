"""The grammar of names: those of tables, columns, functions and types.

SQL has hundreds of keywords, and most of them can be names too: a table may be called `index`, but not `select`. So
there is a symbol for each kind of place where a name stands, and keywords.py says which keywords it accepts.

    word              an identifier, or a keyword that can be a name anywhere
    name              names a table or a column
    function_name     names a function or a type
    label             follows AS or a dot, where even a reserved word will do
    bare_label        names a result column without AS
    path              one name or several with dots between them, such as `shop.item`
"""

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast, keywords
from minidb.kernel.parser.rules import Lexeme, one_of, passing, rule

Names = tuple[ast.Name, ...]

NAME_CLASSES = passing(
    "name: word", "function_name: word", "label: unreserved_word", "role: unreserved_word", "unreserved_word: word"
)


@rule(
    f"word: @(WORD | QUOTED_WORD | {one_of(keywords.UNRESERVED)})",
    f"name: @{one_of(keywords.COLUMN_NAMES)}",
    f"function_name: @{one_of(keywords.FUNCTION_NAMES)}",
    f"unreserved_word: @{one_of(keywords.COLUMN_NAMES | keywords.FUNCTION_NAMES)}",
    f"label: @{one_of(keywords.RESERVED)}",
    "role: @(CURRENT_USER | SESSION_USER | CURRENT_ROLE)",
    f"bare_label: @(WORD | QUOTED_WORD | {one_of(keywords.KEYWORDS - keywords.NEED_AS)})",
)
def word(span: Span, token: Lexeme) -> ast.Name:
    return ast.Name(token.value, span=span)


@rule("path: name")
def lone_name(span: Span, name: ast.Name) -> Names:
    return (name,)


DOTTED_NAMES = passing("dotted_name: name '.' label", "path: dotted_name")


@rule("dotted_name: dotted_name '.' label")
def more_names(span: Span, names: Names, last: ast.Name) -> Names:
    if len(names) == 4:
        raise SqlError(SqlState.SYNTAX_ERROR, "improper qualified name (too many dotted names)", span)
    return (*names, last)


@rule("table_name: path")
def table_name(span: Span, path: Names) -> ast.TableName:
    return qualified_name(path)


def qualified_name(path: Names) -> ast.TableName:
    span = Span(path[0].span.start, path[-1].span.end)
    if len(path) > 3:
        raise SqlError(SqlState.SYNTAX_ERROR, "improper qualified name (too many dotted names)", span)
    if len(path) == 3:
        raise unsupported("names qualified by a database", span)
    return ast.TableName(path[-1].text, path[0].text if len(path) == 2 else None, span=span)


@rule("collation: path")
def collation(span: Span, path: Names) -> ast.CollationName:
    name = qualified_name(path)
    return ast.CollationName(name.name, name.schema, span=span)


@rule("plain_name: name")
def plain_name(span: Span, name: ast.Name) -> ast.TableName:
    """The name of a schema or a database."""
    return qualified_name((name,))


# Functions and types
#
# Most types are plain names. The standard spells some with keywords, and those become PostgreSQL's short names here:
# `DOUBLE PRECISION` is `float8`. A feature adds such a type with a rule for `keyword_type`.

PATHS = passing("function_path: function_name", "type_path: function_name", "type: keyword_type")

SHORT_NAMES = {
    "smallint": "int2",
    "int": "int4",
    "integer": "int4",
    "bigint": "int8",
    "real": "float4",
    "double": "float8",
    "boolean": "bool",
}


@rule("type: type_path")
def named_type(span: Span, name: ast.Name) -> ast.TypeName:
    return ast.TypeName(name.text, schema=name.schema, span=span)


@rule("keyword_type: @(SMALLINT | INT | INTEGER | BIGINT | REAL | DOUBLE PRECISION | BOOLEAN)")
def keyword_type(span: Span, word: Lexeme) -> ast.TypeName:
    return ast.TypeName(SHORT_NAMES[word.value], span=span)


@rule("keyword_type: FLOAT")
def plain_float(span: Span) -> ast.TypeName:
    return ast.TypeName("float8", span=span)
