"""Guesses at what the author of a syntax error meant, from the tokens that the parser could have taken."""

from collections.abc import Iterable, Sequence, Set

from sly.lex import Token

from minidb.kernel.errors import did_you_mean
from minidb.kernel.parser.keywords import KEYWORDS, UNRESERVED
from minidb.kernel.parser.lexer import VALUE_TOKENS

_CLAUSES = frozenset({"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES", "RETURNING"})
_DESCRIPTIONS = {"STRING": "a string", "NUMBER": "a number", "SUFFIX_WITH": "WITH"}
_FEW = 4


def syntax_hint(before: Sequence[Token], found: Token | None, expected: Set[str]) -> str | None:
    """`found` is None at the end of the text, and `before` holds the few tokens that precede it."""
    kind = found.type if found else "$end"
    second_last, last = ["", "", *(token.type for token in before)][-2:]
    if last == "," and kind in (*_CLAUSES, ")", ";", "$end"):
        return "Remove the comma before this, or add the item that should follow it."
    # In `SELECT a FORM t`, FORM is a good alias, so the parser stumbles only on the word after it.
    if last == "WORD" and second_last in (*VALUE_TOKENS, ")") and (hint := _misspelt(before[-1], _CLAUSES)):
        return hint
    if (
        found
        and kind == "WORD"
        and (hint := _misspelt(found, expected & _CLAUSES) or _misspelt(found, expected & KEYWORDS))
    ):
        return hint
    if found and kind in KEYWORDS - UNRESERVED and "WORD" in expected and "+" not in expected:
        return f'{kind} is a keyword. To use it as a name, write "{found.value.value}".'
    if len(expected) <= _FEW and "$end" not in expected:
        choices = [_DESCRIPTIONS.get(each, each if each.isupper() else f'"{each}"') for each in sorted(expected)]
        return f"Expected {' or '.join(choices)}."
    return None


def _misspelt(word: Token, keywords: Iterable[str]) -> str | None:
    """Among so many keywords some other is always near, so only a slip of a letter or two counts."""
    text = word.value.value.upper()
    return did_you_mean(text, [each for each in keywords if each[0] == text[0] and len(set(each) ^ set(text)) <= 2])
