"""A row of any types as one byte string, whose plain order is the row's SQL order.

Unlike the words of `keys`, these bytes depend on nothing but the values: not on their batch, width, scale or packing.
So they can be kept, as an index keeps them, and compared with bytes that are made later.

Each value is a tag byte, a body and an end mark. No value's bytes begin with another's, so the values of a row are
simply joined. None ends in a zero byte, which NumPy would take for padding.
"""

from collections.abc import Sequence
from functools import reduce, singledispatch

import numpy as np

from minidb.kernel.guard import gathered
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.collated import CollatedText
from minidb.kernel.types.column import Array, Column, bytes_array

VALUE_TAG = b"\3"
AFTER_VALUES, _NULL, AFTER_NULL = b"\xfd", b"\xfe", b"\xff"
"""No value has the first or last of these tags, so they serve as the ends of ranges."""
END_MARK = b"\1"


def ordered_bytes(columns: Sequence[Column]) -> Array:
    """A string for each row. NULLs are equal to each other and come last, and text is in the C order.

    >>> from minidb.kernel.types.integers import INTEGER
    >>> from minidb.kernel.types.text import TEXT
    >>> ordered_bytes([TEXT.column(["ab", None, "a", "a"]), INTEGER.column([0, 0, 7, -7])]).argsort()
    array([3, 2, 0, 1])
    """
    return reduce(np.add, map(_column_bytes, columns))


def _column_bytes(column: Column) -> Array:
    strings = value_bytes(column.type, column)
    return strings if column.nulls is None else np.where(column.nulls, _NULL, strings)


@singledispatch
def value_bytes(sql_type: SqlType, column: Column) -> Array:
    """Extension point: a type registers here if the arrays of its `comparable` depend on the rest of the column."""
    (values,) = [sql_type.lasting_keys(column)] if isinstance(sql_type, CollatedText) else sql_type.comparable(column)
    if values.dtype.kind == "S":
        return np.strings.add(np.strings.add(VALUE_TAG, values), b"\0" + END_MARK)
    if values.dtype.kind == "O":  # a bytea's own zero bytes must sort after the end mark
        return bytes_array(gathered(VALUE_TAG + item.replace(b"\0", b"\0\2") + b"\0" + END_MARK for item in values))
    return integer_bytes(values)


def integer_bytes(*words: Array) -> Array:
    """Integers with the weightiest byte first, and the sign bit flipped to put the negative ones first.

    >>> [string.hex(" ") for string in integer_bytes(np.array([-1, 258]))]
    ['03 7f ff ff ff ff ff ff ff 01', '03 80 00 00 00 00 00 01 02 01']
    """
    records = np.empty(len(words[0]), [("tag", "S1"), ("words", ">i8", (len(words),)), ("end", "S1")])
    records["tag"], records["end"] = VALUE_TAG, END_MARK
    for index, word in enumerate(words):
        records["words"][:, index] = word.astype(np.int64) ^ -(2**63)
    return records.view(f"S{records.itemsize}")
