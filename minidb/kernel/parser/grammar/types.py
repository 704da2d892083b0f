"""Type names, and literals that name their type, such as `float8 '1.5'`.

Most types are plain names. The standard spells some with keywords, and those become PostgreSQL's short names here:
`DOUBLE PRECISION` is `float8`. A feature adds such a type with a rule for `keyword_type`.
"""

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Lexeme, passing, rule

SHORT_NAMES = {
    "smallint": "int2",
    "int": "int4",
    "integer": "int4",
    "bigint": "int8",
    "real": "float4",
    "double": "float8",
    "boolean": "bool",
}

TYPES = passing("type: keyword_type")


@rule("type: type_path")
def named_type(span: Span, name: ast.Name) -> ast.TypeName:
    return ast.TypeName(name.text, span=span)


@rule("keyword_type: @(SMALLINT | INT | INTEGER | BIGINT | REAL | DOUBLE PRECISION | BOOLEAN)")
def keyword_type(span: Span, word: Lexeme) -> ast.TypeName:
    return ast.TypeName(SHORT_NAMES[word.value], span=span)


@rule("keyword_type: FLOAT")
def plain_float(span: Span) -> ast.TypeName:
    return ast.TypeName("float8", span=span)


@rule("primary: keyword_type string")
def typed_literal(span: Span, name: ast.TypeName, text: ast.String) -> ast.Cast:
    return ast.Cast(text, name, span=span)


@rule("primary: function_path string")
def named_literal(span: Span, name: ast.Name, text: ast.String) -> ast.Cast:
    """The name is parsed as a function's, because `f` could start `f(1)` as well as `f '1'`."""
    return ast.Cast(text, ast.TypeName(name.text, span=name.span), span=span)
