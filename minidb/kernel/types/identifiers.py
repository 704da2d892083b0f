"""xid and tid, the types of the system columns: a transaction's id, and the place of a row version."""

import re

import numpy as np

from minidb.kernel.types.base import Category
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.wire import BinaryType, FixedWidthType, check_width

SLOT_BITS = 16
"""A tid is a page's number, followed by this many bits for the place in that page."""
assert BATCH_ROWS < 2**SLOT_BITS


class XidType(FixedWidthType):
    category = Category.BINARY

    def parse(self, text: str) -> int:
        if not re.fullmatch(r"(?a)\s*[0-9]{1,10}\s*", text) or int(text) >= 2**32:
            raise self.invalid(text)
        return int(text)

    def format(self, value: int) -> str:
        return str(value)


class TidType(BinaryType):
    """As in PostgreSQL, pages are shown counting from 0 and their rows from 1.

    >>> TID.parse("(2,1)") == 2 << SLOT_BITS, TID.format(0)
    (True, '(0,1)')
    """

    category = Category.BINARY
    is_ascii = True

    def parse(self, text: str) -> int:
        match = re.fullmatch(r"(?a)\s*\(\s*([0-9]{1,10}),\s*([0-9]{1,5})\)\s*", text)
        if not match or int(match[1]) >= 2**32 or int(match[2]) >= 2**SLOT_BITS:
            raise self.invalid(text)
        return (int(match[1]) << SLOT_BITS) + int(match[2]) - 1

    def format(self, value: int) -> str:
        return "({},{})".format(*divmod(value + 1, 2**SLOT_BITS))

    def send(self, value: int, encoding: Encoding) -> bytes:
        return (value + 1).to_bytes(6)

    def receive(self, data: bytes, encoding: Encoding) -> int:
        check_width(data, 6)
        return int.from_bytes(data) - 1


XID = XidType("xid", "xid", 28, np.dtype(np.uint32))
TID = TidType("tid", "tid", 27, np.dtype(np.int64))
