"""The outline of a long text: what is left of it without the contents of its strings and its rows of literals.

The proxy streams a long message and never holds all of it, yet a call may be anywhere in it. No call can be inside a
string or a literal, so the outline has every call. It is short enough to keep and to parse.
"""

import re

from minidb.tools.proxy.pieces import LONG

_FURTHER_ROWS = re.compile(
    rb"\)(?:\s*+,\s*+\((?:[\s0-9.,']++|[-+$](?=[0-9])|[eE](?=[-+0-9])|(?i:null|true|false))*+\))++"
)
# In an escape string, a comment, a dollar quote or a quoted name, a single quote may not open or close a string.
_OTHER_QUOTING = re.compile(rb"""\b[eE]'|--|/\*|\$(?![0-9])|\A(?:[^"]*+"[^"']*+")*+[^"]*+\"""")


class Outline:
    """It is fed the text in parts, which may be cut anywhere. A zero byte ends the text.

    >>> outline = Outline()
    >>> outline.feed(b"INSERT INTO t VALUES (1, 'a'), (2, 'f(")
    >>> outline.feed(b")'), (3, NULL), (4, login('b'))")
    >>> outline.text()
    b"INSERT INTO t VALUES (1, ''), (4, login(''))"
    """

    def __init__(self) -> None:
        self._kept = b""
        self._in_string = self._has_ended = False

    def feed(self, data: bytes) -> None:
        if self._has_ended or len(self._kept) >= LONG:
            return
        data, zero, _ = data.partition(b"\0")
        self._has_ended = bool(zero)
        if self._in_string and b"'" not in data:
            return
        parts = data.split(b"'")  # they are outside a string and inside one by turns
        inside = slice(0 if self._in_string else 1, None, 2)
        parts[inside] = [b""] * len(parts[inside])
        self._in_string ^= len(parts) % 2 == 0
        self._kept = _FURTHER_ROWS.sub(b")", self._kept + b"'".join(parts))

    def text(self) -> bytes | None:
        """None if the outline is itself long, or if counting single quotes may not have found the strings."""
        return None if len(self._kept) >= LONG or _OTHER_QUOTING.search(self._kept) else self._kept
