"""Reading the values that a client sends for a statement's parameters.

>>> from minidb.kernel.types.integers import SMALLINT
>>> decode_parameter(SMALLINT, b"258", Format.TEXT, Settings()).value, decode_binary(SMALLINT, b"\\1\\2", UTF8)
(258, 258)
"""

from typing import Any

from minidb.kernel.protocol.requests import Format
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import SqlType, TypedValue
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.kernel.types.wire import BinaryType


def decode_parameter(
    sql_type: SqlType, data: bytes | None, format: Format, settings: Settings, encoding: Encoding = UTF8
) -> TypedValue:
    if data is None:
        return TypedValue(sql_type, None)
    if format is Format.TEXT:
        return TypedValue(sql_type, sql_type.in_session(settings).parse(encoding.read(data)))
    return TypedValue(sql_type, decode_binary(sql_type, data, encoding))


def decode_binary(sql_type: SqlType, data: bytes, encoding: Encoding) -> Any:
    if isinstance(sql_type, BinaryType):
        return sql_type.receive(data, encoding)
    return sql_type.parse(encoding.read(data))
