"""A file of pages. It is read and written only in whole pages, and each read and write is counted.

A *header* comes before the pages. It is a line of text that lists the table's columns, and it never changes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from os import SEEK_END
from pathlib import Path
from typing import BinaryIO

from minidb.kernel.errors import SqlError, SqlState

PAGE_BYTES = 512
"""PostgreSQL's pages have 8,192 bytes. These are small, so that a small table has many."""


class Disk:
    def __init__(self, path: Path, header: bytes = b"") -> None:
        self.path = path
        self.header = header
        if not path.exists() or not path.stat().st_size:
            path.write_bytes(header)
        with self._opened():
            self.page_count, bytes_over = divmod(path.stat().st_size - len(header), PAGE_BYTES)
        if bytes_over:
            raise SqlError(SqlState.DATA_CORRUPTED, f'"{path.name}" ends in the middle of a page')
        self.reads = 0
        self.writes = 0

    def read(self, page_number: int) -> bytes:
        """Return the page's bytes. Pages are numbered from 0."""
        with self._opened() as file:
            file.seek(self._offset(page_number))
            self.reads += 1
            return file.read(PAGE_BYTES)

    def write(self, page_number: int, data: bytes | bytearray) -> None:
        if len(data) != PAGE_BYTES:
            raise ValueError(f"a page has {PAGE_BYTES} bytes, not {len(data)}")
        with self._opened() as file:
            file.seek(self._offset(page_number))
            file.write(data)
            self.writes += 1

    def allocate(self) -> int:
        """Add a page of zeros to the end of the file, and return its number. This does not count as a write."""
        with self._opened() as file:
            file.seek(0, SEEK_END)
            file.write(bytes(PAGE_BYTES))
        self.page_count += 1
        return self.page_count - 1

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        """Check the header each time, since another table's file may have taken this one's place."""
        with self.path.open("r+b") as file:
            if file.read(len(self.header)) != self.header:
                message = f'"{self.path.name}" is not the file of a paged table with these columns'
                hint = "The first line of such a file lists its columns. Use those, or name a new file."
                raise SqlError(SqlState.DATA_CORRUPTED, message, hint=hint)
            yield file

    def _offset(self, page_number: int) -> int:
        if not 0 <= page_number < self.page_count:
            raise IndexError(f"there is no page {page_number} in a file of {self.page_count} pages")
        return len(self.header) + page_number * PAGE_BYTES
