"""Regular expressions, which are translated for the `regex` package, since unlike `re` it can be given a time limit.

It takes the first match that it finds, where PostgreSQL takes the longest. The two always agree on *whether* there is
a match. When they might disagree on *where* it or its groups lie, and that is the question, minidb refuses to guess.
"""

from __future__ import annotations

import math
import re
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from minidb.features.strings.functions import has_only_ascii_letters, simple_lower, simple_upper
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import STEP_SECONDS
from minidb.kernel.types.collation import Collation

if TYPE_CHECKING:
    import regex

MAX_SEARCH_SECONDS = 2.0
MAX_PATTERN_LENGTH = 100_000
MAX_BOUND = 255
MAX_NESTED_COPIES = 1000
"""`regex` writes a group out once for each time that it must repeat, and nested repeats multiply."""

_TOKEN = r"""(?sx) (?P<quantifier> (?: [*+?] | \{ (?P<least>[0-9]+) (?P<most>,[0-9]*)? \} ) (?P<lazy>\?)? )
    | \[ (?P<negated>\^?+) (?P<members> \]?+ (?: \[:.*?:\] | \\. | [^]\\] )*+ ) \]
    | \( (?: \? (?: [:=!\#] | <[=!] ) )? | \{[0-9] | \\[1-9][0-9]* | {character}"""
_CHARACTER = r"\\x[0-9a-fA-F]+ | \\u[0-9a-fA-F]{4} | \\U[0-9a-fA-F]{8} | \\. | ."
_CONTROLS = dict(zip("abBefnrtv", "\a\b\\\x1b\f\n\r\t\v", strict=True))
_SHORTHANDS = {r"\d": "digit", r"\s": "space", r"\w": "word"}
_CLASSES = {  # in the C collation, and in ICU's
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
_SPACES = r"[\p{Z}--[\xa0\u2007\u202f]]"  # all but the no-break spaces
_PRINTABLE = r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]"
_C_UTF8_CLASSES = {  # those that differ from the C collation's
    "alpha": r"\p{Alphabetic}[\p{Nd}--[0-9]]",
    "upper": r"\p{Uppercase}\p{Lt}",
    "lower": r"\p{Lowercase}ǅǈǋǲ",
    "alnum": r"\p{Alphabetic}\p{Nd}",
    "word": r"\p{Alphabetic}\p{Nd}_",
    "space": r"\t-\r" + _SPACES,
    "punct": rf"{_PRINTABLE}--[{_SPACES}\p{{Alphabetic}}\p{{Nd}}]",
    "graph": f"{_PRINTABLE}--{_SPACES}",
    "print": _PRINTABLE,
}


def search(compiled: regex.Pattern[str], text: str, start: int = 0) -> regex.Match[str] | None:
    """A search cannot be paused, so one that proves slow starts again in a thread which the statement can abandon."""
    check_interrupts()
    try:
        return compiled.search(text, start, concurrent=len(text) > 1000, timeout=STEP_SECONDS)
    except TimeoutError:
        from concurrent import futures  # slow to import

    aside = futures.ThreadPoolExecutor(1)
    found = aside.submit(compiled.search, text, start, concurrent=True, timeout=MAX_SEARCH_SECONDS)
    aside.shutdown(wait=False)
    while not futures.wait([found], STEP_SECONDS).done:
        check_interrupts()
    try:
        return found.result()
    except TimeoutError:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, "regular expression took too long to match") from None


class Need(Enum):
    """What the caller wants to know about a match."""

    WHETHER = auto()
    WHERE = auto()
    GROUPS = auto()


@lru_cache(256)
def compile_pattern(pattern: str, flags: str, collation: Collation, need: Need) -> regex.Pattern[str]:
    import regex  # slow to import, and most sessions never need it

    if len(pattern) > MAX_PATTERN_LENGTH:
        raise _invalid("regular expression is too complex")
    if embedded := re.match(r"\(\?([bceimnpqstwx]+)\)", pattern):
        pattern, flags = pattern[embedded.end() :], flags + embedded[1]
    if unknown := re.search("[^bcegimnpqstwx]", flags):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'invalid regular expression option: "{unknown[0]}"')
    if re.search("[beqx]", flags) or pattern.startswith("***"):
        raise unsupported("other flavours of regular expression than the default")
    newline_mode = re.sub("[^mnpsw]", "", "s" + flags)[-1]
    dialect = _Dialect(collation, flags.rfind("i") > flags.rfind("c"), newline_mode in "mnp", newline_mode in "mnw")
    tokens = list(re.finditer(_TOKEN.replace("{character}", _CHARACTER), pattern))
    translated = [dialect.translate(token) for token in interruptible(tokens, 16)]
    shape = "".join(kind for kind, _ in translated)
    if any(kind == "1" and int(tokens[at][0][1]) > shape.count("(", 0, at) for at, kind in enumerate(shape)):
        raise _invalid("invalid backreference number")
    _check_shape(shape, need)
    bounds = [int(token["least"] or 1) for before, token in pairwise(tokens) if before[0] == ")"]
    if math.prod(filter(None, bounds)) > MAX_NESTED_COPIES:
        raise unsupported("regular expressions that repeat groups this often")
    longest = need is not Need.WHETHER and re.search(r"[|1]|\)[*=]", shape)
    try:
        return regex.compile("".join(source for _, source in translated), regex.V1 | (regex.POSIX if longest else 0))
    except regex.error as error:
        raise _invalid(str(error)) from None


def _check_shape(shape: str, need: Need) -> None:
    """Refuse what is not valid, and what `regex` might answer differently.

    The shape has a letter for each token: `a` matches a character and `^` a position, `1` is a back reference, `(`
    opens a group that captures, `:` one that does not and `<` a lookaround, and `*`, `?` and `=` are greedy, lazy and
    exact quantifiers.
    """
    # Reduce the groups from the inside out: a lookaround is a position, and any other group is like a character.
    rest = shape
    while not re.search(r"(?<![a1)])[*?=]", rest) and (inner := re.search(r"([(:<])[^(:<)]*\)", rest)):
        check_interrupts()
        rest = rest[: inner.start()] + ("^" if inner[1] == "<" else "a") + rest[inner.end() :]
    if re.search(r"(?<![a1)])[*?=]", rest):
        raise _invalid("quantifier operand invalid")
    if re.search(r"[(:<)]", rest):
        raise _invalid("parentheses () not balanced")
    choice = r"\||\)[*?=]"
    if re.search(r"<[^)]*[(:<1]", shape) or ("1" in shape and re.search(choice + r"|\([^)]*[\^(:<1]", shape)):
        raise unsupported("groups inside a lookaround, or back references to any but plain groups")
    if need is not Need.WHETHER and "?" in shape and re.search(choice + "|[*1]", shape):
        raise unsupported("non-greedy quantifiers together with greedy ones or with alternatives")
    # Alternatives in the last group do no harm, because the end of the match already says where that group ends.
    before_last_group = re.sub(r"[(:](?:[a*=|]|:[a*=|]*\))*\)[)^]*$", "", shape)
    if need is Need.GROUPS and "(" in shape and re.search(choice, before_last_group):
        raise unsupported("capturing groups from a regular expression with alternatives or repeated groups")


class _Dialect(NamedTuple):
    """Spells out PostgreSQL's meaning of each token, so that no default of `regex` plays a part."""

    collation: Collation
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
        last_letter = 0x7F if has_only_ascii_letters(self.collation) else 0x1FFFF
        cased = map(chr, range(first, min(last, last_letter) + 1)) if self.ignore_case else ()
        others = {change(character) for character in cased for change in (simple_lower, simple_upper)}
        extra = "".join(other for other in others if not first <= ord(other) <= last)
        return rf"\U{first:08x}" + (rf"-\U{last:08x}" if last > first else "") + extra

    def _class(self, name: str, negated: bool = False) -> str:
        if name not in _CLASSES:
            raise _invalid("invalid character class")
        if self.ignore_case and name in ("upper", "lower"):
            name = "alpha"
        in_c, in_icu = _CLASSES[name]
        members = in_c if self.collation.is_c else in_icu
        if self.collation.is_c_utf8:
            members = _C_UTF8_CLASSES.get(name, in_c)
        return f"[{'^' if negated else ''}{members}]"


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
