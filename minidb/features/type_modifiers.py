"""Type modifiers: the numbers in parentheses after a type's name, as in `numeric(8, 2)` and `varchar(20)`.

The kernel's types have none. This feature is only the grammar that reads them into `ast.TypeName`. Each type then
decides what its own modifiers mean. Other features use the symbol `length`, for one number in parentheses.
"""

from decimal import Decimal

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Lexeme, passing, rule

MAX_INTEGER = 2**31 - 1

LENGTH = passing("length: '(' integer ')'")


@rule("integer: @NUMBER")
def integer(span: Span, number: Lexeme) -> int:
    if not number.value.isdigit() or float(number.value) > MAX_INTEGER:
        raise SqlError(SqlState.SYNTAX_ERROR, f'syntax error at or near "{number.value}"', span)
    return int(float(number.value))


@rule("type: type_path '(' expression,... ')'")
def modified_type(span: Span, name: ast.Name, modifiers: tuple[ast.Expression, ...]) -> ast.TypeName:
    return evolve(type_with_modifiers(name.text, modifiers, span), schema=name.schema)


@rule("keyword_type: FLOAT length")
def float_type(span: Span, bits: int) -> ast.TypeName:
    if not 1 <= bits <= 53:
        bound = "at least 1 bit" if bits < 1 else "less than 54 bits"
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"precision for type float must be {bound}", span)
    return ast.TypeName("float4" if bits <= 24 else "float8", span=span)


@rule("primary: function_path '(' argument,... ')' string")
def modified_literal(span: Span, name: ast.Name, modifiers: tuple[ast.Expression, ...], text: ast.String) -> ast.Cast:
    return ast.Cast(text, type_with_modifiers(name.text, modifiers, name.span), span=span)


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
    number = Decimal(text)  # `int` would refuse a very long text
    if not -(2 ** (bits - 1)) <= number < 2 ** (bits - 1):
        message = f'value "{text}" is out of range for type {type_name}'
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, message, span)
    return int(number)
