"""The character sets that data may arrive or leave in. Inside minidb all text is UTF-8.

Each of them spells ASCII as ASCII and uses those bytes for nothing else, so lines can be cut before they are decoded.
"""

import re
from typing import NamedTuple

from minidb.errors import SqlError, SqlState, unsupported
from minidb.types.text import decode_utf8, invalid_bytes

_ISO_PARTS = {f"LATIN{number}": part for number, part in enumerate((1, 2, 3, 4, 9, 10, 13, 14, 15, 16), 1)}
_CODECS = {
    "UTF8": "utf-8",
    "SQL_ASCII": "utf-8",  # means "do not convert"
    "KOI8R": "koi8-r",
    "KOI8U": "koi8-u",
    **{name: f"iso8859-{part}" for name, part in _ISO_PARTS.items()},
    **{f"ISO_8859_{part}": f"iso8859-{part}" for part in range(5, 9)},
    **{f"WIN{page}": f"cp{page}" for page in (866, 874, *range(1250, 1259))},
}
_NAMES = {
    **{name.replace("_", ""): name for name in _CODECS},
    **{f"ISO8859{part}": name for name, part in _ISO_PARTS.items()},
    "UNICODE": "UTF8",
    "KOI8": "KOI8R",
}
_MULTIBYTE = r"EUC(CN|JP|KR|TW|JIS2004)|SJIS|SHIFTJIS(2004)?|BIG5|GBK|GB18030|UHC|JOHAB|MULEINTERNAL|WIN9(32|36|49|50)"


class Encoding(NamedTuple):
    name: str
    """As PostgreSQL spells it."""
    codec: str
    """As Python does."""

    def to_utf8(self, data: bytes) -> bytes:
        """Data from outside, checked and converted."""
        if self.codec == "utf-8":
            decode_utf8(data)
            return data
        if b"\0" in data:
            raise invalid_bytes(b"\0")
        try:
            return data.decode(self.codec).encode()
        except UnicodeDecodeError as error:
            raise _untranslatable(data[error.start : error.end], self.name, "UTF8") from None

    def from_utf8(self, text: bytes) -> bytes:
        try:
            return text if self.codec == "utf-8" else text.decode().encode(self.codec)
        except UnicodeEncodeError as error:
            raise _untranslatable(error.object[error.start].encode(), "UTF8", self.name) from None


UTF8 = Encoding("UTF8", "utf-8")


def find_encoding(spelling: str) -> Encoding | None:
    """Case and punctuation do not matter.

    >>> find_encoding("Windows-1252")
    Encoding(name='WIN1252', codec='cp1252')
    """
    key = re.sub("[^A-Za-z0-9]", "", spelling).upper().replace("WINDOWS", "WIN")
    if re.fullmatch(_MULTIBYTE, key):
        raise unsupported(f'the encoding "{spelling}"')
    return Encoding(_NAMES[key], _CODECS[_NAMES[key]]) if key in _NAMES else None


def _untranslatable(character: bytes, source: str, target: str) -> SqlError:
    spelled = " ".join(f"0x{byte:02x}" for byte in character)
    message = f'character with byte sequence {spelled} in encoding "{source}" has no equivalent in encoding "{target}"'
    return SqlError(SqlState.UNTRANSLATABLE_CHARACTER, message)
