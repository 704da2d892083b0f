"""What the pictures draw with."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from minidb.kernel.errors import SqlError, SqlState
from minidb.tools.repl.output import Output, Styled
from minidb.tools.repl.tables import clip

WIDTH = 80
HEIGHTS = " ▁▂▃▄▅▆▇█"
_IN_ASCII = str.maketrans("▁▂▃▄▅▆▇█░·│├└─→", "..::==##x.||`->")


def show(output: Output, *pieces: Styled) -> None:
    """One line, cut at the edge. A terminal that lacks the drawing characters gets plain ones."""
    line, room = [], WIDTH
    for text, style in ((piece, "none") if isinstance(piece, str) else piece for piece in pieces):
        if room > 0:
            text = clip(text if output.results.encoding.lower().startswith("utf") else text.translate(_IN_ASCII), room)
            line.append((text, style))
            room -= cell_len(text)
    output.draw(*line)


def legend(output: Output, text: str) -> None:
    show(output, (text, "dim"))
    show(output)


def grid(output: Output, headings: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> None:
    """Rows in columns. Each comes with its style."""
    lines = [([clip(cell, WIDTH) for cell in cells], style) for cells, style in [(headings, "bold"), *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*(cells for cells, _ in lines), strict=True)]
    for cells, style in lines:
        show(output, ("  ".join(map(set_cell_size, cells, widths)).rstrip(), style))


class Branch(NamedTuple):
    label: Sequence[Styled]
    children: Sequence["Branch"] = ()


def tree(output: Output, branch: Branch, before: str = "", below: str = "") -> None:
    show(output, (before, "dim"), *branch.label)
    for number, child in enumerate(branch.children, 1):
        fork, line = ("└─ ", "   ") if number == len(branch.children) else ("├─ ", "│  ")
        tree(output, child, below + fork, below + line)


def values_text(values: Iterable[str | None]) -> str:
    """A row's values, with commas between them."""
    return ", ".join("NULL" if value is None else clip(value, 24) for value in values)


def whole_number(text: str, what: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'there is no {what} "{text}"')
    return int(text)
