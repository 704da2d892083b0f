r"""Strings with backslash escapes, such as E'one\ntwo' and E'caf\u00e9'.

In an ordinary SQL string, a backslash is just a character. With an E in front, it starts an escape, as it does in C.
Some drivers write their parameters in this form, and dumps use it for control characters.

The kernel finds where such a string ends, and this feature gives its value, through `STRING_PREFIXES`.
"""

import re

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser.lexer import STRING_PREFIXES, invalid_bytes

_ESCAPE = re.compile(
    rb"""'' | \\(?: (?P<octal>[0-7]{1,3}) | x(?P<hex>[0-9a-fA-F]{1,2}) | (?P<other>[^uU]) )
       | (?P<unicode> (?: \\u[0-9a-fA-F]{4} | \\U[0-9a-fA-F]{8} )++ ) | \\[uU]""",
    re.VERBOSE,
)
_CONTROLS = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t"}


def unescape(pieces: list[str], span: Span) -> str:
    r"""The value of an E'...' string. It is built as bytes, since several escapes may spell one character.

    >>> unescape([r"caf\xc3\xa9\t\u00e9"], Span(0, 0))
    'café\té'
    """
    seen: dict[bytes, bytes] = {}

    def replacement(escape: re.Match[bytes]) -> bytes:
        check_interrupts()
        return seen.get(escape[0]) or seen.setdefault(escape[0], _meaning(escape))

    try:
        data = b"".join(_ESCAPE.sub(replacement, piece.encode()) for piece in pieces)
        text = data.decode()
    except UnicodeDecodeError as error:
        raise invalid_bytes(error.object[error.start : error.end], span) from None
    except SqlError as error:
        raise error.at(span) from None
    if "\0" in text:
        raise invalid_bytes(b"\0", span)
    return text


def _meaning(escape: re.Match[bytes]) -> bytes:
    match escape.lastgroup:
        case "octal":
            return bytes([int(escape["octal"], 8) % 256])
        case "hex":
            return bytes([int(escape["hex"], 16)])
        case "other":
            return _CONTROLS.get(escape["other"], escape["other"])
        case "unicode":
            return _characters([int(digits[1:], 16) for digits in escape[0].split(b"\\")[1:]])
    if escape[0] == b"''":
        return b"'"
    hint = r"Unicode escapes must be \uXXXX or \UXXXXXXXX."
    raise SqlError(SqlState.INVALID_ESCAPE_SEQUENCE, "invalid Unicode escape", hint=hint)


def _characters(codes: list[int]) -> bytes:
    """Code points as UTF-8. The trip through UTF-16 joins surrogate pairs."""
    if not all(0 < code <= 0x10FFFF for code in codes):
        raise SqlError(SqlState.SYNTAX_ERROR, "invalid Unicode escape value")
    try:
        return "".join(map(chr, codes)).encode("utf-16", "surrogatepass").decode("utf-16").encode()
    except UnicodeDecodeError:
        raise SqlError(SqlState.SYNTAX_ERROR, "invalid Unicode surrogate pair") from None


STRING_PREFIXES["e"] = unescape
