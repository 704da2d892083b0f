"""What an external sort works with: records, and temporary files of pages. They count all that the sort does.

    record   one row. Records compare with `<`, in the order that the query asks for, and no two are equal.
    page     a list of records, whose sizes add up to at most PAGE_BYTES
    run      a file of pages, whose records are in order

A record counts as memory for as long as anything refers to it. Writing a page copies its records to the file, and
reading a page makes new ones.
"""

import marshal
from collections.abc import Sequence
from pathlib import Path

from minidb.kernel.interrupts import check_interrupts

PAGE_BYTES = 4096


class Disk:
    """The files of one sort, which are kept in `folder`, and its counts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runs_made = 0
        self.pages_read = 0
        self.pages_written = 0
        self.pages_stored = 0
        self.comparisons = 0
        self.bytes_held = 0
        self.most_bytes_held = 0

    def new_run(self) -> "Run":
        self.runs_made += 1
        return Run(self, self.folder / f"{self.runs_made}.run")


class Record:
    """A sort needs only `<` and `size`. The other fields are for the operator."""

    __slots__ = ("_disk", "key", "row", "size", "times_written")

    def __init__(self, disk: Disk, key: bytes, row: bytes, times_written: int = 0) -> None:
        self._disk = disk
        self.key = key
        self.row = row
        self.times_written = times_written
        self.size = min(len(key) + len(row), PAGE_BYTES)
        """Its bytes. A longer row counts as one full page."""
        disk.bytes_held += self.size
        disk.most_bytes_held = max(disk.most_bytes_held, disk.bytes_held)

    def __del__(self) -> None:
        self._disk.bytes_held -= self.size

    def __lt__(self, other: "Record") -> bool:
        self._disk.comparisons += 1
        return self.key < other.key

    def __le__(self, other: "Record") -> bool:
        return not other < self

    def __repr__(self) -> str:
        return f"<record {self.key[:16].hex()}, {self.size} bytes>"


class Run:
    """A temporary file. Pages are added at its end, and are read by their numbers, which start at 0."""

    def __init__(self, disk: Disk, path: Path) -> None:
        self._disk = disk
        self._path = path
        self._offsets = [0]

    @property
    def page_count(self) -> int:
        return len(self._offsets) - 1

    def write_page(self, records: Sequence[Record]) -> None:
        check_interrupts()
        size = sum(record.size for record in records)
        if not 0 < size <= PAGE_BYTES:
            raise ValueError(f"a page holds from 1 to {PAGE_BYTES} bytes of records, and these have {size}")
        with self._path.open("ab") as file:
            file.write(marshal.dumps([(record.key, record.row, record.times_written + 1) for record in records]))
            self._offsets.append(file.tell())
        self._disk.pages_written += 1
        self._disk.pages_stored += 1

    def read_page(self, number: int) -> list[Record]:
        check_interrupts()
        if not 0 <= number < self.page_count:
            raise IndexError(f"there is no page {number} in a run of {self.page_count} pages")
        start, end = self._offsets[number : number + 2]
        with self._path.open("rb") as file:
            file.seek(start)
            data = file.read(end - start)
        self._disk.pages_read += 1
        return [Record(self._disk, *fields) for fields in marshal.loads(data)]

    def delete(self) -> None:
        """Give its space on the disk back. It then has no pages."""
        self._path.unlink(missing_ok=True)
        self._disk.pages_stored -= self.page_count
        self._offsets = [0]
