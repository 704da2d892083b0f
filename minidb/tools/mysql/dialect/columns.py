"""MySQL's spellings in the definition of a column. `column_types` then says how each type is stored."""

from attrs import evolve

from minidb.features import type_modifiers
from minidb.features.characters import grammar as characters
from minidb.features.sequences.grammar import IdentityClause
from minidb.features.unsupported.grammar import lacking
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import definitions, names
from minidb.kernel.parser.rules import Lexeme, Located, Rule, building, passing, rule
from minidb.tools.mysql.column_types import MOST_SET_MEMBERS, BinaryCollation, ListedType, OnUpdateNow

REPLACED = [
    definitions.column_definition,
    *(names.named_type, names.keyword_type, names.plain_float, characters.declared_character_type),
    *(type_modifiers.modified_type, type_modifiers.float_type),
]

PARTS = passing("type: character_type", "column_item: COMMENT STRING")
DISPLAY_WIDTH = Rule(("keyword_type: @(SMALLINT | INT | INTEGER | BIGINT) '(' NUMBER ')'",), names.keyword_type.build)
BINARY = building(BinaryCollation, "column_item: BINARY")
ON_UPDATE = building(
    OnUpdateNow, "column_item: ON_UPDATE (CURRENT_TIMESTAMP | LOCALTIME | LOCALTIMESTAMP | WORD) ['(' [integer] ')']"
)
LACKING_ZEROFILL = lacking("{} for a column", "column_item: @ZEROFILL")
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
    if name.text not in ("enum", "set"):
        return type_modifiers.modified_type.build(span, name, modifiers)
    members = tuple(str(each.value).rstrip(" ") for each in modifiers if isinstance(each, ast.String))
    if not members or len({member.lower() for member in members}) < len(modifiers):
        raise unsupported("an ENUM or a SET of anything but strings that differ in more than case", span)
    if any(member.isdigit() for member in members):  # `2` and `'2'` would be different values
        raise unsupported("an ENUM or a SET of numbers", span, "Use TINYINT with a CHECK.")
    if name.text == "set" and (len(members) > MOST_SET_MEMBERS or any(not each or "," in each for each in members)):
        raise unsupported(f"a SET with more than {MOST_SET_MEMBERS} values, or one that is empty or has a comma", span)
    return ListedType(name.text, members=members, span=span)


@rule("property: AUTO_INCREMENT")
def auto_increment(span: Span) -> IdentityClause:
    return IdentityClause(always=False, span=span)


@rule("column_definition: name type [@UNSIGNED] [column_item...]")
def column_definition(
    span: Span, name: ast.Name, written: ast.TypeName, unsigned: Lexeme | None, items: tuple[object, ...]
) -> object:
    written = evolve(written, name=f"{written.name} unsigned") if unsigned else written
    return definitions.column_definition.build(span, name, written, items)
