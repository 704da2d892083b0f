"""Everything that the shell prints, and which stream it goes to."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TextIO, TypeAlias, TypeVar

from attrs import define, field

from minidb.kernel.errors import Notice, SqlError, SqlState
from minidb.kernel.platform.console import is_closed_pipe
from minidb.kernel.records import Record
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Batch
from minidb.tools.repl.progress import Progress
from minidb.tools.repl.tables import (
    CONTROLS,
    Paint,
    csv_pieces,
    fitting_lines,
    record_lines,
    table_lines,
    unpainted,
    visible,
)

Styled: TypeAlias = str | tuple[str, str]
"""A piece of a line, perhaps with its style. Styles never lie inside the text, so no value can pass for one."""
Inspected = TypeVar("Inspected")

KEPT_BYTES = 2**25


@define(eq=False)
class Output(Record):
    results: TextIO
    messages: TextIO
    csv: bool = False
    shows_tags: bool = True
    paint: Paint = unpainted
    is_expanded: bool | None = False
    """With None, only a table that is too wide for the screen is expanded."""
    uses_pager: bool = False
    last_result: tuple[Sequence[Field], list[Batch]] | None = field(default=None, init=False)
    r"""For `\export`. There is none if the last result was too large, or did not reach its end."""
    _has_status: bool = field(default=False, init=False)
    reader_left: bool = field(default=False, init=False)
    """The results went into a pipe that has closed, as `head` does. That is nobody's mistake."""

    def rows(self, fields: Sequence[Field], batches: Iterable[Batch]) -> None:
        self.print_rows(fields, self._keeping(fields, batches))

    def _keeping(self, fields: Sequence[Field], batches: Iterable[Batch]) -> Iterator[Batch]:
        self.last_result = None
        kept, size = [], 0
        for batch in batches:
            if size <= KEPT_BYTES:
                kept.append(batch.copy())
                size += sum(column.size for column in kept[-1].columns)
            else:
                kept.clear()
            yield batch
        if size <= KEPT_BYTES:
            self.last_result = fields, kept

    def print_rows(self, fields: Sequence[Field], batches: Iterable[Batch]) -> None:
        if self.csv:
            self.data(csv_pieces(fields, batches))
            return
        layout = {True: record_lines, False: table_lines, None: fitting_lines}[self.is_expanded]
        lines = layout(fields, batches, self.results.encoding, self.paint)
        with self._writing():
            if self.uses_pager and self.results.isatty():
                from minidb.tools.repl.pager import page

                page(lines, self.results)
            else:
                self.results.writelines(lines)

    def picture(self, inspected: Inspected, as_text: Callable[["Output", Inspected], None]) -> None:
        """Draw the result of an inspection. A notebook's output overrides this, to draw it as SVG."""
        as_text(self, inspected)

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
        self.draw((text, style))

    def draw(self, *pieces: Styled) -> None:
        """A line for a person. It stays out of CSV, which is for a program."""
        if self.csv:
            self._tell(*pieces)
            return
        with self._writing():
            print(self._painted(pieces, self.results), file=self.results)

    def progress(self, pieces: Iterable[bytes], label: str, total: int | None) -> Iterator[bytes]:
        """The same pieces. If they take long, a terminal shows how many bytes have gone by."""
        return Progress(self.status, label, total).over(pieces)

    def status(self, text: str) -> None:
        """Show a line on a terminal until anything else is printed."""
        if (text or self._has_status) and self.messages.isatty() and os.environ.get("TERM") != "dumb":
            self._has_status = bool(text)
            with suppress(OSError):
                print("\r\x1b[K" + visible(text, self.messages.encoding), end="", file=self.messages, flush=True)

    def notice(self, notice: Notice) -> None:
        self._tell((f"{notice.severity}: {notice.message}", "yellow"))

    def error(self, error: SqlError, sql: str = "", place: str = "") -> None:
        if self.reader_left:
            return
        # The carets count on the quoted line keeping its length, so here one character replaces another.
        encoding = self.messages.encoding
        quotable = CONTROLS.sub(" ", sql).encode(encoding, "replace").decode(encoding)
        headline, *rest = error.render(quotable).split("\n")
        self._tell((place + headline, "bold red"))
        for line in rest:
            self._tell((line, "bold red" if line.endswith("^") else "none"))

    def _painted(self, pieces: Iterable[Styled], stream: TextIO) -> str:
        styled = ((piece, "none") if isinstance(piece, str) else piece for piece in pieces)
        return "".join(self.paint(visible(text, stream.encoding), style) for text, style in styled)

    def _tell(self, *pieces: Styled) -> None:
        self.status("")
        with suppress(OSError):  # what an extension printed before it failed belongs above the error
            self.results.flush()
        try:
            print(self._painted(pieces, self.messages), file=self.messages, flush=True)
        except OSError:  # there is nowhere left to complain
            _discard(self.messages)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self.status("")
        try:
            try:
                yield
            finally:
                self.results.flush()
        except OSError as error:
            self.reader_left = is_closed_pipe(error)
            _discard(self.results)
            raise SqlError(SqlState.IO_ERROR, f"could not write the output: {error.strerror}") from None


def _discard(stream: TextIO) -> None:
    """Python flushes the standard streams as it exits, and would report the same failure again."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
