"""Encodings: the bytes in which text arrives, is stored, or leaves.

Everywhere between those three places, text is UTF-8. So no operator or function knows about any other encoding. The
kernel has only UTF-8, for which each conversion below changes nothing. A feature adds the others as subclasses.

>>> UTF8.read(b"caf\\xc3\\xa9")
'café'
"""

from collections.abc import Callable
from functools import lru_cache

from attrs import frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.records import Record
from minidb.kernel.types.steps import Array


@frozen(cache_hash=True)
class Encoding(Record):
    name: str
    """The name that PostgreSQL gives it."""
    codec: str
    """The name that Python gives it."""

    def read(self, data: bytes) -> str:
        """Check and decode bytes that came from outside."""
        if 0 in data:
            raise invalid_bytes(b"\0")
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise invalid_bytes(data[error.start : error.end]) from None

    def to_utf8(self, data: bytes) -> bytes:
        """Check and convert bytes that came from outside."""
        self.read(data)
        return data

    def from_utf8(self, text: bytes) -> bytes:
        return text

    def all_from_utf8(self, texts: Array) -> Array:
        return texts

    def all_to_utf8(self, texts: Array) -> Array:
        """Convert an array of strings that are known to be valid."""
        return texts


UTF8 = Encoding("UTF8", "utf-8")

ENCODING_FINDERS: list[Callable[[str], Encoding | None]] = []
"""Extension point: functions that find an encoding by its name. Without one, a client must use UTF-8."""


@lru_cache(64)
def encoding_named(name: str) -> Encoding:
    """Return the encoding for a value of the setting `client_encoding`."""
    for find in ENCODING_FINDERS:
        encoding = find(name)
        if encoding is not None:
            return encoding
    if name != UTF8.name:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'invalid value for parameter "client_encoding": "{name}"')
    return UTF8


def invalid_bytes(data: bytes, encoding: str = "UTF8") -> SqlError:
    spelled = " ".join(f"0x{byte:02x}" for byte in data)
    message = f'invalid byte sequence for encoding "{encoding}": {spelled}'
    return SqlError(SqlState.CHARACTER_NOT_IN_REPERTOIRE, message)
