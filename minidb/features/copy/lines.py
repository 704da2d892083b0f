r"""Cut COPY's input into lines, one for each row.

A line break does not end a row when it is quoted or escaped. The first break that does end one decides whether lines
end in LF, CRLF or CR, and the rest must agree. The marker `\.` ends the data early.
"""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator

from minidb.features.copy.options import CopyOptions
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.encodings import UTF8

CHUNK_BYTES = 1 << 20
END_MARKER = b"\\."
_LOOKAHEAD = len(END_MARKER + b"\r\n")


def quoted_pattern(options: CopyOptions) -> bytes:
    """A regular expression for what may stand between two CSV quotes."""
    quote, escape = re.escape(options.quote), re.escape(options.escape)
    return b"(?:[^%b%b]++|%b[%b%b]|[^%b])*+" % (quote, escape, escape, quote, escape, quote)


def run_pattern(options: CopyOptions, stops: bytes) -> bytes:
    """A regular expression for everything up to the first of `stops` that is neither quoted nor escaped."""
    if not options.csv:
        return rb"(?:[^\\%b]++|\\[^.])*+" % re.escape(stops)
    quote = re.escape(options.quote)
    return b"(?:[^%b%b]++|%b%b%b)*+" % (quote, re.escape(stops), quote, quoted_pattern(options), quote)


def split_lines(pieces: Iterable[bytes], options: CopyOptions) -> Iterator[list[bytes]]:
    """Lists of lines without their line breaks. The lines before a fault all come out before its error does."""
    source = iter(pieces)
    splitter = _Splitter(options)
    at_start = True
    while not splitter.finished:
        # Reading at least as much as was left over keeps a huge line from being scanned again and again.
        wanted = max(CHUNK_BYTES, len(splitter.rest))
        chunk = bytearray()
        while len(chunk) < wanted and (piece := next(source, None)) is not None:
            chunk += piece
        data = _without_byte_order_mark(chunk) if at_start and options.encoding == UTF8 else chunk
        at_start = False
        lines: list[bytes] = []
        try:
            splitter.split(splitter.rest + data, lines, is_last=len(chunk) < wanted)
        except SqlError:
            yield lines
            raise
        yield lines
    for _ in source:  # a client may go on sending after the end marker
        pass


class _Splitter:
    def __init__(self, options: CopyOptions) -> None:
        self.options = options
        not_marker = rb"(?!\\\.[\r\n])" if options.csv else b""  # in CSV it counts only on a line of its own
        self.line = re.compile(not_marker + run_pattern(options, b"\r\n"))
        self.newline = b""
        self.rest = b""
        self.finished = False

    def split(self, data: bytes, lines: list[bytes], is_last: bool) -> None:
        """Append the complete lines in `data` to `lines`, and keep the rest."""
        start = self._split_carefully(data, lines, is_last, just_one=True) if not self.newline else 0
        data = data[start:]
        if self.newline and not self.finished:
            data = self._split_quickly(data, lines)
            data = data[self._split_carefully(data, lines, is_last) :]
        self.rest = data
        self.finished |= is_last

    def _split_quickly(self, data: bytes, lines: list[bytes]) -> bytes:
        """If every line break in `data` plainly ends a row, cut it in one step. Returns what is left."""
        if b"\\" in data and re.search(rb"\\[.\r\n]", data):
            return data
        *complete, rest = data.split(self.newline)
        if data.count(b"\r") + data.count(b"\n") != len(complete) * len(self.newline):
            return data
        if self.options.csv and self.options.quote in data and not self._quotes_pair_up(complete):
            return data
        lines += complete
        return rest

    def _quotes_pair_up(self, lines: list[bytes]) -> bool:
        quote = self.options.quote
        return self.options.escape == quote and not any(line.count(quote) % 2 for line in lines)

    def _split_carefully(self, data: bytes, lines: list[bytes], is_last: bool, just_one: bool = False) -> int:
        """Cut one line at a time. Returns where the first unfinished line starts."""
        start = 0
        while start < len(data) and not (just_one and start):
            end = line.end() if (line := self.line.match(data, start)) else start
            ahead = data[end : end + _LOOKAHEAD]
            open_quote = line and self.options.csv and ahead.startswith(self.options.quote)
            if not is_last and (open_quote or len(ahead) < _LOOKAHEAD):
                break
            if open_quote:
                raise _bad_format("unterminated CSV quoted field")
            if not ahead.startswith((b"\r", b"\n")):
                self._finish(ahead)
                if end > start or ahead == b"\\":  # a backslash with nothing to escape is dropped
                    lines.append(data[start:end])
                break
            self.newline = self.newline or (b"\r\n" if ahead.startswith(b"\r\n") else ahead[:1])
            if not ahead.startswith(self.newline):
                raise self._stray_break(ahead)
            lines.append(data[start:end])
            start = end + len(self.newline)
        return start

    def _finish(self, ahead: bytes) -> None:
        if ahead.startswith(END_MARKER):
            after = ahead.removeprefix(END_MARKER)
            if not after.startswith((b"\r", b"\n")):
                raise _bad_format("end-of-copy marker corrupt")
            if not after.startswith(self.newline):
                raise _bad_format("end-of-copy marker does not match previous newline style")
        self.finished = True

    def _stray_break(self, ahead: bytes) -> SqlError:
        name, escape = ("newline", "\\n") if ahead.startswith(b"\n") else ("carriage return", "\\r")
        kind, cure = ("unquoted", "quoted CSV field") if self.options.csv else ("literal", f'"{escape}"')
        return _bad_format(f"{kind} {name} found in data", f"Use {cure} to represent {name}.")


def _without_byte_order_mark(start: bytearray) -> bytearray:
    """Spreadsheets put one at the start of the files that they save."""
    if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        message = "the data is encoded as UTF-16, which COPY cannot read"
        raise SqlError(SqlState.CHARACTER_NOT_IN_REPERTOIRE, message, hint="Save the file as UTF-8.")
    return start.removeprefix(BOM_UTF8)


def _bad_format(message: str, hint: str | None = None) -> SqlError:
    return SqlError(SqlState.BAD_COPY_FILE_FORMAT, message, hint=hint)
