"""MySQL's spellings in the definition of a column. `column_types` then says how each type is stored."""

from attrs import evolve

from minidb.features import type_modifiers
from minidb.features.characters import grammar as characters
from minidb.features.sequences.grammar import IdentityClause
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import definitions, names
from minidb.kernel.parser.rules import Lexeme, Located, Rule, lacking, passing, rule
from minidb.tools.mysql.column_types import EnumType

REPLACED = [
    definitions.column_definition,
    *(names.named_type, names.keyword_type, names.plain_float, characters.declared_character_type),
    *(type_modifiers.modified_type, type_modifiers.float_type),
]

PARTS = passing("type: character_type", "column_item: COMMENT STRING")
DISPLAY_WIDTH = Rule(("keyword_type: @(SMALLINT | INT | INTEGER | BIGINT) '(' NUMBER ')'",), names.keyword_type.build)
LACKING_ATTRIBUTES = lacking("{} for a column", "column_item: @(ZEROFILL | BINARY)")
LACKING_ON_UPDATE = lacking("ON UPDATE for a column", "property: DEFAULT simple_expression @ON UPDATE")
LACKING_GENERATED = lacking("generated columns", "column_item: @AS '('")


@rule(*names.keyword_type.productions)
def number_type(span: Span, word: Lexeme, *rest: object) -> object:
    """REAL is another name for DOUBLE."""
    return names.keyword_type.build(span, Located("double", word.span) if word.value == "real" else word, *rest)


@rule("keyword_type: FLOAT ['(' integer ')']")
def float_type(span: Span, bits: int | None) -> object:
    """FLOAT alone has single precision."""
    return type_modifiers.float_type.build(span, bits or 24)


@rule("keyword_type: FLOAT '(' integer ',' integer ')'")
def float_with_decimals(span: Span, digits: int, decimals: int) -> ast.TypeName:
    return ast.TypeName("float", (digits, decimals), span=span)


@rule("type: type_path ['(' expression,... ')']")
def named_type(span: Span, name: ast.Name, modifiers: tuple[ast.Expression, ...]) -> object:
    if name.text == "set":
        raise unsupported("the type SET", span, "Use VARCHAR with a CHECK.")
    if name.text != "enum":
        return type_modifiers.modified_type.build(span, name, modifiers)
    members = tuple(str(each.value).rstrip(" ") for each in modifiers if isinstance(each, ast.String))
    if not members or len({member.lower() for member in members}) < len(modifiers):
        raise unsupported("an ENUM of anything but strings that differ in more than case", span)
    if any(member.isdigit() for member in members):  # `2` and `'2'` would be different values
        raise unsupported("an ENUM of numbers", span, "Use TINYINT with a CHECK.")
    return EnumType("enum", members=members, span=span)


@rule("property: AUTO_INCREMENT")
def auto_increment(span: Span) -> IdentityClause:
    return IdentityClause(always=False, span=span)


@rule("column_definition: name type [@UNSIGNED] [column_item...]")
def column_definition(
    span: Span, name: ast.Name, written: ast.TypeName, unsigned: Lexeme | None, items: tuple[object, ...]
) -> object:
    written = evolve(written, name=f"{written.name} unsigned") if unsigned else written
    return definitions.column_definition.build(span, name, written, items)
