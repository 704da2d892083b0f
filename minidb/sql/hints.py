"""Guesses at what the author of a syntax error meant, from the tokens that the parser could have taken."""

from collections.abc import Sequence, Set

from sly.lex import Token

from minidb.errors import did_you_mean
from minidb.sql.keywords import KEYWORDS, UNRESERVED
from minidb.sql.lexer import VALUE_TOKENS

_CLAUSES = ("FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES", "RETURNING")
_DESCRIPTIONS = {"$end": "the end", "STRING": "a string", "NUMBER": "a number", "SUFFIX_WITH": "WITH"}
_FEW = 4


def syntax_hint(before: Sequence[Token], found: Token | None, expected: Set[str]) -> str | None:
    """`found` is None at the end of the text, and `before` holds the few tokens that precede it."""
    kind = found.type if found else "$end"
    kinds_before = [token.type for token in before]
    if kinds_before[-1:] == [","] and kind in (*_CLAUSES, ")", ";", "$end"):
        return "Remove the comma before this, or add the item that should follow it."
    if kinds_before[-1:] == ["WORD"] and kinds_before[-2:-1] and kinds_before[-2] in (*VALUE_TOKENS, ")"):
        # In `SELECT a FORM t`, FORM is a good alias, so the parser only stumbles on the word after it.
        misspelt_clause = did_you_mean(before[-1].value.value, _CLAUSES)
        if misspelt_clause:
            return misspelt_clause
    if found and kind == "WORD" and (misspelt := did_you_mean(found.value.value, expected & KEYWORDS)):
        return misspelt
    wants_name = "WORD" in expected and "NUMBER" not in expected
    if found and wants_name and kind in KEYWORDS - UNRESERVED:
        return f'{kind} is a keyword. To use it as a name, write "{found.value.value}".'
    if len(expected) <= _FEW:
        choices = [_DESCRIPTIONS.get(each, each if each.isupper() else f'"{each}"') for each in sorted(expected)]
        return f"Expected {' or '.join(choices)}."
    return None
