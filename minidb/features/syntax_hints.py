"""Hints under a syntax error, which guess at what the author meant.

    SELECT a FORM t        Did you mean "FROM"?
    SELECT a, FROM t       Remove the comma before this, or add the item that should follow it.
    SELECT ‘a’             ‘ is a curly quote. ...

The parser knows which tokens it could have accepted, and most guesses start from those. The feature adds its functions
to `SYNTAX_HINTS`. PostgreSQL reads a curly quote as a letter, and then complains about a column that does not exist.
With `NOT_NAME_STARTS`, this feature makes that a syntax error, which can have a better hint.
"""

from collections.abc import Iterable

from sly.lex import Token

from minidb.kernel.errors import did_you_mean
from minidb.kernel.parser.keywords import KEYWORDS, is_restricted
from minidb.kernel.parser.lexer import NOT_NAME_STARTS, SYNTAX_HINTS, VALUE_TOKENS, Mistake

_CLAUSES = frozenset({"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES", "RETURNING"})
_DESCRIPTIONS = {"STRING": "a string", "NUMBER": "a number", "SUFFIX_WITH": "WITH"}
_FEW = 4
_PASTED = {
    **dict.fromkeys(
        "‘’\u201a\u201c\u201d\u201e", "{} is a curly quote. Strings need straight ones ('), and so do names (\")."
    ),
    **dict.fromkeys("\u2013\u2014\u2212", "{} is a long dash. Type - to subtract, or -- for a comment."),
    "\N{NO-BREAK SPACE}": "This has a no-break space in it. Type an ordinary one.",
    "\ufeff": "This has an invisible byte order mark in it, as where two files were joined. Remove it.",
}
"""What a word processor or a web page puts into SQL, and a hint for each. No bare name may start with one."""


def pasted_character(mistake: Mistake) -> str | None:
    """Any character is fine inside quotes, unless it was meant to close them."""
    if mistake.text.startswith(("'", '"', "$")) and not mistake.problem.startswith("unterminated"):
        return None
    return next((_PASTED[character].format(character) for character in mistake.text if character in _PASTED), None)


def unexpected_token(mistake: Mistake) -> str | None:
    found, before = mistake.found, mistake.before
    expected = set(mistake.expected) - {"LITERAL_ROWS"}  # the fast path makes this token, and nobody types it
    if not expected:
        return None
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
    if found and is_restricted(kind) and "WORD" in expected and "+" not in expected:
        return f'{kind} is a keyword. To use it as a name, write "{found.value.value}".'
    if len(expected) <= _FEW and "$end" not in expected:
        choices = [_DESCRIPTIONS.get(each, each if each.isupper() else f'"{each}"') for each in sorted(expected)]
        return f"Expected {' or '.join(choices)}."
    return None


def _misspelt(word: Token, keywords: Iterable[str]) -> str | None:
    """Among so many keywords some other is always near, so only a slip of a letter or two counts."""
    text = word.value.value.upper()
    return did_you_mean(text, [each for each in keywords if each[0] == text[0] and len(set(each) ^ set(text)) <= 2])


SYNTAX_HINTS.extend([pasted_character, unexpected_token])
NOT_NAME_STARTS.update(_PASTED)
