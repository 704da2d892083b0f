"""The type bytea: a string of any bytes. The functions on it are in the feature `strings`.

This is the smallest example of a new type. It is one subclass of `BinaryType`, and one call of `add_type`.
Its columns always hold Python objects, because packing them would lose trailing zero bytes.
"""

import re
from collections.abc import Sequence
from typing import AnyStr

import numpy as np

from minidb.features.scalar_functions import PYTHON_TYPES
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions import add_type
from minidb.kernel.expressions.functions.comparisons import register_value_comparisons
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.base import Category, Column, object_array
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.text import TEXT
from minidb.kernel.types.wire import BinaryType, Cells

NEEDS = ("scalar_functions",)
IN_WORKERS = True


class Verbatim(str):
    """A literal of a dialect that writes bytes just as it writes text. As bytea it has no escapes left to read."""

    data: bytes


class ByteaType(BinaryType):
    category = Category.BINARY
    zero = b""
    is_ascii = True

    def parse(self, text: str) -> bytes:
        if isinstance(text, Verbatim):
            return text.data
        return from_hex(text[2:]) if text.startswith("\\x") else from_escapes(text)

    def format(self, value: bytes) -> str:
        return "\\x" + value.hex()

    def encode(self, values: Sequence[bytes]) -> Column:
        return Column(self, object_array(values))

    def send(self, value: bytes, encoding: Encoding) -> bytes:
        return value

    def send_all(self, column: Column, encoding: Encoding) -> Cells:
        return Cells.of_items(self.decode(column))

    def receive(self, data: bytes, encoding: Encoding) -> bytes:
        return data


BYTEA = ByteaType("bytea", "bytea", 17, np.dtype(object))
add_type(BYTEA, has_extremes=False)
register_value_comparisons(BYTEA)
PYTHON_TYPES[bytes] = BYTEA
PYTHON_TYPES[AnyStr] = (TEXT, BYTEA)


def from_hex(text: str) -> bytes:
    """Two digits for each byte, with white space allowed between the pairs.

    >>> from_hex("68 69")
    b'hi'
    """
    try:
        if "\v" not in text and "\f" not in text:  # white space to Python, but not to PostgreSQL
            return bytes.fromhex(text)
    except ValueError:
        pass
    rest = re.sub(r"\A(?:[0-9a-fA-F]{2}|[ \t\r\n])*+[0-9a-fA-F]?", "", text)
    message = f'invalid hexadecimal digit: "{rest[0]}"' if rest else "invalid hexadecimal data: odd number of digits"
    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message)


def from_escapes(text: str) -> bytes:
    r"""The older spelling: characters stand for their UTF-8, `\\` for a backslash, and `\ooo` for any byte.

    >>> from_escapes(r"a\000\\")
    b'a\x00\\'
    """

    def unescape(escape: re.Match[bytes]) -> bytes:
        check_interrupts()
        if not escape[1]:
            raise SqlError(SqlState.INVALID_TEXT_REPRESENTATION, "invalid input syntax for type bytea")
        return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 8)])

    return re.sub(rb"\\(\\|[0-3][0-7][0-7]|)", unescape, text.encode())
