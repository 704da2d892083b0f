"""MySQL's spellings in the definition of a column. `column_types` then says how each type is stored."""

from attrs import evolve

from minidb.features.characters import grammar as characters
from minidb.features.sequences.nodes import IdentityClause
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import definitions, types
from minidb.kernel.parser.rules import Lexeme, Located, Rule, lacking, passing, rule

REPLACED = [
    definitions.column_definition,
    *(types.named_type, types.keyword_type, types.float_type, characters.declared_character_type),
]

PARTS = passing("type: character_type", "column_item: COMMENT STRING")
DISPLAY_WIDTH = Rule(("keyword_type: @(SMALLINT | INT | INTEGER | BIGINT) '(' NUMBER ')'",), types.keyword_type.build)
LACKING_ATTRIBUTES = lacking("{} for a column", "column_item: @(ZEROFILL | BINARY)")
LACKING_ON_UPDATE = lacking("ON UPDATE for a column", "property: DEFAULT simple_expression @ON UPDATE")
LACKING_GENERATED = lacking("generated columns", "column_item: @AS '('")
LACKING_DECIMALS = lacking("a floating-point type with a number of decimals", "keyword_type: @FLOAT '(' integer ','")


@rule(*types.keyword_type.productions)
def number_type(span: Span, word: Lexeme, *rest: object) -> object:
    """REAL is another name for DOUBLE."""
    return types.keyword_type.build(span, Located("double", word.span) if word.value == "real" else word, *rest)


@rule("keyword_type: FLOAT ['(' integer ')']")
def float_type(span: Span, bits: int | None) -> object:
    """FLOAT alone has single precision."""
    return types.float_type.build(span, bits or 24)


@rule(*types.named_type.productions)
def named_type(span: Span, name: ast.Name, modifiers: object) -> object:
    if name.text in ("enum", "set"):
        raise unsupported(f"the type {name.text.upper()}", span, "Use VARCHAR with a CHECK.")
    return types.named_type.build(span, name, modifiers)


@rule("property: AUTO_INCREMENT")
def auto_increment(span: Span) -> IdentityClause:
    return IdentityClause(always=False, span=span)


@rule("column_definition: name type [@UNSIGNED] [column_item...]")
def column_definition(
    span: Span, name: ast.Name, written: ast.TypeName, unsigned: Lexeme | None, items: tuple[object, ...]
) -> object:
    written = evolve(written, name=f"{written.name} unsigned") if unsigned else written
    return definitions.column_definition.build(span, name, written, items)
