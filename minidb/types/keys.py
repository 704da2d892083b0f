"""Any column as machine words, which is how sorting, grouping, min and max treat every type alike.

A value becomes one or more unsigned 64-bit words. Two values compare as their words do, first word first, the way
two strings compare letter by letter. For text the words are simply the stored bytes, read eight at a time.
"""

import numpy as np

from minidb.types.column import Array, Column

_SIGN_BIT = np.uint64(1 << 63)


def key_words(column: Column) -> list[Array]:
    """The words of a column, with NULLs equal to each other and after every value.

    Words from two calls cannot be compared with each other.
    """
    (values,) = column.type.comparable(column)
    match values.dtype.kind:
        case "S":
            words = bytes_as_words(values)
        case "O":
            words = [_ranks(values)]
        case _:
            words = [values.astype(np.int64).view(np.uint64) ^ _SIGN_BIT]  # negative numbers now come first
    if column.nulls is None or not column.nulls.any():
        return words
    return [column.nulls.astype(np.uint64), *(word * ~column.nulls for word in words)]


def bytes_as_words(strings: Array) -> list[Array]:
    """Read in big-endian order, the first byte weighs most, and the zero padding puts a prefix first.

    >>> [hex(word[0]) for word in bytes_as_words(np.array([b"ABCDEFGHIJ"]))]
    ['0x4142434445464748', '0x494a000000000000']
    """
    count = -(-strings.itemsize // 8)
    padded = strings.astype(f"S{count * 8}", copy=False)
    return list(padded[:, np.newaxis].view(">u8").T)


def _ranks(objects: Array) -> Array:
    """Objects have no words of their own, so each gets its place among the distinct ones.

    >>> _ranks(np.array([b"pear", b"fig", b"pear"], object))
    array([1, 0, 1], dtype=uint64)
    """
    items = objects.tolist()
    places = {item: place for place, item in enumerate(sorted(set(items)))}
    return np.array([places[item] for item in items], np.uint64)
