"""Type names. The standard spells many with keywords, and those become PostgreSQL's short names."""

from decimal import Decimal

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import in_both
from minidb.kernel.parser.rules import Lexeme, passing, rule

MAX_INTEGER = 2**31 - 1
SHORT_NAMES = {
    "smallint": "int2",
    "int": "int4",
    "integer": "int4",
    "bigint": "int8",
    "real": "float4",
    "double": "float8",
    "boolean": "bool",
    "dec": "numeric",
    "decimal": "numeric",
}
INTERVAL_FIELD = "(YEAR | MONTH | DAY | HOUR | MINUTE | SECOND)"

TYPES = passing("type: (keyword_type | interval_type)", "length: '(' integer ')'")


@rule("integer: @NUMBER")
def integer(span: Span, number: Lexeme) -> int:
    if not number.value.isdigit() or float(number.value) > MAX_INTEGER:
        raise SqlError(SqlState.SYNTAX_ERROR, f'syntax error at or near "{number.value}"', span)
    return int(float(number.value))


@rule("type: type_path ['(' expression,... ')']")
def named_type(span: Span, name: ast.Name, modifiers: tuple[ast.Expression, ...]) -> ast.TypeName:
    return type_with_modifiers(name.text, modifiers, span)


@rule(
    "keyword_type: @(SMALLINT | INT | INTEGER | BIGINT | REAL | DOUBLE PRECISION | BOOLEAN)",
    "keyword_type: @(NUMERIC | DECIMAL | DEC) ['(' expression,... ')']",
)
def number_type(span: Span, word: Lexeme, modifiers: tuple[ast.Expression, ...] = ()) -> ast.TypeName:
    return type_with_modifiers(SHORT_NAMES.get(word.value, word.value), modifiers, span)


@rule("type: type '[' ']'")
def array_type(span: Span, element: ast.TypeName) -> ast.TypeName:
    return evolve(element, is_array=True, span=span)


@rule("keyword_type: FLOAT [length]")
def float_type(span: Span, bits: int | None) -> ast.TypeName:
    if bits is not None and not 1 <= bits <= 53:
        bound = "at least 1 bit" if bits < 1 else "less than 54 bits"
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"precision for type float must be {bound}", span)
    return ast.TypeName("float4" if bits and bits <= 24 else "float8", span=span)


@rule("character_type: ([NATIONAL] (CHAR | CHARACTER) [@VARYING] | NCHAR [@VARYING] | @VARCHAR) [length]")
def character_type(span: Span, varying: Lexeme | None, length: int | None) -> ast.TypeName:
    return ast.TypeName("varchar" if varying else "bpchar", () if length is None else (length,), span=span)


@rule("type: character_type")
def declared_character_type(span: Span, name: ast.TypeName) -> ast.TypeName:
    """`char` holds one character, except in the literal `char 'abc'`."""
    return evolve(name, modifiers=(1,)) if name.name == "bpchar" and not name.modifiers else name


@rule(
    "keyword_type: @(TIME | TIMESTAMP) [length] [(@SUFFIX_WITH | WITHOUT) TIME ZONE]",
    "interval_type: @INTERVAL [length]",
)
def time_type(span: Span, word: Lexeme, digits: int | None, with_zone: Lexeme | None = None) -> ast.TypeName:
    return ast.TypeName(word.value + ("tz" if with_zone else ""), () if digits is None else (digits,), span=span)


@rule("primary: (keyword_type | character_type) string")
def typed_literal(span: Span, name: ast.TypeName, text: ast.String) -> ast.Cast:
    return ast.Cast(text, name, span=span)


@rule("primary: function_path ['(' argument,... ')'] string")
def named_literal(span: Span, name: ast.Name, modifiers: tuple[ast.Expression, ...], text: ast.String) -> ast.Cast:
    return ast.Cast(text, type_with_modifiers(name.text, modifiers, name.span), span=span)


@rule(f"primary: @INTERVAL string [@{INTERVAL_FIELD}]")
def interval_literal(span: Span, word: Lexeme, text: ast.String, field: Lexeme | None) -> ast.Cast:
    name = ast.TypeName("interval", span=word.span)
    if not field:
        return ast.Cast(text, name, span=span)
    call = ast.Call("interval_field", (text, ast.String(field.value, span=field.span)), span=span)
    return ast.Cast(call, name, span=span)


@rule(
    *in_both(f"expression: expression '::' @INTERVAL @{INTERVAL_FIELD}"),
    f"special_call: CAST '(' expression AS @INTERVAL @{INTERVAL_FIELD} ')'",
)
def interval_field_cast(span: Span, text: ast.Expression, word: Lexeme, field: Lexeme) -> object:
    """How pg_dump writes `INTERVAL '90' DAY`."""
    if not isinstance(text, ast.String):
        raise unsupported("fields in an interval type", field.span)
    return interval_literal.build(span, word, text, field)


@rule("primary: @INTERVAL length string")
def rounded_interval_literal(span: Span, word: Lexeme, digits: int, text: ast.String) -> ast.Cast:
    return ast.Cast(text, ast.TypeName("interval", (digits,), span=word.span), span=span)


def type_with_modifiers(name: str, modifiers: tuple[ast.Expression, ...], span: Span) -> ast.TypeName:
    """Modifiers are parsed as expressions, because `bpchar(3)` looks like a call until a string follows it."""
    return ast.TypeName(name, tuple(map(_modifier, modifiers)), span=span)


def _modifier(modifier: ast.Expression) -> int:
    match modifier:
        case ast.Number(text) | ast.String(text) | ast.ColumnName(text, None):
            return whole_number(text, "integer", 32, modifier.span)
    raise SqlError(SqlState.SYNTAX_ERROR, "type modifiers must be simple constants or identifiers", modifier.span)


def whole_number(text: str, type_name: str, bits: int, span: Span) -> int:
    if not (text.isascii() and text.removeprefix("-").isdigit()):
        message = f'invalid input syntax for type {type_name}: "{text}"'
        raise SqlError(SqlState.INVALID_TEXT_REPRESENTATION, message, span)
    if not -(2 ** (bits - 1)) <= (number := Decimal(text)) < 2 ** (bits - 1):  # `int` refuses very long text
        message = f'value "{text}" is out of range for type {type_name}'
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, message, span)
    return int(number)
