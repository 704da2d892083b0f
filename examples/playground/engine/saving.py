"""Saving. The database has real files, but Pyodide keeps them in memory. So the page stores a copy of their bytes.

A checkpoint and a log only ever grow at their end, or are replaced by a file with another header. After a statement it
is therefore enough to send what has been added. A piece at position 0 replaces the file, and an empty one removes it.
"""

from base64 import b64encode
from pathlib import Path

from attrs import frozen

from minidb.features.durability.database import DurableDatabase
from minidb.features.durability.files import LOG_SUFFIX
from minidb.features.durability.records import HEADER_BYTES


@frozen
class Piece:
    file: str
    position: int
    base64: str


class SavedFiles:
    def __init__(self, path: Path) -> None:
        """The files that exist now have come from the page."""
        self._checkpoint, self._log = path, Path(f"{path}{LOG_SUFFIX}")
        self._saved = {file: (_read(file, 0, HEADER_BYTES), _size(file)) for file in (self._checkpoint, self._log)}

    def take_changes(self, database: DurableDatabase) -> list[Piece]:
        pieces = []
        for file, (saved_header, saved_end) in self._saved.items():
            header, end = _read(file, 0, HEADER_BYTES), _size(file)
            if file == self._log and database.files.log:
                end = database.files.log.records.end  # the rest is zeros, which later records will overwrite
            if header != saved_header or end > saved_end:
                start = saved_end if header == saved_header else 0
                pieces.append(Piece(file.name, start, b64encode(_read(file, start, end)).decode()))
                self._saved[file] = header, end
        return pieces


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _read(file: Path, start: int, end: int) -> bytes:
    if not file.exists():
        return b""
    with file.open("rb") as stream:
        stream.seek(start)
        return stream.read(end - start)
