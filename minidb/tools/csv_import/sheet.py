"""Finding the table in a file: its delimiter, the title above it, and its rows.

A million rows would be millions of small strings. So each column is kept as one string, with `END` after each cell,
and one regular expression can then test a whole column.
"""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise, takewhile
from typing import Any, NamedTuple

from minidb.tools.csv_import.options import DELIMITERS, EMPTY, Options, shown, unclear
from minidb.tools.repl.tables import counted

END = "\0"
SAMPLE_ROWS = 200
SAMPLE_CHARACTERS = 2**20
CHUNK_ROWS = 512  # few enough that they are gone before the garbage collector looks at them

_ONE_VALUE = re.compile(r"-?[\d.]+(?:,\d+)?|[^,]+, [^,]+")
"""A line such as `1,5` or `King, Ada`, whose comma need not be a delimiter."""


class Row(NamedTuple):
    line: int
    """Where it starts."""
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        """The places, from 1, of the cells that are not empty."""
        return [place for place, cell in enumerate(self.cells, 1) if trimmed(cell)]

    @property
    def reach(self) -> int:
        """The place of the last cell that is not empty."""
        return max(self.filled, default=0)

    @property
    def is_prose(self) -> bool:
        """Whether it was cut at the commas of a sentence, such as "Sales, by shop"."""
        return len(self.cells) > 1 and all(cell.startswith(" ") for cell in self.cells[1:])


class Sheet(NamedTuple):
    delimiter: str
    columns: list[str]
    lines: Sequence[int]
    """Where each row starts. The first is the header, if there is one."""


def trimmed(cell: str) -> str:
    return cell.replace(EMPTY, "").strip()


def read_sheet(text: str, options: Options, say: Callable[[str], None]) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    stream = io.StringIO(text, newline="")
    declared = re.match(r'"?sep=(.)"?[\r\n]', text)  # Excel's way to name the delimiter
    skipped = sum(1 for _ in islice(stream, int(options.skip or bool(declared))))
    text = stream.read()
    sample = text[:SAMPLE_CHARACTERS]
    quote = '"' if options.quotes == "yes" else None
    name = options.delimiter or (declared[1] if declared else _choose_delimiter(sample, quote))
    delimiter = END if name == "none" else DELIMITERS.get(name, name)
    is_spaced = _always_has_a_space_after(delimiter, sample)
    say(f"Delimiter: {name}, and the spaces after it" if is_spaced else f"Delimiter: {name}")

    stream = io.StringIO(_with_empty_strings_marked(text, delimiter, is_spaced) if quote else text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, quotechar=quote, skipinitialspace=is_spaced, strict=True)
    has_one_column = delimiter not in _unquoted(sample)
    keeps_blanks = options.blanks == "keep" if options.blanks else has_one_column  # there, a blank line is a NULL
    rows = _rows(reader, skipped, keeps_blanks, has_one_column, say)
    first = list(islice(rows, SAMPLE_ROWS))
    if not first:
        raise unclear("the file has no rows", "It needs a header at least.")
    may_have_titles = not (options.skip or keeps_blanks) and options.header in (None, "yes")
    titles = _count_titles(first) if may_have_titles else 0
    for title in first[:titles]:
        say(f"Skipped line {title.line} as a title: {shown(delimiter.join(title.cells).rstrip(delimiter))}")
    rows = chain(first[titles:], rows)
    if footer := int(options.footer):
        rows = iter(list(rows)[:-footer])
    return Sheet(delimiter, *_transposed(rows, options.ragged == "yes", say))


def _choose_delimiter(sample: str, quote: str | None = '"') -> str:
    """The one that gives the most rows the same number of fields, or at a tie, the most on end.

    >>> _choose_delimiter("name;price\\ntea;1,5\\nrice;2,25"), _choose_delimiter("name\\nAda\\nBo\\nKing, Jr.")
    ('semicolon', 'none')
    """
    scores = {}
    for name, delimiter in DELIMITERS.items():
        rows = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, quotechar=quote, skipinitialspace=True)
        with_blanks = [len(cells) for cells in islice(rows, SAMPLE_ROWS)]
        widths = [width for width in with_blanks if width]
        agreeing = max(Counter(width for width in widths if width > 1).values(), default=0)
        if agreeing and (widths[0] > 1 or 2 * agreeing >= len(widths)):
            longest_run = max(len([*run]) for width, run in groupby(with_blanks) if width > 1)
            scores[name] = agreeing, longest_run
    best = [name for name in scores if scores[name] == max(scores.values())] or ["none"]
    if "tab" in best:  # nobody types one inside a value
        return "tab"
    if len(best) > 1:
        hint = f"Add {' or '.join(f'delimiter={name}' for name in best)}."
        raise unclear(f"the rows split as evenly at each {' as at each '.join(best)}", hint)
    heading, *below = sample.strip().splitlines()[:SAMPLE_ROWS] or [""]
    if best == ["comma"] and "," not in heading and all(map(_ONE_VALUE.fullmatch, below)):
        message = f"{shown(heading)} may be the header of one column, or the title of two"
        raise unclear(message, "Add delimiter=none or delimiter=comma.")
    return best[0]


def _unquoted(sample: str) -> str:
    return re.sub('"[^"]*"', "\n", sample)


def _always_has_a_space_after(delimiter: str, sample: str) -> bool:
    return set(re.findall(f"{re.escape(delimiter)}(?=([^\r\n]))", _unquoted(sample))) == {" "}


def _with_empty_strings_marked(text: str, delimiter: str, is_spaced: bool) -> str:
    """Put `EMPTY` in each quoted field that has nothing in it. Python's reader cannot tell "" from an empty field."""
    if '""' not in text:
        return text
    field_start = rf"(?<![^{re.escape(delimiter)}\r\n])" + (" *" if is_spaced else "")
    quoted_field = field_start + '"((?:[^"]+|"")*+)"'
    return re.sub(quoted_field, lambda field: field[0] if field[1] else f'"{EMPTY}"', text)


def _rows(
    reader: Any, skipped: int, keeps_blanks: bool, has_one_column: bool, say: Callable[[str], None]
) -> Iterator[Row]:
    """The rows that count. `skipped` is how many lines came before the reader's first."""
    line, has_begun, kept, dropped = skipped + 1, False, 0, 0
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                has_begun = True
                yield Row(line, cells)
            elif keeps_blanks and has_begun and (cells or has_one_column):
                kept += 1
                yield Row(line, cells or [""])
            else:
                dropped += 1
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        fault = "is never closed" if "end of data" in str(error) else "is closed in the middle of a field"
        hint = 'Inside quotes, a quote is written twice: "a 5"" disk". If quotes mean nothing here, add quotes=no.'
        raise unclear(f"a quote in the row on line {line} {fault}", hint) from None
    if dropped:
        say(f"Skipped {counted(dropped, 'blank row')}")
    if kept:
        say(f"Kept {counted(kept, 'blank row')}, which blanks=skip would leave out")


def _count_titles(rows: list[Row]) -> int:
    """Titles are the first rows that do not look like the table's, up to a gap, and then any that are mostly empty."""
    reaches = Counter(row.reach for row in rows)
    width = max(reaches, key=lambda reach: (reach > 1 and reaches[reach], reach))
    # If there is a gap after the next row too, the file is only double-spaced.
    has_gap = [below.line > above.line + 1 for above, below in pairwise(rows)]
    after_gaps = [place for place, (own, next_rows) in enumerate(pairwise(has_gap), 1) if own and not next_rows]
    if width == 1:  # with one column, only the gap tells
        return int(1 in after_gaps)

    unlike = len([*takewhile(lambda row: row.reach < width or (row.is_prose and not rows[-1].is_prose), rows)])
    titles = max((place for place in after_gaps if place <= unlike), default=0)
    while titles < unlike and rows[titles].reach < width and 2 * len(rows[titles].filled) <= width:
        titles += 1
    return titles


def _transposed(
    rows: Iterator[Row], may_be_ragged: bool, say: Callable[[str], None]
) -> tuple[list[str], Sequence[int]]:
    """The columns, and the line of each row. Each column grows by one piece for each chunk of rows."""
    pieces: list[list[str]] = []
    lines, is_padded = array("q"), False
    while chunk := list(islice(rows, CHUNK_ROWS)):
        starts, grid = zip(*chunk, strict=True)
        pieces = pieces or [[] for _ in grid[0]]
        if set(map(len, grid)) != {len(pieces)}:
            for line, cells in chunk:
                while len(cells) > len(pieces) and not trimmed(cells[-1]):
                    cells.pop()
                if len(cells) != len(pieces) and not may_be_ragged:
                    raise _ragged(line, cells, (lines or starts)[0], len(pieces))
                pieces += [[END * len(lines)] for _ in cells[len(pieces) :]]  # new columns, empty so far
            is_padded |= any(len(cells) < len(pieces) for cells in grid)
            grid = tuple(cells + [""] * (len(pieces) - len(cells)) for cells in grid)
        for column, part in zip(pieces, zip(*grid, strict=True), strict=True):
            column.append(END.join(part) + END)
        lines.extend(starts)
    if not lines:
        raise unclear("the footer leaves no rows", "Give a smaller one.")
    if is_padded:
        say("Filled the short rows with NULLs")
    return ["".join(column) for column in pieces], lines


def _ragged(line: int, cells: list[str], first_line: int, width: int) -> Exception:
    return unclear(
        f"line {line} has {counted(len(cells), 'field')}, but line {first_line} has {width}",
        "Add ragged=yes to take each row as it is. skip=N leaves out the first lines, and footer=N the last rows.",
        f"Its fields are {', '.join(map(shown, cells[:12]))}.",
    )
