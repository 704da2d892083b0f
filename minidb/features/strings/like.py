"""LIKE never needs to backtrack. The parts between its `%` signs have fixed lengths, so the earliest place for each
leaves the most room for those after it.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from minidb.features.bytea import BYTEA
from minidb.features.characters import CHAR
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.features.strings.functions import lower
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import Reservation, interruptible_list
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collated import CollatedText
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.text import TEXT, match_bytes


@column_function("~~", (TEXT, CHAR, BYTEA), (TEXT, TEXT, BYTEA), returns=BOOLEAN)
def like(strings: Column, patterns: Column) -> Column:
    if isinstance(strings.type, CollatedText):
        return like(*_with_one_of_each(strings, patterns, strings.type.collation))
    codec = "latin-1" if strings.type == BYTEA else "utf-8"  # `_` is one byte of a bytea, and one character of text
    is_short = strings.is_packed and patterns.is_packed
    if is_short and patterns.is_constant and not re.search(rb"[_\\]", pattern := patterns.values[0]):
        return Column(BOOLEAN, _has_parts(strings.values, pattern.split(b"%")))
    matcher = lru_cache(256)(lambda pattern: _matcher(pattern.decode(codec)))
    rows = interruptible(zip(strings.values.tolist(), patterns.values.tolist(), strict=True), 256)
    return BOOLEAN.encode([matcher(pattern)(string.decode(codec)) for string, pattern in rows])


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


def _with_one_of_each(texts: Column, patterns: Column, collation: Collation) -> tuple[Column, Column]:
    """Of the characters that a collation holds equal, let one stand for all. MySQL too matches them one by one."""
    key_of, chosen = collation.key_function(), dict[bytes, str]()

    @cache
    def stand_in(character: str) -> str:
        return chosen.setdefault(key_of(character), character)

    def in_pattern(token: re.Match[str]) -> str:
        check_interrupts()
        return "\\" + character if (character := stand_in(token[0][-1])) in "%_\\" else character

    plain_texts = interruptible_list(
        "".join(map(stand_in, interruptible(text.decode()))) for text in texts.values.tolist()
    )
    written = (patterns[:1] if patterns.is_constant else patterns).values.tolist()
    plain = TEXT.encode(
        interruptible_list(re.sub(r"(?s)\\.|[^%_\\]", in_pattern, pattern.decode()) for pattern in written)
    )
    return TEXT.encode(plain_texts), plain.repeat(len(texts)) if patterns.is_constant else plain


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
    parts = similar_parts(pattern, escape)
    return ["^(?:{})$", "^(?:{}){{1,1}}?({})$", "^(?:{}){{1,1}}?({}){{1,1}}(?:{})$"][len(parts) - 1].format(*parts)


def similar_parts(pattern: str, escape: str) -> list[str]:
    """Translate a pattern of SIMILAR TO, and cut it at each escaped double quote. SUBSTRING returns the second part.

    >>> similar_parts('%#"a_#"b', "#")
    ['.*', 'a.', 'b']
    """
    _check_escape(escape)
    escaped = re.escape(escape) + "(.?)" if escape else "(?!)()"
    meanings = {"%": ".*", "_": ".", "(": "(?:", ".": r"\.", "^": r"\^", "$": r"\$", "\\": r"\\"}

    def translate(token: re.Match[str]) -> str:
        check_interrupts()
        if token[1] == '"':
            return "\0"  # which no text can hold
        if token[1] is not None:
            return token[1] and "\\" + token[1]
        if token[0][0] == "[":  # inside brackets only the escape character is special
            return re.sub(rf"(?s){escaped}|\\", lambda found: "\\" + found[found.lastindex or 0], token[0])
        return meanings[token[0]]

    special = rf"(?s){escaped}|\[\^?\]?(?:\[:\w+:\]|{escaped}|[^]])*\]?|[%_(.^$\\]"
    parts = re.sub(special, translate, pattern).split("\0")
    if len(parts) > 3:
        message = "SQL regular expression may not contain more than two escape-double-quote separators"
        raise SqlError(SqlState.INVALID_USE_OF_ESCAPE_CHARACTER, message)
    return parts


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


class Part(NamedTuple):
    """What stands between two `%` signs: `ab_c` is 4 long, with `ab` at 0 and `c` at 3."""

    length: int
    literals: list[tuple[int, str]]

    def is_at(self, text: str, start: int) -> bool:
        for offset, literal in self.literals:  # noqa: SIM110 - `all` takes twice as long
            if not text.startswith(literal, start + offset):
                return False
        return True

    def find(self, text: str, start: int, end: int) -> int:
        """The first place at which it lies within `text[start:end]`, or -1."""
        offset, literal = self.literals[0] if self.literals else (0, "")
        while (start := text.find(literal, start + offset, end) - offset) >= 0 and start + self.length <= end:
            if len(self.literals) < 2 or self.is_at(text, start):
                return start
            check_interrupts()
            start += 1
        return -1


def _is_like(text: str, parts: list[Part]) -> bool:
    first, last = parts[0], parts[-1]
    if len(parts) == 1:
        return len(text) == first.length and first.is_at(text, 0)
    start, end = first.length, len(text) - last.length
    if start > end or not first.is_at(text, 0) or not last.is_at(text, end):
        return False
    for part in parts[1:-1]:
        if (start := part.find(text, start, end)) < 0:
            return False
        start += part.length
    return True


def _matcher(pattern: str) -> Callable[[str], bool]:
    unfinished = (len(pattern) - len(pattern.rstrip("\\"))) % 2
    tokens = interruptible_list(token[0] for token in re.finditer(r"(?s)\\.|[%_]|[^\\%_]+", pattern))
    if unfinished:  # an error only for text that reaches the backslash: by a character to spare, or by `%_`
        wildcards = "".join(takewhile({"%", "_"}.__contains__, reversed(tokens)))
        tokens += ["%"] if "_%" in wildcards else ["_", "%"]
    _working = Reservation(200 * len(tokens))
    parts, length = [], 0
    literals: list[tuple[int, str]] = []
    for token in interruptible([*tokens, "%"]):
        if token == "%":
            parts.append(Part(length, literals))
            length, literals = 0, []
        elif token == "_":
            length += 1
        else:
            literals.append((length, literal := token[1] if token[0] == "\\" else token))
            length += len(literal)

    def matches(text: str) -> bool:
        if (found := _is_like(text, parts)) and unfinished:
            raise SqlError(SqlState.INVALID_ESCAPE_SEQUENCE, "LIKE pattern must not end with escape character")
        return found

    return matches
