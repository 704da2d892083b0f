"""Everything that the shell prints, and which stream it goes to."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from attrs import define, field

from minidb.errors import Notice, SqlError, SqlState
from minidb.frontends.repl.tables import CONTROLS, Paint, csv_pieces, table_lines, unpainted, visible
from minidb.types.base import Field
from minidb.types.batch import Batch


@define
class Output:
    results: TextIO
    messages: TextIO
    csv: bool = False
    shows_tags: bool = True
    paint: Paint = unpainted
    reader_left: bool = field(default=False, init=False)
    """The results went into a pipe that has closed, as `head` does. That is nobody's mistake."""

    def rows(self, fields: Sequence[Field], batches: Iterable[Batch]) -> None:
        if self.csv:
            self.data(csv_pieces(fields, batches))
            return
        with self._writing():
            self.results.writelines(table_lines(fields, batches, self.results.encoding, self.paint))

    def data(self, pieces: Iterable[bytes]) -> None:
        """UTF-8 that a file or another program must get exactly, whatever the locale. A terminal must not."""
        with self._writing():
            if self.results.isatty():
                self.results.writelines(visible(piece.decode(), self.results.encoding) for piece in pieces)
            else:
                self.results.buffer.writelines(pieces)

    def tag(self, tag: str) -> None:
        if self.shows_tags:
            self.say(tag)

    def say(self, text: str, style: str = "none") -> None:
        """A line for a person. It stays out of CSV, which is for a program."""
        if self.csv:
            self._tell(text, style)
            return
        with self._writing():
            print(self.paint(visible(text, self.results.encoding), style), file=self.results)

    def notice(self, notice: Notice) -> None:
        self._tell(f"{notice.severity}: {notice.message}", "yellow")

    def error(self, error: SqlError, sql: str = "", place: str = "") -> None:
        if self.reader_left:
            return
        # The carets count on the quoted line keeping its length, so here one character replaces another.
        encoding = self.messages.encoding
        quotable = CONTROLS.sub(" ", sql).encode(encoding, "replace").decode(encoding)
        headline, *rest = error.render(quotable).split("\n")
        self._tell(place + headline, "bold red")
        for line in rest:
            self._tell(line, "bold red" if line.endswith("^") else "none")

    def _tell(self, text: str, style: str) -> None:
        try:
            print(self.paint(visible(text, self.messages.encoding), style), file=self.messages, flush=True)
        except OSError:  # there is nowhere left to complain
            _discard(self.messages)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            try:
                yield
            finally:
                self.results.flush()
        except OSError as error:
            self.reader_left = isinstance(error, BrokenPipeError)
            _discard(self.results)
            raise SqlError(SqlState.IO_ERROR, f"could not write the output: {error.strerror}") from None


def _discard(stream: TextIO) -> None:
    """Python flushes the standard streams as it exits, and would report the same failure again."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
