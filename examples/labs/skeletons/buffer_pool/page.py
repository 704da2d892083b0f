"""A slotted page. Its slots grow from the front and its records from the back, so records may have any length.

    | LSN, count | slot 0 | slot 1 | ->    free space    <- | record 1 | record 0 |

A slot says where its record starts, and whether the record is live. A record is known by its page and its slot.
A page of zeros is an empty page.

Deleting a record only marks its slot. The space is never used again, so there is always room to undo a delete.

>>> page = Page(0, bytearray(PAGE_BYTES))
>>> page.put(0, b"Ada"), page.put(1, b"Bob"), page.put(0, None)
(None, None, None)
>>> page.records()
{1: b'Bob'}
"""

from struct import Struct

from .disk import PAGE_BYTES

HEADER = Struct("<QH")
SLOT = Struct("<H?")
LONGEST_RECORD = PAGE_BYTES - HEADER.size - SLOT.size


class Page:
    """A view of some bytes, which are usually those of a frame. It changes them in place."""

    def __init__(self, number: int, data: bytearray) -> None:
        self.number = number
        self.data = data

    @property
    def lsn(self) -> int:
        """The number of the log record for the page's latest change. Only the recovery lab uses it."""
        return int(HEADER.unpack_from(self.data)[0])

    @lsn.setter
    def lsn(self, lsn: int) -> None:
        HEADER.pack_into(self.data, 0, lsn, self.slot_count)

    @property
    def slot_count(self) -> int:
        return int(HEADER.unpack_from(self.data)[1])

    def has_room_for(self, record: bytes) -> bool:
        count = self.slot_count
        return _slot_offset(count + 1) + len(record) <= self._end(count)

    def get(self, slot: int) -> bytes | None:
        """Return the record in a slot, or None if the slot is new or its record was deleted."""
        if slot >= self.slot_count:
            return None
        start, is_live = SLOT.unpack_from(self.data, _slot_offset(slot))
        return bytes(self.data[start : self._end(slot)]) if is_live else None

    def put(self, slot: int, record: bytes | None) -> None:
        """Insert a record into the next new slot, delete one by giving None, or put a deleted one back."""
        count = self.slot_count
        if slot > count or (slot == count and record is None):
            raise ValueError(f"page {self.number} has {count} slots, so a change before that of slot {slot} is missing")
        end = self._end(slot)
        if record is None:
            start, _ = SLOT.unpack_from(self.data, _slot_offset(slot))
        else:
            start = end - len(record)
            if not (self.has_room_for(record) if slot == count else start == self._end(slot + 1)):
                raise ValueError(f"a record of {len(record)} bytes does not fit slot {slot} of page {self.number}")
            self.data[start:end] = record
        SLOT.pack_into(self.data, _slot_offset(slot), start, record is not None)
        HEADER.pack_into(self.data, 0, self.lsn, max(count, slot + 1))

    def records(self) -> dict[int, bytes]:
        """Return the live records, by slot."""
        return {slot: record for slot in range(self.slot_count) if (record := self.get(slot)) is not None}

    def _end(self, slot: int) -> int:
        """A record ends where that of the slot before it starts."""
        return int(SLOT.unpack_from(self.data, _slot_offset(slot - 1))[0]) if slot else PAGE_BYTES


def _slot_offset(slot: int) -> int:
    return HEADER.size + slot * SLOT.size
