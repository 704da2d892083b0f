"""Matching text against a pattern: LIKE, and regular expressions.

LIKE never needs to backtrack. The parts between its `%` signs have fixed lengths, so the earliest place for each
leaves the most room for those after it.

Regular expressions are translated for the `regex` package, which unlike `re` can be given a time limit. It takes the
first match that it finds, where PostgreSQL takes the longest. The two always agree on *whether* there is a match. When
they might disagree on *where* it or its groups lie, and that is the question, minidb refuses rather than guess.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from minidb.errors import SqlError, SqlState, unsupported
from minidb.expressions.functions.strings import lower
from minidb.expressions.registry import column_function, scalar_function, scalar_function_named
from minidb.types.boolean import BOOLEAN
from minidb.types.bytea import BYTEA
from minidb.types.collation import Collation
from minidb.types.column import Array, Column
from minidb.types.text import CHAR, TEXT

if TYPE_CHECKING:
    import regex

# LIKE


@column_function("~~", BYTEA, BYTEA, returns=BOOLEAN)
@column_function("~~", CHAR, TEXT, returns=BOOLEAN)
@column_function("~~", TEXT, TEXT, returns=BOOLEAN)
def like(strings: Column, patterns: Column) -> Column:
    codec = "latin-1" if strings.type == BYTEA else "utf-8"  # `_` is one byte of a bytea, and one character of text
    if strings.is_packed and patterns.is_constant and not re.search(rb"[_\\]", pattern := patterns.values[0]):
        return Column(BOOLEAN, _has_parts(strings.values, pattern.split(b"%")))
    rows = zip(strings.values.tolist(), patterns.values.tolist(), strict=True)
    return BOOLEAN.encode([bool(_like_matcher(pattern, codec)(string.decode(codec))) for string, pattern in rows])


@column_function("~~*", CHAR, TEXT, returns=BOOLEAN)
@column_function("~~*", TEXT, TEXT, returns=BOOLEAN)
def ilike(texts: Column, patterns: Column, *, collation: Collation) -> Column:
    if patterns.is_constant:
        return like(lower(texts, collation=collation), lower(patterns[:1], collation=collation).repeat(len(texts)))
    return like(lower(texts, collation=collation), lower(patterns, collation=collation))


@column_function("!~~", BYTEA, BYTEA, returns=BOOLEAN)
@column_function("!~~", CHAR, TEXT, returns=BOOLEAN)
@column_function("!~~", TEXT, TEXT, returns=BOOLEAN)
def not_like(strings: Column, patterns: Column) -> Column:
    return Column(BOOLEAN, ~like(strings, patterns).values)


@column_function("!~~*", CHAR, TEXT, returns=BOOLEAN)
@column_function("!~~*", TEXT, TEXT, returns=BOOLEAN)
def not_ilike(texts: Column, patterns: Column, *, collation: Collation) -> Column:
    return Column(BOOLEAN, ~ilike(texts, patterns, collation=collation).values)


@scalar_function
def like_escape(pattern: str, escape: str) -> str:
    """`LIKE pattern ESCAPE escape` as the same pattern with backslashes for escapes."""
    if len(escape) > 1:
        hint = "Escape string must be empty or one character."
        raise SqlError(SqlState.INVALID_ESCAPE_SEQUENCE, "invalid escape string", hint=hint)
    if not escape:
        return pattern.replace("\\", "\\\\")
    return re.sub(rf"(?s){re.escape(escape)}(.?)|\\", lambda found: "\\" + found[found.lastindex or 0], pattern)


@scalar_function_named("like_escape")
def like_escape_bytes(pattern: bytes, escape: bytes) -> bytes:
    return like_escape(pattern.decode("latin-1"), escape.decode("latin-1")).encode("latin-1")


def _has_parts(texts: Array, parts: list[bytes]) -> Array:
    """Which texts begin with the first part, end with the last, and have the others in order between them.

    >>> _has_parts(np.array([b"abba", b"aba", b"a"]), b"a%b%ba".split(b"%"))
    array([ True, False, False])
    """
    if len(parts) == 1:
        return np.asarray(texts == parts[0])
    first, *middle, last = parts
    matches = np.strings.startswith(texts, first) if first else np.ones(len(texts), bool)
    starts = np.array(len(first))
    for part in filter(None, middle):
        if not matches.any():
            break
        found = np.strings.find(texts, part, starts)
        matches &= found >= 0
        starts = found + len(part)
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


# Regular expressions

MAX_SEARCH_SECONDS = 2.0
MAX_BOUND = 255
MAX_NESTED_COPIES = 1000
"""`regex` writes a group out once for each time that it must repeat, and nested repeats multiply."""

_TOKEN = r"""(?sx) (?P<quantifier> (?: [*+?] | \{ (?P<least>[0-9]+) (?P<most>,[0-9]*)? \} ) (?P<lazy>\?)? )
    | \[ (?P<negated>\^?+) (?P<members> \]?+ (?: \[:.*?:\] | \\. | [^]\\] )*+ ) \]
    | \( (?: \? (?: [:=!\#] | <[=!] ) )? | \{[0-9] | \\[1-9][0-9]* | {character}"""
_CHARACTER = r"\\x[0-9a-fA-F]+ | \\u[0-9a-fA-F]{4} | \\U[0-9a-fA-F]{8} | \\. | ."
_CONTROLS = dict(zip("abBefnrtv", "\a\b\\\x1b\f\n\r\t\v", strict=True))
_SHORTHANDS = {r"\d": "digit", r"\s": "space", r"\w": "word"}
_CLASSES = {  # in the C collation, and in the others
    "alpha": ("A-Za-z", r"\p{L}"),
    "upper": ("A-Z", r"\p{Lu}"),
    "lower": ("a-z", r"\p{Ll}"),
    "digit": ("0-9", r"\p{Nd}"),
    "alnum": ("A-Za-z0-9", r"\p{L}\p{Nd}"),
    "word": ("A-Za-z0-9_", r"\p{L}\p{Nd}_"),
    "space": (r"\t-\r ", r"\t-\r\x1c-\x1f\x85\p{Z}"),
    "punct": (r"!-/:-@\[-`{-~", r"\p{P}"),
    "graph": ("!-~", r"\p{L}\p{M}\p{N}\p{P}\p{S}\p{Co}"),
    "print": (" -~", r"\p{L}\p{M}\p{N}\p{P}\p{S}\p{Z}"),
    "blank": (r"\t ", r"\t "),
    "cntrl": (r"\x00-\x1f\x7f-\x9f", r"\x00-\x1f\x7f-\x9f"),
    "xdigit": ("0-9A-Fa-f", "0-9A-Fa-f"),
    "ascii": (r"\x00-\x7f", r"\x00-\x7f"),
}


def _register_match(name: str, flags: str, wanted: bool) -> None:
    @column_function(name, CHAR, TEXT, returns=BOOLEAN)
    @column_function(name, TEXT, TEXT, returns=BOOLEAN)
    def matches(texts: Column, patterns: Column, *, collation: Collation) -> Column:
        rows = zip(texts.to_list(), patterns.to_list(), strict=True)
        found = [_search(_compile(pattern, flags, collation.is_c, _Need.WHETHER), text) for text, pattern in rows]
        return BOOLEAN.encode([bool(match) == wanted for match in found])


_register_match("~", "", wanted=True)
_register_match("~*", "i", wanted=True)
_register_match("!~", "", wanted=False)
_register_match("!~*", "i", wanted=False)


@scalar_function
def substring(text: str, pattern: str, *, collation: Collation) -> str | None:
    """What the first group matches, or the whole pattern if it has no groups."""
    compiled = _compile(pattern, "", collation.is_c, _Need.GROUPS)
    match = _search(compiled, text)
    return match[min(compiled.groups, 1)] if match else None


@scalar_function
def regexp_replace(text: str, pattern: str, replacement: str, flags: str = "", *, collation: Collation) -> str:
    r"""In the replacement, `\1` to `\9` are the groups and `\&` is the match. The flag `g` replaces every match."""
    template = re.split(r"\\([1-9&\\])", replacement)
    need = _Need.GROUPS if any(map(str.isdigit, template[1::2])) else _Need.WHERE
    compiled = _compile(pattern, flags, collation.is_c, need)
    pieces, copied, start = [], 0, 0
    while start <= len(text) and (match := _search(compiled, text, start)):
        meanings = {"\\": "\\", "&": match[0]} | {str(number): part for number, part in enumerate(match.groups(), 1)}
        pieces.append(text[copied : match.start()])
        pieces += [meanings.get(part) or "" if index % 2 else part for index, part in enumerate(template)]
        copied, start = match.end(), match.end() + (not match[0])
        if "g" not in flags:
            break
    return "".join(pieces) + text[copied:]


def _search(compiled: regex.Pattern[str], text: str, start: int = 0) -> regex.Match[str] | None:
    try:
        return compiled.search(text, start, concurrent=True, timeout=MAX_SEARCH_SECONDS)
    except TimeoutError:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, "regular expression took too long to match") from None


class _Need(Enum):
    """What the caller wants to know about a match."""

    WHETHER = auto()
    WHERE = auto()
    GROUPS = auto()


@lru_cache(256)
def _compile(pattern: str, flags: str, is_c: bool, need: _Need) -> regex.Pattern[str]:
    import regex  # slow to import, and most sessions never need it

    if embedded := re.match(r"\(\?([bceimnpqstwx]+)\)", pattern):
        pattern, flags = pattern[embedded.end() :], flags + embedded[1]
    if unknown := re.search("[^bcegimnpqstwx]", flags):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'invalid regular expression option: "{unknown[0]}"')
    if re.search("[beqx]", flags) or pattern.startswith("***"):
        raise unsupported("other flavours of regular expression than the default")
    newline_mode = re.sub("[^mnpsw]", "", "s" + flags)[-1]
    dialect = _Dialect(is_c, flags.rfind("i") > flags.rfind("c"), newline_mode in "mnp", newline_mode in "mnw")
    tokens = list(re.finditer(_TOKEN.replace("{character}", _CHARACTER), pattern))
    translated = [dialect.translate(token) for token in tokens]
    shape = "".join(kind for kind, _ in translated)
    if any(kind == "1" and int(tokens[at][0][1]) > shape.count("(", 0, at) for at, kind in enumerate(shape)):
        raise _invalid("invalid backreference number")
    _check_shape(shape, need)
    bounds = [int(token["least"] or 1) for before, token in pairwise(tokens) if before[0] == ")"]
    if math.prod(filter(None, bounds)) > MAX_NESTED_COPIES:
        raise unsupported("regular expressions that repeat groups this often")
    longest = need is not _Need.WHETHER and re.search(r"[|1]|\)[*=]", shape)
    try:
        return regex.compile("".join(source for _, source in translated), regex.V1 | (regex.POSIX if longest else 0))
    except regex.error as error:
        raise _invalid(str(error)) from None


def _check_shape(shape: str, need: _Need) -> None:
    """Refuse what is not valid, and what `regex` might answer differently.

    The shape has a letter for each token: `a` matches a character and `^` a position, `1` is a back reference, `(`
    opens a group that captures, `:` one that does not and `<` a lookaround, and `*`, `?` and `=` are greedy, lazy and
    exact quantifiers.
    """
    # Reduce the groups from the inside out: a lookaround is a position, and any other group is like a character.
    rest = shape
    while not re.search(r"(?<![a1)])[*?=]", rest) and (inner := re.search(r"([(:<])[^(:<)]*\)", rest)):
        rest = rest[: inner.start()] + ("^" if inner[1] == "<" else "a") + rest[inner.end() :]
    if re.search(r"(?<![a1)])[*?=]", rest):
        raise _invalid("quantifier operand invalid")
    if re.search(r"[(:<)]", rest):
        raise _invalid("parentheses () not balanced")
    choice = r"\||\)[*?=]"
    if re.search(r"<[^)]*[(:<1]", shape) or ("1" in shape and re.search(choice + r"|\([^)]*[\^(:<1]", shape)):
        raise unsupported("groups inside a lookaround, or back references to any but plain groups")
    if need is not _Need.WHETHER and "?" in shape and re.search(choice + "|[*1]", shape):
        raise unsupported("non-greedy quantifiers together with greedy ones or with alternatives")
    # Alternatives in the last group do no harm, because the end of the match already says where that group ends.
    before_last_group = re.sub(r"[(:](?:[a*=|]|:[a*=|]*\))*\)[)^]*$", "", shape)
    if need is _Need.GROUPS and "(" in shape and re.search(choice, before_last_group):
        raise unsupported("capturing groups from a regular expression with alternatives or repeated groups")


class _Dialect(NamedTuple):
    """Spells out PostgreSQL's meaning of each token, so that no default of `regex` plays a part."""

    is_c: bool
    ignore_case: bool
    stop_at_newline: bool
    anchor_at_newline: bool

    def translate(self, token: re.Match[str]) -> tuple[str, str]:
        """The token's letter in the shape, and its translation."""
        text, word = token[0], self._class("word")
        positions = {
            "^": r"(?<![^\n])" if self.anchor_at_newline else r"\A",
            "$": r"(?![^\n])" if self.anchor_at_newline else r"\Z",
            r"\A": r"\A",
            r"\Z": r"\Z",
            r"\m": f"(?<!{word})(?={word})",
            r"\M": f"(?<={word})(?!{word})",
            r"\y": f"(?(?<={word})(?!{word})|(?={word}))",
            r"\Y": f"(?(?<={word})(?={word})|(?!{word}))",
        }
        if token["quantifier"]:
            return _quantifier_kind(token), text
        if text in positions:
            return "^", positions[text]
        if text == "(?#" or text in ("[[:<:]]", "[[:>:]]"):
            raise unsupported(f"{text} in a regular expression")
        if text[0] in "()|":
            return {"(": "(", "(?:": ":", ")": ")", "|": "|"}.get(text, "<"), text
        if re.fullmatch(r"\\[1-9]", text):
            return "1", f"(?i-f:{text})" if self.ignore_case else f"(?:{text})"
        if text == "[" or re.fullmatch(r"\{[0-9]", text):
            raise _invalid("brackets [] not balanced" if text == "[" else "invalid repetition count(s)")
        newline = r"\n" if self.stop_at_newline else ""
        if text == ".":
            return "a", rf"[^\x00{newline}]"  # text holds no zero bytes
        members = self._members(token["members"] or text)
        return "a", f"[^{members}{newline}]" if token["negated"] else f"[{members}]"

    def _members(self, members: str) -> str:
        """The inside of a bracket expression. A lone character is treated as one too."""
        item = rf"(?sx) \[:(.*?):\] (-.)? | (\[[.=]) | ({_CHARACTER}) (?: - ({_CHARACTER}) (-.)? )?"
        translated = []
        for name, from_class, collating, first, last, chained in re.findall(item, members):
            if collating:
                raise unsupported("collating elements in a regular expression")
            if from_class or chained or (last and {first.lower(), last.lower()} & _SHORTHANDS.keys()):
                raise _invalid("invalid character range")
            if first.lower() in _SHORTHANDS:
                translated.append(self._class(_SHORTHANDS[first.lower()], negated=first.isupper()))
            else:
                translated.append(self._range(_code(first), _code(last or first)) if first else self._class(name))
        return "".join(translated)

    def _range(self, first: int, last: int) -> str:
        if first > last:
            raise _invalid("invalid character range")
        cased = map(chr, range(first, min(last, 0x7F if self.is_c else 0x1FFFF) + 1)) if self.ignore_case else ()
        others = {other for character in cased for other in (character.lower(), character.upper()) if len(other) == 1}
        extra = "".join(other for other in others if not first <= ord(other) <= last)
        return rf"\U{first:08x}" + (rf"-\U{last:08x}" if last > first else "") + extra

    def _class(self, name: str, negated: bool = False) -> str:
        if name not in _CLASSES:
            raise _invalid("invalid character class")
        in_c, in_others = _CLASSES["alpha" if self.ignore_case and name in ("upper", "lower") else name]
        return f"[{'^' if negated else ''}{in_c if self.is_c else in_others}]"


def _quantifier_kind(token: re.Match[str]) -> str:
    digits = re.findall("0*([0-9]{1,4})[0-9]*", token[0])  # four are enough to be too many
    if (bounds := [*map(int, digits), MAX_BOUND]) != sorted(bounds):
        raise _invalid("invalid repetition count(s)")
    return "=" if token["least"] and not token["most"] else "?" if token["lazy"] else "*"


def _code(character: str) -> int:
    """The code point of a plain or escaped character."""
    if not re.fullmatch(r"\\[A-Za-z0-9]*", character):
        return ord(character[-1])
    if character[1:] in _CONTROLS:
        return ord(_CONTROLS[character[1]])
    if re.match(r"\\[0-9c]", character):
        raise unsupported("octal and control escapes in a regular expression")
    if len(character) > 2 and (code := int(character[2:], 16)) <= 0x10FFFF:
        return code
    raise _invalid("invalid escape \\ sequence")


def _invalid(reason: str) -> SqlError:
    return SqlError(SqlState.INVALID_REGULAR_EXPRESSION, f"invalid regular expression: {reason}")
