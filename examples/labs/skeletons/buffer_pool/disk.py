"""A file of pages. It is read and written only in whole pages, and each read and write is counted."""

from pathlib import Path

PAGE_BYTES = 512
"""PostgreSQL's pages have 8,192 bytes. These are small, so that a small table has many."""


class Disk:
    def __init__(self, path: Path) -> None:
        path.open("ab").close()  # this creates it, if it is new
        self.path = path
        self.page_count = path.stat().st_size // PAGE_BYTES
        self.reads = 0
        self.writes = 0

    def read(self, page_number: int) -> bytes:
        """Return the page's bytes. Pages are numbered from 0."""
        with self.path.open("rb") as file:
            file.seek(self._offset(page_number))
            self.reads += 1
            return file.read(PAGE_BYTES)

    def write(self, page_number: int, data: bytes | bytearray) -> None:
        if len(data) != PAGE_BYTES:
            raise ValueError(f"a page has {PAGE_BYTES} bytes, not {len(data)}")
        with self.path.open("r+b") as file:
            file.seek(self._offset(page_number))
            file.write(data)
            self.writes += 1

    def allocate(self) -> int:
        """Add a page of zeros to the end of the file, and return its number. This does not count as a write."""
        with self.path.open("ab") as file:
            file.write(bytes(PAGE_BYTES))
        self.page_count += 1
        return self.page_count - 1

    def _offset(self, page_number: int) -> int:
        if not 0 <= page_number < self.page_count:
            raise IndexError(f"there is no page {page_number} in a file of {self.page_count} pages")
        return page_number * PAGE_BYTES
