"""How far a long load has got."""

from collections.abc import Callable, Iterable, Iterator
from time import monotonic

from minidb.tools.repl.tables import clip

QUIET_SECONDS = 0.5
"""A load that ends sooner shows nothing."""
REDRAW_SECONDS = 0.1
BAR = 20


class Progress:
    def __init__(self, status: Callable[[str], None], label: str, total: int | None) -> None:
        self._status, self._label, self._total = status, label, total
        self._due = monotonic() + QUIET_SECONDS

    def show(self, done: int) -> None:
        if monotonic() >= self._due:
            self._due = monotonic() + REDRAW_SECONDS
            share = min(done / self._total, 1) if self._total else None
            bar = "" if share is None else f" [{'#' * int(share * BAR):{BAR}}] {share:4.0%}"
            self._status(f"{clip(self._label, 36)}{bar} {done / 1e6:,.1f} MB")

    def over(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        done = 0
        for piece in pieces:
            yield piece
            done += len(piece)
            self.show(done)
        self._status("")
