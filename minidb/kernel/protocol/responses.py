r"""What the server answers, as the bytes of whole messages. DataRow, which is sent by the million, is in `rows.py`.

>>> command_complete("SELECT 1")
b'C\x00\x00\x00\rSELECT 1\x00'
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from struct import Struct

from minidb.kernel.errors import Notice, SqlError, SqlState
from minidb.kernel.protocol.framing import INT32, UINT16, Format, message
from minidb.kernel.types.base import Category, Field, SqlType
from minidb.kernel.types.encodings import UTF8, Encoding

AUTHENTICATION_OK = message(b"R", INT32.pack(0))
AUTHENTICATION_CLEARTEXT = message(b"R", INT32.pack(3))
PARSE_COMPLETE = message(b"1")
BIND_COMPLETE = message(b"2")
CLOSE_COMPLETE = message(b"3")
NO_DATA = message(b"n")
PORTAL_SUSPENDED = message(b"s")
EMPTY_QUERY = message(b"I")

NO_ENCRYPTION = b"N"
"""The one answer that is a bare byte and not a message."""

_FIELD = Struct(">ihihih")  # table, column number, type, size, modifier, format
_VERSION_3_0 = 3 << 16


class ResultChangedError(SqlError):
    """Drivers prepare the statement again if the error names the routine that raises it in PostgreSQL."""

    def __init__(self) -> None:
        super().__init__(SqlState.FEATURE_NOT_SUPPORTED, "cached plan must not change result type")


def negotiate_protocol_version(unknown_options: Sequence[str]) -> bytes:
    return message(b"v", INT32.pack(_VERSION_3_0) + INT32.pack(len(unknown_options)) + _strings(unknown_options))


def parameter_status(name: str, value: str, encoding: Encoding) -> bytes:
    return message(b"S", _strings([name, value], encoding))


def backend_key_data(key: bytes) -> bytes:
    return message(b"K", key)


@cache
def ready_for_query(status: str) -> bytes:
    return message(b"Z", status.encode())


@lru_cache(256)
def command_complete(tag: str) -> bytes:
    return message(b"C", _strings([tag]))


def parameter_description(types: Sequence[SqlType]) -> bytes:
    return message(b"t", UINT16.pack(len(types)) + b"".join(INT32.pack(sql_type.oid) for sql_type in types))


def row_description(fields: tuple[Field, ...], formats: tuple[Format, ...], encoding: Encoding) -> bytes:
    described = [
        encoding.from_utf8(name.encode())
        + b"\0"
        + _FIELD.pack(0, 0, sql_type.oid, _size(sql_type), sql_type.typmod, format)
        for (name, sql_type, _), format in zip(fields, formats, strict=True)
    ]
    return message(b"T", UINT16.pack(len(fields)) + b"".join(described))


def error_response(error: SqlError, severity: str = "ERROR", encoding: Encoding = UTF8) -> bytes:
    position = str(error.span.start + 1) if error.span else None
    notes = {"D": error.detail, "H": error.hint, "P": position, "W": error.context}
    notes |= dict(zip("stcn", error.violated or (), strict=False))
    notes["R"] = "RevalidateCachedQuery" if isinstance(error, ResultChangedError) else None
    return message(b"E", _report(severity, encoding, C=error.state, M=error.message, **notes))


def notice_response(notice: Notice, encoding: Encoding) -> bytes:
    return message(
        b"N", _report(notice.severity, encoding, C=notice.state, M=notice.message, D=notice.detail, H=notice.hint)
    )


def _report(severity: str, encoding: Encoding, **fields: str | None) -> bytes:
    """Each field is a letter and its text. The severity comes twice, as PostgreSQL may translate the first."""
    present = [letter + text for letter, text in {"S": severity, "V": severity, **fields}.items() if text]
    return _strings([*present, ""], encoding)


def _strings(texts: Iterable[str], encoding: Encoding = UTF8) -> bytes:
    """A message may quote bad input, and a zero byte in that would end its string early."""
    return b"".join(text.replace("\0", "\\0").encode(encoding.codec, "backslashreplace") + b"\0" for text in texts)


def _size(sql_type: SqlType) -> int:
    """The size of the type's binary values, or -1 if that varies."""
    varies = sql_type.category in (Category.STRING, Category.BINARY, Category.UNKNOWN) or sql_type.name == "numeric"
    return -1 if varies else sql_type.dtype.itemsize
