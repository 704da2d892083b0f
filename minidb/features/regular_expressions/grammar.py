"""SIMILAR TO, whose pattern is translated into a regular expression."""

from minidb.features.strings.collations import need_exact_characters
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.rules import Lexeme, rule

add_precedence("SIMILAR", same_as="BETWEEN")


@rule("expression: expression [@NOT] @SIMILAR TO expression [ESCAPE expression] %prec LIKE")
def similar_to(
    span: Span, text: Expression, negation: Lexeme | None, word: Lexeme, pattern: Expression, escape: Expression | None
) -> ast.Operation:
    translated = ast.Call("similar_to_escape", (pattern, escape) if escape else (pattern,), span=word.span)
    return ast.Operation("!~" if negation else "~", (text, translated), span=word.span)


# A regular expression matches exact characters, so it refuses a collation that ignores case or accents.

_FUNCTIONS = ("count", "instr", "like", "replace", "substr")
need_exact_characters("regular expressions", "~", "~*", "!~", "!~*", "substring")
need_exact_characters("regular expressions", *(f"regexp_{name}" for name in _FUNCTIONS))
