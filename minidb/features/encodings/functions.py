"""Functions that turn text into the bytes of some encoding, and back."""

from minidb.features.encodings.character_sets import find_encoding
from minidb.features.scalar_functions.decorators import scalar_function
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.column import Column
from minidb.kernel.types.encodings import Encoding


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
