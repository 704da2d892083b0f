"""COPY TO: batches of rows become lines of text.

Few values hold a character that needs quoting or escaping, so one search of a whole column usually clears them all.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from minidb.features.copy.lines import END_MARKER
from minidb.features.copy.options import CopyOptions, Header
from minidb.kernel.types.batch import Batch

_LETTERS = {b"\b": b"b", b"\f": b"f", b"\n": b"n", b"\r": b"r", b"\t": b"t", b"\v": b"v"}


def write_rows(batches: Iterable[Batch], options: CopyOptions, names: Sequence[str]) -> Iterator[bytes]:
    """A line for each row, after one for the header if it is wanted."""

    def protect(texts: list[bytes], force_quote: bool = False) -> list[bytes]:
        return _quote(texts, options, force_quote, alone=len(names) == 1) if options.csv else _escape(texts, options)

    def line(fields: Iterable[bytes]) -> bytes:
        return options.encoding.from_utf8(options.delimiter.join(fields) + b"\n")

    if options.header is not Header.ABSENT:
        yield line(protect([name.encode() for name in names]))
    for batch in batches:
        columns = []
        for position, column in enumerate(batch.columns):
            texts = protect(column.type.format_all(column).tolist(), position in options.force_quote)
            if column.nulls is not None:
                texts = [options.null if text is None else text for text in column.with_none(texts)]
            columns.append(texts)
        yield from map(line, zip(*columns, strict=True) if columns else [()] * len(batch))


def _escape(texts: list[bytes], options: CopyOptions) -> list[bytes]:
    special = _any_of(b"\\", options.delimiter, *_LETTERS)
    if not special.search(b"".join(texts)):
        return texts
    return [special.sub(lambda found: b"\\" + _LETTERS.get(found[0], found[0]), text) for text in texts]


def _quote(texts: list[bytes], options: CopyOptions, force: bool, alone: bool) -> list[bytes]:
    """A value that is `alone` on its line must not look like the end marker, and none may look like NULL."""
    quote, escape = options.quote, options.escape
    special = _any_of(options.delimiter, quote, b"\r", b"\n")
    reserved = {options.null, END_MARKER} if alone else {options.null}
    if not force and reserved.isdisjoint(texts) and not special.search(b"".join(texts)):
        return texts

    def quoted(text: bytes) -> bytes:
        inside = text if escape == quote else text.replace(escape, escape + escape)
        return quote + inside.replace(quote, escape + quote) + quote

    return [quoted(text) if force or text in reserved or special.search(text) else text for text in texts]


def _any_of(*characters: bytes) -> re.Pattern[bytes]:
    return re.compile(b"[%b]" % re.escape(b"".join(characters)))
