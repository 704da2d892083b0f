"""LIKE never needs to backtrack. The parts between its `%` signs have fixed lengths, so the earliest place for each
leaves the most room for those after it.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile

import numpy as np

from minidb.errors import SqlError, SqlState, unsupported
from minidb.expressions.functions.strings import lower
from minidb.expressions.registry import column_function, scalar_function, scalar_function_named
from minidb.types.boolean import BOOLEAN
from minidb.types.bytea import BYTEA
from minidb.types.collation import Collation
from minidb.types.column import Array, Column
from minidb.types.text import CHAR, TEXT, match_bytes


@column_function("~~", (TEXT, CHAR, BYTEA), (TEXT, TEXT, BYTEA), returns=BOOLEAN)
def like(strings: Column, patterns: Column) -> Column:
    codec = "latin-1" if strings.type == BYTEA else "utf-8"  # `_` is one byte of a bytea, and one character of text
    if strings.is_packed and patterns.is_constant and not re.search(rb"[_\\]", pattern := patterns.values[0]):
        return Column(BOOLEAN, _has_parts(strings.values, pattern.split(b"%")))
    rows = zip(strings.values.tolist(), patterns.values.tolist(), strict=True)
    return BOOLEAN.encode([bool(_like_matcher(pattern, codec)(string.decode(codec))) for string, pattern in rows])


@column_function("~~*", (TEXT, CHAR), TEXT, returns=BOOLEAN)
def ilike(texts: Column, patterns: Column, *, collation: Collation) -> Column:
    if patterns.is_constant:
        return like(lower(texts, collation=collation), lower(patterns[:1], collation=collation).repeat(len(texts)))
    return like(lower(texts, collation=collation), lower(patterns, collation=collation))


@column_function("!~~", (TEXT, CHAR, BYTEA), (TEXT, TEXT, BYTEA), returns=BOOLEAN)
def not_like(strings: Column, patterns: Column) -> Column:
    return Column(BOOLEAN, ~like(strings, patterns).values)


@column_function("!~~*", (TEXT, CHAR), TEXT, returns=BOOLEAN)
def not_ilike(texts: Column, patterns: Column, *, collation: Collation) -> Column:
    return Column(BOOLEAN, ~ilike(texts, patterns, collation=collation).values)


@scalar_function
def like_escape(pattern: str, escape: str) -> str:
    """`LIKE pattern ESCAPE escape` as the same pattern with backslashes for escapes."""
    _check_escape(escape)
    if not escape:
        return pattern.replace("\\", "\\\\")
    return re.sub(rf"(?s){re.escape(escape)}(.?)|\\", lambda found: "\\" + found[found.lastindex or 0], pattern)


@scalar_function_named("like_escape")
def like_escape_bytes(pattern: bytes, escape: bytes) -> bytes:
    return like_escape(pattern.decode("latin-1"), escape.decode("latin-1")).encode("latin-1")


@scalar_function
def similar_to_escape(pattern: str, escape: str = "\\") -> str:
    """A pattern of SIMILAR TO as a regular expression."""
    _check_escape(escape)
    escaped = re.escape(escape) + "(.?)" if escape else "(?!)()"
    meanings = {"%": ".*", "_": ".", "(": "(?:", ".": r"\.", "^": r"\^", "$": r"\$", "\\": r"\\"}

    def translate(token: re.Match[str]) -> str:
        if token[1] == '"':
            raise unsupported("escaped double quotes in SIMILAR TO")
        if token[1] is not None:
            return token[1] and "\\" + token[1]
        if token[0][0] == "[":  # inside brackets only the escape character is special
            return re.sub(rf"(?s){escaped}|\\", lambda found: "\\" + found[found.lastindex or 0], token[0])
        return meanings[token[0]]

    special = rf"(?s){escaped}|\[\^?\]?(?:\[:\w+:\]|{escaped}|[^]])*\]?|[%_(.^$\\]"
    return f"^(?:{re.sub(special, translate, pattern)})$"


def _check_escape(escape: str) -> None:
    if len(escape) > 1:
        hint = "Escape string must be empty or one character."
        raise SqlError(SqlState.INVALID_ESCAPE_SEQUENCE, "invalid escape string", hint=hint)


def _has_parts(texts: Array, parts: list[bytes]) -> Array:
    """Which texts begin with the first part, end with the last, and have the others in order between them.

    >>> _has_parts(np.array([b"abba", b"aba", b"a"]), b"a%b%ba".split(b"%"))
    array([ True, False, False])
    """
    if len(parts) == 1:
        return np.asarray(texts == parts[0])
    first, *middle, last = parts
    matches, starts = match_bytes(texts, first), np.full(len(texts), len(first))
    for part in filter(None, middle):
        rows = np.flatnonzero(matches)  # each part is looked for only in the texts that are left
        found = np.strings.find(texts if len(rows) == len(texts) else texts[rows], part, starts[rows])
        matches[rows], starts[rows] = found >= 0, found + len(part)
    return matches & np.strings.endswith(texts, last, starts) if last else matches


@lru_cache(256)
def _like_matcher(pattern: bytes, codec: str) -> Callable[[str], object]:
    tokens = re.findall(r"(?s)\\.|.", pattern.decode(codec))
    unfinished = tokens[-1:] == ["\\"]
    parts: list[list[str]] = [[]]
    if unfinished:  # an error only for text that reaches the backslash: by a character to spare, or by `%_`
        tokens.pop()
        wildcards = "".join(takewhile({"%", "_"}.__contains__, reversed(tokens)))
        tokens += ["%"] if "_%" in wildcards else ["_", "%"]
    for token in tokens:
        if token == "%":
            parts.append([])
        else:
            parts[-1].append("." if token == "_" else re.escape(token[-1]))
    first, *others = map("".join, parts)
    middle = "".join(f"(?>.*?{part})" for part in others[:-1] if part)  # an atomic group is never tried again
    matcher = re.compile(f"{first}{middle}.*{others[-1]}" if others else first, re.DOTALL).fullmatch

    def complain_if_reached(text: str) -> None:
        if matcher(text):
            raise SqlError(SqlState.INVALID_ESCAPE_SEQUENCE, "LIKE pattern must not end with escape character")

    return complain_if_reached if unfinished else matcher
