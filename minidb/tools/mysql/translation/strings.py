"""The string functions. Positions count characters from 1, and any NULL argument makes the result NULL."""

import math
import re
from functools import lru_cache
from itertools import chain, repeat
from typing import TYPE_CHECKING

from minidb.features.regular_expressions.translation import search
from minidb.features.scalar_functions import scalar_function
from minidb.features.scalar_functions.special_forms import special_form
from minidb.features.strings.functions import check_size
from minidb.kernel.binder.coercion import call
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.planner.collations import required_collation
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT
from minidb.tools.mysql.translation.conversions import (
    Kind,
    as_bytes,
    as_integer,
    as_text,
    collated,
    converting,
    form,
    function,
    kind_of,
    kinds_of,
)

if TYPE_CHECKING:
    import regex

MAX_RESULT_BYTES = 2**24
"""MariaDB's default `max_allowed_packet`. A function whose result would be longer returns NULL."""
_NOT_LIKE_PCRE = re.compile(
    r"""\\(?![AbBdDnprsStwW])[A-Za-z]    # an unusual escape
      | \[:[<>]:\] | \[[.=].[.=]\]       # POSIX's word boundaries and collating elements
      | \{(?![0-9]{1,9}[,}])             # a brace that is not a count
      | \(\?[^:=!<i-]                    # an unusual kind of group
    """,
    re.VERBOSE,
)
_MAX_COPIES = 10_000  # `regex` writes a group out once for each time that it must repeat


# Joining and measuring


@form("concat")
def concat(first: Expression, *rest: Expression) -> Expression:
    values = first, *rest
    return _joined([*map(as_bytes if Kind.BYTES in kinds_of(values) else as_text, values)])


def _joined(parts: list[Expression]) -> Expression:
    """Join by halves, so that many arguments do not make a deep tree."""
    middle = len(parts) // 2
    return call("||", _joined(parts[:middle]), _joined(parts[middle:])) if middle else parts[0]


@form("concat_ws")
def _concat_with_separator(separator: Expression, first: Expression, *rest: Expression) -> Expression:
    """This one skips a NULL, as the engine's does."""
    return call("concat_ws", *map(as_text, (separator, first, *rest)))


@form("length", "octet_length")
def _length(value: Expression) -> Expression:
    return call("octet_length", value if kind_of(value) is Kind.BYTES else as_text(value))


@form("char_length", "character_length")
def _char_length(value: Expression) -> Expression:
    return call("length", value if kind_of(value) is Kind.BYTES else as_text(value))


form("md5")(lambda value: call("md5", as_bytes(value)))
form("reverse")(converting("reverse", TEXT))
form("current_user")(lambda: call("current_user"))


@special_form("mysql_cast_char")
def _cast_char(value: Expression, length: Expression | None = None) -> Expression:
    """The result has the connection's collation. A function of bytes passes on no other."""
    is_string = kind_of(value) in (Kind.TEXT, Kind.BYTES)
    utf8 = Constant(TEXT, "UTF8")
    data = value if kind_of(value) is Kind.BYTES else call("convert_to", as_text(value), utf8)
    text = call("convert_from", data, utf8) if is_string else as_text(value)
    return call("mysql_left", text, length) if length else text


special_form("mysql_cast_binary")(as_bytes)


@function("ascii")
def _ascii(data: bytes) -> int:
    return data[0] if data else 0


@form("hex")
def _hex(value: Expression) -> Expression:
    if kind_of(value) in (Kind.DECIMAL, Kind.DOUBLE):
        raise unsupported("HEX of a number with a fraction")
    if kind_of(value) is Kind.INTEGER:
        return call("mysql_upper", call("to_hex", as_integer(value)))
    return call("mysql_upper", call("encode", as_bytes(value), Constant(TEXT, "hex")))


# Changing


@function("upper", "ucase")
def _upper(text: str) -> str:
    """Each character stays one character, so `ß` does not become `SS`."""
    return text.upper() if text.isascii() else "".join(old if len(new := old.upper()) > 1 else new for old in text)


@function("lower", "lcase")
def _lower(text: str) -> str:
    return text.lower() if text.isascii() else "".join(character.lower()[0] for character in text)


@function("replace")
def _replace(text: str | None, old: str | None, new: str | None) -> str | None:
    """Case counts here, whatever the collation. With nothing to look for, even a NULL replacement is ignored."""
    if text is None or old is None:
        return None
    if not old:
        return text
    if new is None:
        return None
    check_size(len(text) + text.count(old) * len(new))
    return text.replace(old, new)


@function("repeat")
def _repeat(text: str, count: int) -> str | None:
    size = len(text.encode()) * max(count, 0)
    if size > MAX_RESULT_BYTES:
        return None
    check_size(size)
    return text * count if text else ""


@function("space")
def _space(count: int) -> str | None:
    return _repeat(" ", count)


@function("lpad")
def _lpad(text: str, length: int, filler: str = " ") -> str | None:
    padding = _padding(text, length, filler)
    return None if padding is None else padding + text[:length]


@function("rpad")
def _rpad(text: str, length: int, filler: str = " ") -> str | None:
    padding = _padding(text, length, filler)
    return None if padding is None else text[:length] + padding


def _padding(text: str, length: int, filler: str) -> str | None:
    missing = max(length - len(text), 0)
    if not 0 <= length <= MAX_RESULT_BYTES // 4 or (missing and not filler):
        return None
    check_size(missing)
    return (filler * (missing // len(filler) + 1))[:missing] if missing else ""


@function("ltrim")
def _ltrim(text: str, unwanted: str = " ") -> str:
    """`unwanted` is removed as a whole string, and is not a set of characters."""
    start = 0
    while unwanted and text.startswith(unwanted, start):
        start += len(unwanted)
    return text[start:]


@function("rtrim")
def _rtrim(text: str, unwanted: str = " ") -> str:
    return _ltrim(text[::-1], unwanted[::-1])[::-1]


@function("btrim")
def _trim(text: str, unwanted: str = " ") -> str:
    """The grammar gives TRIM this name."""
    return _rtrim(_ltrim(text, unwanted), unwanted)


# Parts


@function("left")
def _left(text: str, count: int) -> str:
    return text[: max(count, 0)]


@function("right")
def _right(text: str, count: int) -> str:
    return text[-count:] if count > 0 else ""


@function("substring", "substr", "mid")
def _substring(text: str, start: int, count: int = BIGINT.high) -> str:
    """A negative start counts from the end."""
    if not start or abs(start) > len(text):
        return ""
    return _left(text[start - 1 if start > 0 else start :], count)


@function("substring_index")
def _substring_index(text: str, delimiter: str, count: int) -> str:
    """What comes before the delimiter's `count`th occurrence, or after it if `count` is negative."""
    if not (delimiter and count):
        return ""
    parts = text.split(delimiter)
    return delimiter.join(parts[:count] if count > 0 else parts[count:])


# Searching, where the collation decides which characters are equal


@form("locate")
def _locate(part: Expression, text: Expression, start: Expression | None = None) -> Expression:
    texts = collated(as_text(text), as_text(part))
    return call("mysql_find_from", *texts, as_integer(start)) if start else call("mysql_find", *texts)


@scalar_function
def mysql_find_from(text: str, part: str, start: int, *, collation: Collation) -> int:
    if not part and not text.isascii():  # MariaDB then counts bytes
        raise unsupported("LOCATE of an empty string from a position")
    position = mysql_find(text[start - 1 :], part, collation=collation) if 1 <= start <= len(text) else 0
    return position and position + start - 1


form("instr", "position")(lambda text, part: _locate(part, text))


@scalar_function
def mysql_find(text: str, part: str, *, collation: Collation) -> int:
    """MariaDB compares runs of as many bytes as `part` has, so in UTF-8 it does not find an `e` in an `é`."""
    if collation.is_deterministic:
        return text.find(part) + 1
    key_of, stand_ins = collation.key_function(), dict[bytes, str]()
    table = {ord(letter): stand_ins.setdefault(key_of(letter), letter) for letter in set(text + part)}
    folded, wanted = text.translate(table), part.translate(table)
    is_utf8 = not collation.name.startswith("latin1")
    start = folded.find(wanted)
    while is_utf8 and start >= 0 and len(text[start : start + len(part)].encode()) != len(part.encode()):
        start = folded.find(wanted, start + 1)
    return start + 1


@special_form("mysql_like")
def _like(text: Expression, pattern: Expression, escape: Expression | None = None) -> Expression:
    if Kind.BYTES in kinds_of([text, pattern]):
        text, pattern, escape = as_bytes(text), as_bytes(pattern), escape and as_bytes(escape)
    else:
        text, pattern = collated(as_text(text), as_text(pattern))
    if escape and not (isinstance(escape, Constant) and escape.value and escape.value not in "%_"):
        raise unsupported("this ESCAPE, which must be one character other than % and _")
    return call("~~", text, call("like_escape", pattern, escape) if escape else pattern)


def _with_pattern(name: str, text: Expression, pattern: Expression, *rest: Expression) -> Expression:
    texts = [as_text(value) for value in (text, pattern, *rest)]
    collation = required_collation(collated(*texts))
    ignores_case = not (collation.is_deterministic or collation.name.endswith(("_bin_mariadb", "_cs_mariadb")))
    return call(name, *texts, Constant(BOOLEAN, ignores_case))


special_form("mysql_regexp")(lambda text, pattern: _with_pattern("mysql_matches", text, pattern))
form("regexp_substr")(lambda text, pattern: _with_pattern("mysql_first_match", text, pattern))
form("regexp_replace")(lambda text, pattern, new: _with_pattern("mysql_replace_matches", text, pattern, new))


@scalar_function
def mysql_matches(text: str, pattern: str, ignores_case: bool) -> bool:
    return bool(search(_compiled(pattern, ignores_case), text))


@scalar_function
def mysql_first_match(text: str, pattern: str, ignores_case: bool) -> str:
    match = search(_compiled(pattern, ignores_case), text)
    return match[0] if match else ""


@scalar_function
def mysql_replace_matches(text: str, pattern: str, replacement: str, ignores_case: bool) -> str:
    r"""In the replacement, `\0` is the match and `\1` to `\9` are its groups."""
    compiled, template = _compiled(pattern, ignores_case), re.split(r"(?s)\\(.?)", replacement)
    pieces, copied, size = [], 0, len(text)
    while match := search(compiled, text, copied):
        if not match[0]:
            raise unsupported("REGEXP_REPLACE with a pattern that matches the empty string")
        groups = dict(zip("0123456789", chain([match[0]], match.groups(""), repeat("")), strict=False))
        filled = "".join(groups.get(part, part) if at % 2 else part for at, part in enumerate(template))
        check_size(size := size + len(filled))
        pieces += [text[copied : match.start()], filled]
        copied = match.end()
    return "".join(pieces) + text[copied:]


@lru_cache(256)
def _compiled(pattern: str, ignores_case: bool) -> "regex.Pattern[str]":
    """MariaDB uses PCRE. The `regex` package reads a pattern in the same way, apart from what is refused here."""
    import regex  # slow to import

    if found := _NOT_LIKE_PCRE.search(pattern.replace("\\\\", "")):
        raise unsupported(f"{found[0]} in a regular expression")
    if math.prod(int(count) or 1 for count in re.findall(r"\{([0-9]{1,9})", pattern)) > _MAX_COPIES:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, "regular expression is too complex")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignores_case else 0)
    except regex.error as error:
        raise SqlError(SqlState.INVALID_REGULAR_EXPRESSION, f"invalid regular expression: {error}") from None
