"""What a session needs from the front end that drives it."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from minidb.kernel.errors import Notice


class CopyShape(NamedTuple):
    columns: int
    is_binary: bool


class Client(Protocol):
    """The engine opens no files and prints nothing, so each front end decides what its users may reach."""

    def notify(self, notice: Notice) -> None: ...

    def copy_in(self, path: str | None, shape: CopyShape) -> Iterable[bytes]:
        """The data for COPY FROM, in pieces of any size. No path means STDIN."""

    def copy_out(self, path: str | None, shape: CopyShape, pieces: Iterable[bytes]) -> None:
        """Take all the data of COPY TO. Each piece is one row. No path means STDOUT."""

    def deallocate(self, name: str | None) -> None:
        """Forget a prepared statement, or all of them."""
