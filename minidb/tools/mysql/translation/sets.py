"""The values of a SET column. Each is stored as text, which lists some of the column's members in their order.

As a number, such a value has one bit for each member:

>>> mysql_set_bits("red,blue", "red,green,blue")
5
"""

import re

from minidb.features.scalar_functions import scalar_function
from minidb.kernel.interrupts import interruptible
from minidb.kernel.types.base import bytes_array
from minidb.kernel.types.collation import C, Collation


@scalar_function
def mysql_position_in_list(item: str, listed: str, *, collation: Collation) -> int:
    """FIND_IN_SET. Positions count from 1, and 0 means that the item is not there."""
    if not listed:
        return 0
    texts = [f"{text},".encode() for text in (item, *listed.split(","))]  # the comma makes trailing spaces count
    wanted, *keys = texts if collation.is_c else collation.sort_keys(bytes_array(texts)).tolist()
    return keys.index(wanted) + 1 if wanted in keys else 0


@scalar_function
def mysql_set_bits(text: str, members: str) -> int:
    """This is negative if the text is not a value of the set."""
    return _bits(text, members, C)


def _bits(text: str, members: str, collation: Collation) -> int:
    items = text.split(",") if text else []
    positions = {mysql_position_in_list(item, members, collation=collation) for item in interruptible(items)}
    return -1 if 0 in positions else sum(1 << position - 1 for position in positions)


@scalar_function
def mysql_stored_set(text: str, members: str, *, collation: Collation) -> str:
    """Spell a list of members or a number as it is stored. Any other text is left for the column's check to refuse.

    >>> mysql_stored_set("c,a,c", "a,b,c", collation=C), mysql_stored_set("3", "a,b,c", collation=C)
    ('a,c', 'a,b')
    """
    names = members.split(",")
    bits = int(text) if re.fullmatch("[0-9]{1,19}", text) else _bits(text.rstrip(" "), members, collation)
    if not 0 <= bits < 1 << len(names):
        return text
    return ",".join(name for position, name in enumerate(names) if bits >> position & 1)
