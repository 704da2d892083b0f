"""The many spellings of char and varchar."""

from attrs import evolve

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_precedence, may_be_absent
from minidb.kernel.parser.rules import Lexeme, rule

may_be_absent("length")

# After DEFAULT, NATIONAL CHARACTER is a type, and not a column that is followed by CHARACTER SET.
add_precedence("nonassoc NATIONAL", tighter_than="SET")
add_precedence("nonassoc CHARACTER", tighter_than="NATIONAL")


@rule("character_type: ([NATIONAL] (CHAR | CHARACTER) [@VARYING] | NCHAR [@VARYING] | @VARCHAR) [length]")
def character_type(span: Span, varying: Lexeme | None, length: int | None) -> ast.TypeName:
    return ast.TypeName("varchar" if varying else "bpchar", () if length is None else (length,), span=span)


@rule("type: character_type")
def declared_character_type(span: Span, name: ast.TypeName) -> ast.TypeName:
    """`char` holds one character, except in the literal `char 'abc'`."""
    return evolve(name, modifiers=(1,)) if name.name == "bpchar" and not name.modifiers else name


@rule("primary: character_type string")
def character_literal(span: Span, name: ast.TypeName, text: ast.String) -> ast.Cast:
    return ast.Cast(text, name, span=span)
