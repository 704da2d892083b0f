"""Where the bytes of COPY come from and go to. Each front end decides what its users may reach."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, runtime_checkable


class CopyShape(NamedTuple):
    columns: int
    is_binary: bool


@runtime_checkable
class CopyClient(Protocol):
    def copy_in(self, path: str | None, shape: CopyShape) -> Iterable[bytes]:
        """Return the data for COPY FROM, in pieces of any size. No path means STDIN."""

    def copy_out(self, path: str | None, shape: CopyShape, pieces: Iterable[bytes]) -> None:
        """Take all the data of COPY TO. Each piece is one row. No path means STDOUT."""
