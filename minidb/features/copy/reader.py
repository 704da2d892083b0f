"""COPY FROM: lines of text become batches of typed rows.

Thousands of lines are cut into fields at once, and each type parses a whole column. That is fast, but when it fails it
cannot say where. So lines that fail are halved and tried again until one is left, and good data never pays for that.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, repeat

import numpy as np
from attrs import evolve

from minidb.features.copy.lines import quoted_pattern, run_pattern, split_lines
from minidb.features.copy.options import CopyOptions, Header
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Column, Field, SqlType, bytes_array
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Columns
from minidb.kernel.types.encodings import UTF8, Encoding

QUOTED_BYTES = 100
"""How much of a bad line or value an error repeats."""

_CONTROLS = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}


def read_rows(
    pieces: Iterable[bytes],
    options: CopyOptions,
    table_name: str,
    fields: Sequence[Field],
    settings: Settings,
    transaction_start: float | None = None,
) -> Iterator[Batch]:
    """The rows in the data, which may arrive in pieces of any size."""
    reader = _Reader(options, fields, [field.type.in_session(settings, transaction_start) for field in fields])
    try:
        yield from reader.read(split_lines(_in_utf8(pieces, options.encoding), options))
    except SqlError as error:
        error.context = f"COPY {table_name}, line {reader.line_number}{error.context or ''}"
        raise


def _in_utf8(pieces: Iterable[bytes], encoding: Encoding) -> Iterable[bytes]:
    """Convert before cutting, because in SJIS the second half of a character can look like a backslash.

    A byte that means nothing becomes a lone surrogate, so that `_check` can report it together with its line.
    """
    if encoding.codec == UTF8.codec:
        return pieces
    texts = codecs.iterdecode(pieces, encoding.codec, "surrogateescape")
    return (text.encode(errors="surrogatepass") for text in texts)


def _check(text: bytes, encoding: Encoding) -> None:
    """Raise the error that the original bytes deserve, if any."""
    try:
        UTF8.read(text)
    except SqlError:
        if encoding.codec != UTF8.codec:
            encoding.read(text.decode(errors="surrogatepass").encode(encoding.codec, "surrogateescape"))
        raise


class _Reader:
    def __init__(self, options: CopyOptions, fields: Sequence[Field], parsers: Sequence[SqlType]) -> None:
        self.options = options
        self.fields = fields
        self.parsers = parsers
        self.field_pattern = re.compile(b"(%b)." % run_pattern(options, options.delimiter))
        self.line_number = 1

    def read(self, chunks: Iterable[list[bytes]]) -> Iterator[Batch]:
        header_is_due = self.options.header is not Header.ABSENT
        for lines in chunks:
            if header_is_due and lines:
                self._check_header(lines[0])
                self._count([lines.pop(0)])
                header_is_due = False
            for start in range(0, len(lines), BATCH_ROWS):
                yield from self._batches(lines[start : start + BATCH_ROWS])
        if header_is_due:
            self._check_header(b"")

    def _batches(self, lines: list[bytes]) -> Iterator[Batch]:
        try:
            batch = self._batch(lines)
        except SqlError:
            if len(lines) == 1:
                raise
            yield from self._batches(lines[: len(lines) // 2])
            yield from self._batches(lines[len(lines) // 2 :])
        else:
            self._count(lines)
            yield batch

    def _count(self, lines: list[bytes]) -> None:
        quoted_breaks = b"".join(lines).count(b"\n") if self.options.csv else 0
        self.line_number += len(lines) + quoted_breaks

    def _batch(self, lines: list[bytes]) -> Batch:
        """Errors describe the first line, which is right once it is the only one."""
        width = len(self.fields)
        items, widths = self._split(lines)
        if max(widths) > width and (width or any(lines)):
            raise _bad_line("extra data after last expected column", lines[0])
        columns = []
        for position, field in enumerate(self.fields):
            if position == min(widths):
                raise _bad_line(f'missing data for column "{field.name}"', lines[0])
            try:
                columns.append(self._column(position, items[position::width]))
            except SqlError as error:
                error.context = f", column {field.name}: {_quoted(self._unescape([items[position]])[0])}"
                raise
        return Columns(columns, len(lines))

    def _split(self, lines: list[bytes]) -> tuple[list[bytes], set[int]]:
        """The fields of all the lines end to end, still quoted or escaped, and how many the lines have."""
        options, delimiter = self.options, self.options.delimiter
        text = delimiter.join(lines)
        _check(text, options.encoding)
        if (options.quote if options.csv else b"\\" + delimiter) not in text:
            return text.split(delimiter), {count + 1 for count in set(map(bytes.count, lines, repeat(delimiter)))}
        rows = [self.field_pattern.findall(line + delimiter) for line in lines]
        return list(chain.from_iterable(rows)), set(map(len, rows))

    def _column(self, position: int, items: list[bytes]) -> Column:
        options, sql_type = self.options, self.fields[position].type
        present = None
        if position in options.force_null:
            keeps_bare = position in options.force_not_null
            pairs = zip(items, self._unescape(items), strict=True)
            present = [text != options.null or (keeps_bare and item == text) for item, text in pairs]
        elif position not in options.force_not_null and options.null in items:
            present = [item != options.null for item in items]
        if present and not (items := list(compress(items, present))):
            return sql_type.column([None]).repeat(len(present))
        column = evolve(self.parsers[position].parse_all(bytes_array(self._unescape(items))), type=sql_type)
        if sql_type.modifiers:
            column = sql_type.fit(column, explicit=False)
        return column.spread(np.array(present)) if present else column

    def _unescape(self, items: list[bytes]) -> list[bytes]:
        options = self.options
        text = b"\0".join(items)  # no field holds a zero byte, so they can be cut apart again
        if not options.csv:
            return [_without_backslashes(item) for item in items] if b"\\" in text else items
        if options.quote not in text:
            return items
        quote, escape = re.escape(options.quote), re.escape(options.escape)
        escaped = re.compile(b"%b([%b%b])" % (escape, quote, escape))
        parts = re.split(b"%b(%b)%b" % (quote, quoted_pattern(options), quote), text)
        parts[1::2] = [b"".join(escaped.split(part)) if options.escape in part else part for part in parts[1::2]]
        return b"".join(parts).split(b"\0")

    def _check_header(self, line: bytes) -> None:
        items, _ = self._split([line])
        if self.options.header is not Header.MATCH:
            return
        if len(items) != len(self.fields):
            message = f"wrong number of fields in header line: got {len(items)}, expected {len(self.fields)}"
            raise _bad_line(message, line)
        for number, (item, field) in enumerate(zip(items, self.fields, strict=True), 1):
            is_null = item == self.options.null
            name = (item if is_null else self._unescape([item])[0]).decode()
            if is_null or name != field.name:
                got = f'null value ("{name}")' if is_null else f'"{name}"'
                message = f'column name mismatch in header line field {number}: got {got}, expected "{field.name}"'
                raise _bad_line(message, line)


def _without_backslashes(item: bytes) -> bytes:
    r"""A field of the text format as the text that it stands for.

    >>> _without_backslashes(rb"a\tb\\\101\x42\c")
    b'a\tb\\ABc'
    """
    if b"\\" not in item:
        return item
    text = re.sub(rb"(?s)\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", _escaped_byte, item)
    UTF8.read(text)  # an escape can spell any byte
    return text


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, other = escape.groups()
    return _CONTROLS.get(other, other) or bytes([int(octal, 8) & 0xFF if octal else int(hexadecimal, 16)])


def _quoted(text: bytes) -> str:
    return f'"{text[:QUOTED_BYTES].decode(errors="ignore")}{"..." if len(text) > QUOTED_BYTES else ""}"'


def _bad_line(message: str, line: bytes) -> SqlError:
    return SqlError(SqlState.BAD_COPY_FILE_FORMAT, message, context=f": {_quoted(line)}")
