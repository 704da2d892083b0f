"""A type for each column. It is chosen by every cell and not by a sample, and where any cell would be lost, it is text.

Two formats may both fit and disagree, as they do on 01/02/2024 and on 1,234. Then another column may show which of
them the file uses. If none does, the user must.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minidb.features.numeric.type import NUMERIC
from minidb.kernel.errors import SqlError
from minidb.kernel.types.base import Category, SqlType, bytes_array
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.text import TEXT
from minidb.tools.csv_import.formats import FORMATS, MEANINGS, SHORT_YEARS, Format
from minidb.tools.csv_import.options import EMPTY, Options, shown, unclear
from minidb.tools.csv_import.sheet import END, Sheet

MISSING = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "nan", "\\N")
"""Among numbers or dates these can only mean NULL. Among words, NA may be Namibia."""
_SPACES = " \t\N{NO-BREAK SPACE}"


class Reading(NamedTuple):
    """One way to take a column."""

    type: SqlType
    cells: str
    """As SQL spells them. An empty one is NULL, and `EMPTY` is the empty string."""
    notes: tuple[str, ...] = ()
    option: str = ""
    choice: str = ""


def readings(column: str, lines: Sequence[int], options: Options) -> list[Reading]:
    """One, or two that disagree."""
    cells, notes = _tidied(column)
    if not cells.strip(END):
        return [Reading(TEXT, column)]
    if _are_telephone_numbers(cells):
        return [Reading(TEXT, column, ("these may be telephone numbers",))]
    formats = FORMATS + SHORT_YEARS if options.dates else FORMATS
    formats = [item for item in formats if not item.option or getattr(options, item.option) in (None, item.choice)]
    found: list[Reading] = []
    for item in formats:
        is_rival = not found or (item.option == found[0].option and item.choice != found[0].choice)
        if is_rival and len(found) < 2 and item.fitting(cells) == len(cells):
            respelled = item.respell(cells)
            try:
                found.append(Reading(_checked_type(item.type, respelled), respelled, notes, item.option, item.choice))
            except SqlError as error:
                return [Reading(TEXT, column, (error.message,))]
    if len(found) == 2 and found[0].cells == found[1].cells:
        return [found[0]._replace(option="", choice="")]
    return found or [Reading(TEXT, column, _why_text(cells, lines, formats))]


def settle(columns: dict[str, list[Reading]], sheet: Sheet) -> dict[str, Reading]:
    """Choose among the readings of each column."""
    # A column that fits only one of two rival formats shows which of them the file uses.
    witnesses = {(only.option, only.choice): name for name, (only, *rivals) in columns.items() if not rivals}
    settled = {}
    for (name, rivals), written in zip(columns.items(), sheet.columns, strict=True):
        chosen, reason = rivals[0], ""
        if len(rivals) > 1:
            match [rival for rival in rivals if (rival.option, rival.choice) in witnesses]:
                case [chosen]:
                    reason = f', as in "{witnesses[chosen.option, chosen.choice]}"'
                case [] if sheet.delimiter == "," and chosen.choice == "point" and "." in chosen.cells:
                    reason = ", as the delimiter is a comma"  # where the comma is a decimal mark, it is no delimiter
                case _:
                    raise _ambiguous(name, rivals, written, sheet.lines)
        meaning = (MEANINGS[chosen.choice] + reason,) if chosen.choice else ()
        settled[name] = chosen._replace(notes=meaning + chosen.notes)
    return settled


def is_value(cell: str) -> bool:
    """Whether it reads as a number, a date or NULL, and so is unlikely to be a column's name."""
    cell = cell.strip(_SPACES)
    return cell.isdecimal() or cell in MISSING or (bool(cell) and any(item.fitting(cell + END) for item in FORMATS))


def _are_telephone_numbers(cells: str) -> bool:
    """As numbers they would lose their plus sign, or the spaces of 555 123 456."""
    if "+" in cells:
        return cells.replace("+", "").replace(END, "").replace(" ", "").isdecimal()
    return Format(TEXT, r"\d{3} \d{3} \d{3}").fitting(cells) == len(cells)


def _tidied(column: str) -> tuple[str, tuple[str, ...]]:
    """The cells without the spaces around them, and with the words for NULL taken out."""
    column, notes = END + column, []
    if any(space in column and (space + END in column or END + space in column) for space in _SPACES):
        column = END.join(cell.strip(_SPACES) for cell in column.split(END))
    for word in (*MISSING, EMPTY):
        if word[0] in column and (cell := END + word + END) in column:  # one character is far quicker to look for
            column = column.replace(cell, END + END).replace(cell, END + END)  # neighbours share an END
            notes.append(f"{shown(word)} is NULL")
    return column[1:], tuple(notes)


def _checked_type(sql_type: SqlType, cells: str) -> SqlType:
    """A number gets the narrowest type that has room. A date must be in the calendar."""
    if sql_type == NUMERIC and not any(mark in cells for mark in ".eE"):
        ends = np.flatnonzero(np.frombuffer(cells.replace("-", "").encode(), np.uint8) == ord(END))
        digits = np.diff(ends, prepend=-1).max() - 1
        return INTEGER if digits <= 9 else BIGINT if digits <= 18 else NUMERIC
    if sql_type.category is Category.DATETIME:
        sql_type.parse_all(bytes_array([*filter(None, dict.fromkeys(cells.encode().split(END.encode())))]))
    return sql_type


def _why_text(cells: str, lines: Sequence[int], formats: list[Format]) -> tuple[str, ...]:
    """A reason, if the column looks as if it should have had a type."""
    if Format(TEXT, r"\d+").fitting(cells) == len(cells) and (zero := re.search(f"{END}(0[0-9]+)", END + cells)):
        return (f"{shown(zero[1])} keeps its leading zero",)
    if any(item.fitting(cells) == len(cells) for item in SHORT_YEARS):
        return ("if these are dates with two digits for the year, add dates=dmy or dates=mdy",)
    sample = [cell + END for cell in cells.lstrip(END)[:4000].split(END)[:-1] if cell][:100]
    likely = [item for item in formats if 2 * sum(bool(item.fitting(cell)) for cell in sample) >= len(sample)]
    if not (sample and likely):
        return ()
    start = max(item.fitting(cells) for item in likely)
    line, misfit = lines[cells.count(END, 0, start)], cells[start : cells.index(END, start)]
    return (f"line {line} has {shown(misfit)}",)


def _ambiguous(name: str, rivals: list[Reading], written: str, lines: Sequence[int]) -> SqlError:
    first, second = rivals
    rows = zip(lines, written.split(END), first.cells.split(END), second.cells.split(END), strict=False)
    line, cell, one, other = next(row for row in rows if row[2] != row[3])
    return unclear(
        f'column "{name}" is ambiguous: {shown(cell)} on line {line} may be {one} or {other}',
        f"Add {first.option}={first.choice} or {second.option}={second.choice}, or text={name} to keep it as written.",
        f"Every cell fits both readings, {MEANINGS[first.choice]} and {MEANINGS[second.choice]}.",
    )
