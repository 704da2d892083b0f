"""What the pictures draw with."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from minidb.kernel.session.session import Session
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.types.batch import Batch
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


def row_texts(rows: Batch) -> list[str]:
    """Each row's values, with commas between them."""
    cells = [["NULL" if v is None else clip(c.type.format(v), 24) for v in c.to_list()] for c in rows.columns]
    return [", ".join(column[row] for column in cells) for row in range(len(rows))]


def next_snapshot(session: Session) -> Snapshot:
    """Return what the session's next statement would see. Asking fixes nothing, and holds nothing back from VACUUM."""
    now, transaction = session.database.transactions.snapshot(), session.transaction
    return transaction.with_own_writes(transaction.transaction_snapshot or now) if transaction else now
