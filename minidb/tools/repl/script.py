r"""A script: statements, backslash commands and COPY data, in one text. A file is one, and so is a line typed in.

Nothing can be cut up ahead of time, because only running `COPY ... FROM STDIN` shows that the lines after it are
data. So a script is a position that moves through the text, and it never copies what is left.
"""

import re
from collections.abc import Iterator

from attrs import define, field

from minidb.kernel.errors import Span
from minidb.kernel.parser.scripts import skip_blank, statement_end
from minidb.kernel.records import Record
from minidb.kernel.types.encodings import UTF8

_END_OF_DATA = re.compile(r"^\\\.\r?(?:\n|\Z)", re.MULTILINE)


@define(eq=False)
class Script(Record):
    r"""Iterating gives the place of each statement and command.

    >>> script = Script("SELECT ';'; -- one\n\\timing on\nSELECT 2")
    >>> [script.text[start:end] for start, end in script]
    ["SELECT ';';", '\\timing on', 'SELECT 2']
    """

    text: str
    name: str | None = None
    """The file that errors should name. None for what was typed, at the prompt or after -c."""
    holds_data: bool = True
    """Whether COPY's STDIN is this text, rather than the standard input."""
    has_quit: bool = field(default=False, init=False)
    _position: int = field(default=0, init=False)
    _data: Span = field(default=Span(0, 0), init=False)

    def __iter__(self) -> Iterator[Span]:
        while not self.has_quit and (start := self._next_start()) < len(self.text):
            if self.text[start] == "\\":
                self._position = self._line_end(start)
            else:
                self._position = statement_end(self.text, start) or len(self.text)
            yield Span(start, self._position)

    def take_data(self) -> str:
        r"""The lines after the current one, up to `\.`. What is left of the current line still runs."""
        first = self._data.start if self._position < self._data.end else self._line_end(self._position) + 1
        start = max(first, self._data.end)
        marker = _END_OF_DATA.search(self.text, start)
        self._data = Span(first, marker.end() if marker else len(self.text))
        return self.text[start : marker.start() if marker else None]

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def _next_start(self) -> int:
        start = skip_blank(self.text, self._position)
        if self._position < self._data.start <= start:
            return skip_blank(self.text, self._data.end)
        return start

    def _line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end


def typed_text(text: str) -> str:
    """Python smuggles in the bytes that the locale cannot read as lone surrogates. They may yet be good UTF-8."""
    return UTF8.read(text.encode(errors="surrogateescape"))


def is_outside_brackets(text: str) -> bool:
    """Whether the end of one statement's `text` is outside every quote, comment and parenthesis."""
    return statement_end(text + "\n;") is not None


def last_piece(text: str) -> str:
    start, end = [Span(0, 0), *Script(text)][-1]
    return text[start:end]


def is_complete(text: str) -> bool:
    """Whether Enter should run `text`, rather than start another line of it."""
    last = last_piece(_END_OF_DATA.split(text)[-1])  # a quote in pasted COPY data opens nothing
    if not last or last.startswith("\\") or statement_end(last):
        return True
    # No SQL has a line that starts with a backslash, so waiting for a semicolon would not help.
    before, _, line = last.rstrip().rpartition("\n")
    return line.lstrip().startswith("\\") and is_outside_brackets(before)
