r"""Results as text: an aligned table for people, or CSV for programs.

A table cannot start until its columns have been measured, so its rows have to wait. They wait as one string for each
column of each batch, with `\0` between the values. That is a fraction of the memory of a string for each value, and
one search tells whether any of thousands of values needs special care.
"""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple, TypeAlias

import numpy as np
from rich.cells import cell_len, set_cell_size

from minidb.kernel.types.base import Category, Column, Field
from minidb.kernel.types.batch import Batch

Paint: TypeAlias = Callable[[str, str], str]
"""Gives a text the colours of a style, such as `bold red`."""

HELD_CHARACTERS = 2**26
"""How much of a table waits to be measured. A longer one goes out in sections, and may widen between them."""
ROWS_MEASURED = 1000

NULL = "NULL"
CONTROLS = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""The characters that a terminal would obey rather than show, but for tabs and line feeds."""

_NEEDS_QUOTES = re.compile(rb'[",\r\n]')


def unpainted(text: str, style: str) -> str:
    return text


def visible(text: str, encoding: str) -> str:
    r"""The text with escapes for whatever a terminal would obey, or could not show.

    >>> print(visible("\x1b[2J å ř", "ascii"))
    \x1b[2J \xe5 \u0159
    """
    text = CONTROLS.sub(lambda control: control[0].encode("unicode_escape").decode(), text)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def clip(text: str, width: int) -> str:
    r"""The text on one line, in at most `width` cells of a terminal.

    >>> print(clip("a\nb", 8), clip("a long value", 8))
    a\nb a lon...
    """
    text = visible(text[: 4 * width], "utf-8").replace("\n", "\\n").replace("\t", "\\t")
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 3, 0)) + "..."[:width]


class Cells(NamedTuple):
    """One column of one batch, ready to print."""

    joined: str
    width: int
    is_narrow: bool
    """Each character takes one cell of the terminal, so `len` is as good as measuring."""

    @classmethod
    def of(cls, values: Iterable[bytes], encoding: str) -> "Cells":
        joined = visible(b"\0".join(values).decode(), encoding)
        if "\t" in joined:
            joined = "\0".join(value.expandtabs() for value in joined.split("\0"))
        lines = joined.replace("\n", "\0").split("\0")
        is_narrow = joined.isascii() or all(cell_len(character) == 1 for character in set(joined) - {"\0", "\n"})
        return cls(joined, max(map(len if is_narrow else cell_len, lines)), is_narrow)


def table_lines(fields: Sequence[Field], batches: Iterable[Batch], encoding: str, paint: Paint) -> Iterator[str]:
    header = [Cells.of([field.name.encode()], encoding) for field in fields]
    aligners = [str.rjust if field.type.category is Category.NUMBER else str.ljust for field in fields]
    widths: list[int] = []
    count = 0
    for section, rows in _sections(batches, encoding):
        needed = [max(cells.width for cells in column) for column in zip(header, *section, strict=True)]
        if not widths or any(need > width for need, width in zip(needed, widths, strict=True)):
            widths = list(map(max, needed, widths or needed))
            for line in _lines(header, widths, [str.center] * len(fields), unpainted):
                yield paint(line.rstrip(), "bold") + "\n"
            yield "+".join("-" * (width + 2) for width in widths) + "\n"
        for columns in section:
            yield from _lines(columns, widths, aligners, paint)
        count += rows
    yield _footer(count, paint)


def record_lines(fields: Sequence[Field], batches: Iterable[Batch], encoding: str, paint: Paint) -> Iterator[str]:
    r"""For `\x`: each row as a small table of its own, with a line for each column."""
    names = Cells.of([field.name.encode() for field in fields], encoding)
    count = 0
    for batch in filter(len, batches):
        for row in zip(*map(shown, batch.columns), strict=True):
            values, count = Cells.of(row, encoding), count + 1
            yield paint(f"-[ RECORD {count} ]".ljust(min(names.width + values.width + 5, 80), "-"), "bold") + "\n"
            yield from _lines([names, values], [names.width, values.width], [str.ljust] * 2, paint)
    yield _footer(count, paint)


def fitting_lines(fields: Sequence[Field], batches: Iterable[Batch], encoding: str, paint: Paint) -> Iterator[str]:
    r"""For `\x auto`: a table if its first rows fit the width of the screen, and otherwise records."""
    first: list[Batch] = []
    rest = filter(len, batches)
    while sum(map(len, first)) < ROWS_MEASURED and (batch := next(rest, None)):
        first.append(batch.copy())
    rule = next((line for line in table_lines(fields, first, encoding, unpainted) if line.startswith("-")), "")
    fits = len(rule.rstrip()) <= shutil.get_terminal_size().columns
    return (table_lines if fits else record_lines)(fields, chain(first, rest), encoding, paint)


def csv_pieces(fields: Sequence[Field], batches: Iterable[Batch]) -> Iterator[bytes]:
    """The header goes out with the first rows, so that a query that fails at once prints nothing."""
    header = b",".join(_quoted([field.name.encode() for field in fields])) + b"\n"
    for batch in filter(len, batches):
        columns = [_with_nulls(column, _quoted(_formatted(column)), b"") for column in batch.columns]
        yield header + b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n"
        header = b""
    yield header


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def _footer(count: int, paint: Paint) -> str:
    return paint(f"({counted(count, 'row')})", "dim") + "\n\n"


def _sections(batches: Iterable[Batch], encoding: str) -> Iterator[tuple[list[list[Cells]], int]]:
    """As many batches as may wait at once, and the number of their rows."""
    section: list[list[Cells]] = []
    rows = held = 0
    for batch in filter(len, batches):
        section.append([Cells.of(shown(column), encoding) for column in batch.columns])
        rows += len(batch)
        held += sum(len(cells.joined) for cells in section[-1])
        if held > HELD_CHARACTERS:
            yield section, rows
            section, rows, held = [], 0, 0
    yield section, rows


def _lines(
    columns: list[Cells], widths: list[int], aligners: Sequence[Callable[[str, int], str]], paint: Paint
) -> Iterator[str]:
    """Everything here is lazy, since one long value pads all its neighbours to its own length."""
    values = [cells.joined.split("\0") for cells in columns]
    heights = None
    if any("\n" in cells.joined for cells in columns):
        heights = [max(value.count("\n") for value in row) + 1 for row in zip(*values, strict=True)]
    padded: list[Iterable[str]] = []
    for cells, texts, width, align in zip(columns, values, widths, aligners, strict=True):
        if heights:
            padded.append(_stacked(texts, heights, width, align, paint))
        elif cells.is_narrow and (paint is unpainted or NULL not in cells.joined):
            padded.append(map(align, texts, repeat(width)))
        else:
            padded.append(map(_pad, texts, repeat(width), repeat(align), repeat(paint)))
    separator = "| " if heights else " | "
    return (f" {line.rstrip(' ')}\n" for line in map(separator.join, zip(*padded, strict=True)))


def _pad(text: str, width: int, align: Callable[[str, int], str], paint: Paint) -> str:
    """A character may take two cells of the terminal, or none, and Python pads by counting characters."""
    padded = align(text, width + len(text) - cell_len(text))
    return paint(padded, "dim") if text == NULL else padded


def _stacked(
    texts: list[str], heights: list[int], width: int, align: Callable[[str, int], str], paint: Paint
) -> Iterator[str]:
    """Each value over as many lines as its row takes. A `+` says that the value goes on in the next line."""
    for text, height in zip(texts, heights, strict=True):
        *continued, last = text.split("\n")
        yield from (_pad(line, width, align, unpainted) + "+" for line in continued)
        yield _pad(last, width, align, unpainted if continued else paint) + " "
        yield from repeat(" " * (width + 1), height - len(continued) - 1)


def _formatted(column: Column) -> list[bytes]:
    values: list[bytes] = column.type.format_all(column).tolist()
    return values


def shown(column: Column) -> list[bytes]:
    """A bare NULL is always the real one: a string with those four letters gets quotes."""
    values, null = _formatted(column), NULL.encode()
    if null in values:
        values = [b"'%s'" % value if value == null else value for value in values]
    return _with_nulls(column, values, null)


def _with_nulls(column: Column, values: list[bytes], null: bytes) -> list[bytes]:
    for row in np.flatnonzero(column.null_mask()).tolist():
        values[row] = null
    return values


def _quoted(values: list[bytes]) -> list[bytes]:
    r"""Without quotes, an empty field would read back as NULL, and `\.` as the end of the data."""
    if all(values) and b"\\." not in values and not _NEEDS_QUOTES.search(b"".join(values)):
        return values
    return [
        b'"%s"' % value.replace(b'"', b'""') if value in (b"", b"\\.") or _NEEDS_QUOTES.search(value) else value
        for value in values
    ]
