"""Encodings other than UTF-8: for a client, for a table's stored text, and in `convert_to` and `convert_from`.

Text is converted at the edges of the engine, and is UTF-8 everywhere else. ASCII is the same in nearly all encodings,
so only the strings that have other characters are converted (ideas 3 and 4).

This feature subclasses the kernel's `Encoding`, and uses `ENCODING_FINDERS` and the planner's `COLLATED_CALLS`.
"""

import codecs
import re
from collections.abc import Callable

import numpy as np

from minidb.features import bytea  # noqa: F401 - it gives `bytes` its SQL type, which the functions below need
from minidb.features.scalar_functions import scalar_function
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.interrupts import interruptible
from minidb.kernel.types.base import Array, Column, SqlType, bytes_array, object_array
from minidb.kernel.types.encodings import ENCODING_FINDERS, UTF8, Encoding, invalid_bytes

NEEDS = ("bytea", "scalar_functions")
IN_WORKERS = True


# The encodings other than UTF-8, under PostgreSQL's names and under MySQL's.


_ISO_PARTS = {f"LATIN{number}": part for number, part in enumerate((1, 2, 3, 4, 9, 10, 13, 14, 15, 16), 1)}
CLIENT_ONLY = {"SJIS": "cp932", "GBK": "cp936", "UHC": "cp949", "GB18030": "gb18030"}
"""Windows uses these in East Asia. The second byte of a character may look like ASCII, even like a backslash. So text
must be converted before it is searched, and as in PostgreSQL no table is stored in them."""
_CODECS = {
    **CLIENT_ONLY,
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
    **{codec.replace("cp", "WIN"): name for name, codec in CLIENT_ONLY.items()},
    "SHIFTJIS": "SJIS",
    "KOI8": "KOI8R",
}
_UNSUPPORTED = r"EUC(CN|JP|KR|TW|JIS2004)|SHIFTJIS2004|BIG5|WIN950|JOHAB|MULEINTERNAL"


class OtherEncoding(Encoding):
    """An encoding that Python's codec converts to and from UTF-8."""

    def read(self, data: bytes) -> str:
        try:
            text = self._decode(data)
        except UnicodeDecodeError as error:
            if self.name in CLIENT_ONLY:
                raise invalid_bytes(data[error.start : error.start + 2], self.name) from None
            raise _untranslatable(data[error.start : error.end], self.name, "UTF8") from None
        if "\0" in text:
            raise invalid_bytes(b"\0")
        return text

    def to_utf8(self, data: bytes) -> bytes:
        return self.read(data).encode()

    def from_utf8(self, text: bytes) -> bytes:
        try:
            return self._encode(text.decode())
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            detail = f'The character is "{character}", U+{ord(character):04X}.'
            raise _untranslatable(character.encode(), "UTF8", self.name, detail) from None

    def all_to_utf8(self, texts: Array) -> Array:
        """The encoding must be ASCII-compatible."""
        return _convert_beyond_ascii(texts, lambda data: self._decode(data).encode())

    def all_from_utf8(self, texts: Array) -> Array:
        """Strings that may end in a zero byte come back as objects.

        >>> LATIN1.all_from_utf8(np.array([b"tea", "café".encode()])).tolist()
        [b'tea', b'caf\\xe9']
        """
        if self.codec.endswith("-be"):
            return object_array([self.from_utf8(text) for text in interruptible(texts.tolist())])
        return _convert_beyond_ascii(texts, self.from_utf8)

    def _decode(self, data: bytes) -> str:
        return data.decode(self.codec)

    def _encode(self, text: str) -> bytes:
        return text.encode(self.codec)


class _MysqlLatin1(OtherEncoding):
    """Windows-1252, with its five unused bytes standing for the control characters of the same number."""

    _CHARACTERS = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
    _BYTES = codecs.charmap_build(_CHARACTERS)

    def _decode(self, data: bytes) -> str:
        return codecs.charmap_decode(data, "strict", self._CHARACTERS)[0]

    def _encode(self, text: str) -> bytes:
        return codecs.charmap_encode(text, "strict", self._BYTES)[0]


class _Ucs2(OtherEncoding):
    """UTF-16 without the characters that take two units."""

    def _encode(self, text: str) -> bytes:
        if beyond := re.search("[^\0-\uffff]", text):
            raise UnicodeEncodeError(self.name, text, *beyond.span(), "beyond 16 bits")
        return super()._encode(text)


LATIN1 = OtherEncoding("LATIN1", "iso8859-1")
MYSQL_LATIN1 = _MysqlLatin1("WIN1252", "cp1252")
_MYSQL_NAMES = {
    **dict.fromkeys(["utf8mb4", "utf8mb3", "utf8"], UTF8),
    "latin1": MYSQL_LATIN1,
    "ucs2": _Ucs2("UCS2", "utf-16-be"),
    "utf16": OtherEncoding("UTF16", "utf-16-be"),
    "utf32": OtherEncoding("UTF32", "utf-32-be"),
}


def find_encoding(spelling: str) -> Encoding | None:
    """By PostgreSQL's name, in which case and punctuation do not matter. All of these spell ASCII as ASCII.

    >>> find_encoding("Windows-1252")
    OtherEncoding(name='WIN1252', codec='cp1252')
    """
    key = re.sub("[^A-Za-z0-9]", "", spelling).upper().replace("WINDOWS", "WIN")
    if re.fullmatch(_UNSUPPORTED, key):
        raise unsupported(f'the encoding "{spelling}"')
    if (name := _NAMES.get(key)) is None:
        return None
    kind = Encoding if _CODECS[name] == "utf-8" else OtherEncoding
    return UTF8 if name == UTF8.name else kind(name, _CODECS[name])


ENCODING_FINDERS.append(find_encoding)


def find_character_set(spelling: str) -> Encoding | None:
    """By MySQL's name. Its latin1 is not PostgreSQL's LATIN1: it has the euro sign and curly quotes too."""
    return _MYSQL_NAMES.get(spelling.lower())


def mysql_name(encoding: Encoding) -> str | None:
    """Return MySQL's name for the encoding, if MySQL has exactly this one."""
    return next((name for name, known in _MYSQL_NAMES.items() if known == encoding), None)


def is_ascii_compatible(encoding: Encoding) -> bool:
    """Whether the encoding spells ASCII as ASCII, and uses those bytes for nothing else."""
    return not encoding.codec.endswith("-be") and encoding.name not in CLIENT_ONLY


def beyond_ascii(texts: Array) -> Array:
    """The positions of the strings that are not pure ASCII.

    >>> beyond_ascii(np.array([b"tea", "café".encode()]))
    array([1])
    """
    if texts.dtype.hasobject:
        return np.flatnonzero([not text.isascii() for text in interruptible(texts)])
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


# Functions that turn text into the bytes of some encoding, and back.


@scalar_function
def convert_to(text: str, encoding: str) -> bytes:
    return _encoding(encoding, "destination").from_utf8(text.encode())


@scalar_function
def convert_from(data: bytes, encoding: str) -> str:
    return _encoding(encoding, "source").read(data)


def _encoding(name: str, role: str) -> Encoding:
    if not (encoding := find_encoding(name)):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'invalid {role} encoding name "{name}"')
    return encoding


def to_encoding(encoding: Encoding, column: Column, target: SqlType) -> Column:
    """Cast text to a bytea of the bytes that a table would store."""
    return Column(target, encoding.all_from_utf8(column.values).astype(object))
