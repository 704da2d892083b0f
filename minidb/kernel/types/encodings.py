"""Character sets: the bytes that text may arrive in, be stored in, or leave in.

Everywhere between those three places text is UTF-8, so no operator or function knows of any other.
"""

import codecs
import re
from collections.abc import Callable

import numpy as np
from attrs import frozen

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.guard import paced
from minidb.kernel.types.base import bytes_array
from minidb.kernel.types.column import Array, object_array
from minidb.kernel.types.text import decode_utf8, invalid_bytes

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


@frozen(cache_hash=True)
class Encoding:
    name: str
    """As PostgreSQL spells it."""
    codec: str
    """As Python does."""
    mysql_name: str | None = None
    """As MySQL does, if it has exactly this one."""

    @property
    def is_ascii_compatible(self) -> bool:
        """Whether it spells ASCII as ASCII and uses those bytes for nothing else."""
        return not self.codec.endswith("-be")

    def read(self, data: bytes) -> str:
        return decode_utf8(data) if self.codec == "utf-8" else self.to_utf8(data).decode()

    def to_utf8(self, data: bytes) -> bytes:
        """Data from outside, checked and converted."""
        if self.codec == "utf-8":
            decode_utf8(data)
            return data
        try:
            text = self._decode(data).encode()
        except UnicodeDecodeError as error:
            raise _untranslatable(data[error.start : error.end], self.name, "UTF8") from None
        if b"\0" in text:
            raise invalid_bytes(b"\0")
        return text

    def from_utf8(self, text: bytes) -> bytes:
        try:
            return text if self.codec == "utf-8" else self._encode(text.decode())
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            detail = f'The character is "{character}", U+{ord(character):04X}.'
            raise _untranslatable(character.encode(), "UTF8", self.name, detail) from None

    def all_to_utf8(self, texts: Array) -> Array:
        """`to_utf8` for an array of strings that are known to be valid. The encoding must be ASCII-compatible."""
        return (
            texts if self.codec == "utf-8" else _convert_beyond_ascii(texts, lambda data: self._decode(data).encode())
        )

    def all_from_utf8(self, texts: Array) -> Array:
        """`from_utf8` for an array of strings. Those that may end in a zero byte come as objects.

        >>> LATIN1.all_from_utf8(np.array([b"tea", "café".encode()])).tolist()
        [b'tea', b'caf\\xe9']
        """
        if not self.is_ascii_compatible:
            return object_array([self.from_utf8(text) for text in paced(texts.tolist())])
        return texts if self.codec == "utf-8" else _convert_beyond_ascii(texts, self.from_utf8)

    def _decode(self, data: bytes) -> str:
        return data.decode(self.codec)

    def _encode(self, text: str) -> bytes:
        return text.encode(self.codec)


class _MysqlLatin1(Encoding):
    """Windows-1252, with its five unused bytes standing for the control characters of the same number."""

    _CHARACTERS = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
    _BYTES = codecs.charmap_build(_CHARACTERS)

    def _decode(self, data: bytes) -> str:
        return codecs.charmap_decode(data, "strict", self._CHARACTERS)[0]

    def _encode(self, text: str) -> bytes:
        return codecs.charmap_encode(text, "strict", self._BYTES)[0]


class _Ucs2(Encoding):
    """UTF-16 without the characters that take two units."""

    def _encode(self, text: str) -> bytes:
        if beyond := re.search("[^\0-\uffff]", text):
            raise UnicodeEncodeError(self.name, text, *beyond.span(), "beyond 16 bits")
        return super()._encode(text)


UTF8 = Encoding("UTF8", "utf-8", "utf8mb4")
LATIN1 = Encoding("LATIN1", "iso8859-1")
MYSQL_LATIN1 = _MysqlLatin1("WIN1252", "cp1252", "latin1")
_MYSQL_NAMES = {
    **dict.fromkeys(["utf8mb4", "utf8mb3", "utf8"], UTF8),
    "latin1": MYSQL_LATIN1,
    "ucs2": _Ucs2("UCS2", "utf-16-be", "ucs2"),
    "utf16": Encoding("UTF16", "utf-16-be", "utf16"),
    "utf32": Encoding("UTF32", "utf-32-be", "utf32"),
}


def find_encoding(spelling: str) -> Encoding | None:
    """By PostgreSQL's name, in which case and punctuation do not matter. All of these are ASCII-compatible.

    >>> find_encoding("Windows-1252")
    Encoding(name='WIN1252', codec='cp1252', mysql_name=None)
    """
    key = re.sub("[^A-Za-z0-9]", "", spelling).upper().replace("WINDOWS", "WIN")
    if re.fullmatch(_MULTIBYTE, key):
        raise unsupported(f'the encoding "{spelling}"')
    if (name := _NAMES.get(key)) is None:
        return None
    return UTF8 if name == UTF8.name else Encoding(name, _CODECS[name])


def find_character_set(spelling: str) -> Encoding | None:
    """By MySQL's name. Its latin1 is not PostgreSQL's LATIN1: it has the euro sign and curly quotes too."""
    return _MYSQL_NAMES.get(spelling.lower())


def beyond_ascii(texts: Array) -> Array:
    """The positions of the strings that are not pure ASCII.

    >>> beyond_ascii(np.array([b"tea", "café".encode()]))
    array([1])
    """
    if texts.dtype.hasobject:
        return np.flatnonzero([not text.isascii() for text in paced(texts)])
    if (data := texts.tobytes()).isascii():
        return np.empty(0, np.intp)
    return np.flatnonzero(np.frombuffer(data, np.uint8).reshape(len(texts), -1).max(axis=1) > 127)


def _convert_beyond_ascii(texts: Array, convert: Callable[[bytes], bytes]) -> Array:
    """ASCII stays as it is, so most strings need no more than a glance. The others are converted as one."""
    if not len(rows := beyond_ascii(texts)):
        return texts
    converted = bytes_array(convert(b"\0".join(texts[rows].tolist())).split(b"\0"))
    result = texts.astype(np.result_type(texts, converted))
    result[rows] = converted
    return result


def _untranslatable(character: bytes, source: str, target: str, detail: str | None = None) -> SqlError:
    spelled = " ".join(f"0x{byte:02x}" for byte in character)
    message = f'character with byte sequence {spelled} in encoding "{source}" has no equivalent in encoding "{target}"'
    return SqlError(SqlState.UNTRANSLATABLE_CHARACTER, message, detail=detail)
