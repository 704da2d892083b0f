r"""`\page`: a heap page, with every row version in it and whether this session sees it."""

from typing import NamedTuple

import numpy as np

from minidb.features.session_functions.names import named_by
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.storage.page import GONE, HEADER_BYTES, SLOT_MASK, Page
from minidb.kernel.transactions.snapshots import ALWAYS, COMMAND_BITS, NEVER, Snapshot
from minidb.kernel.types.batch import in_session
from minidb.kernel.types.column import Array
from minidb.kernel.types.identifiers import TID
from minidb.tools.repl.pictures.drawing import grid, legend, next_snapshot, row_texts, show
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import counted

MAP_CELLS = 64
SLOTS_SHOWN = 12


class State(NamedTuple):
    name: str
    mark: str
    style: str


STATES = (
    State("free", "·", "dim"),
    State("rolled back", "░", "red"),
    State("too new", "▄", "yellow"),
    State("deleted", "░", "red"),
    State("visible", "█", "green"),
)


def draw(shell: Shell, name: str, number: str = "0", slot: str = "1") -> None:
    names, output = shell.session.names(as_query=False), shell.output
    address = named_by(name, names)
    if address.part or not isinstance(table := names.by_oid(address.oid), Table):
        hint = "Use \\index for an index." if address.part else None
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is not a table', hint=hint)
    with table.heap.latch:  # so that VACUUM stays out
        if not (pages := table.heap.pages):
            return output.say(f"Table {table.name} has no pages. Its first row will open one.")
        page = pages[page_number := _within("page", number, 0, len(pages) - 1)]
        if not page.capacity:
            return output.say(f"Page {page_number} is empty, and VACUUM has given its memory back.")
        slots = page.ids_at(np.arange(max(page.used, 1))) & SLOT_MASK
        first = int(slots.searchsorted(_within("slot", slot, 1, slots[-1] + 1) - 1))
        states = _states(page, next_snapshot(shell.session))
        ids = page.ids_at(np.arange(first, min(first + SLOTS_SHOWN, page.used)))
        rows = []
        for place, tuple_id in enumerate(ids.tolist(), first):
            state, cells = STATES[states[place]], ["", "", "", ""]
            if states[place]:
                values = in_session(table.heap.page_table.rows(np.array([tuple_id], np.int64)), shell.session.settings)
                cells = [*_header(page, place), *row_texts(values)]
            rows.append(([TID.format(tuple_id), *cells[:3], state.name, cells[3]], state.style))

    size = f"{HEADER_BYTES} + {page.layout.dtype.itemsize} bytes"
    show(output, (f"Page {page_number} of {table.name}", "bold"), f", which has {counted(len(pages), 'page')}")
    show(output, f"{np.count_nonzero(states)} of {page.capacity} slots hold a version, of {size} (header + tuple)")
    show(output, "[", *((state.mark, state.style) for state in _map(states)), "]")
    grid(output, ["ctid", "xmin", "xmax", "next", "state", ", ".join(column.name for column in table.columns)], rows)
    if (later := page.used - first - SLOTS_SHOWN) > 0:
        show(output, f"... {later} more: \\page {name} {page_number} {slots[first + SLOTS_SHOWN] + 1}")
    return legend(output, "█ visible here  ▄ too new  ░ deleted  · free. xmin made it, xmax deleted it.")


def _states(page: Page, snapshot: Snapshot) -> Array:
    """For each slot, its place in `STATES`: the first that applies."""
    xmin, xmax = np.full((2, page.capacity), NEVER)
    xmin[: page.used], xmax[: page.used] = page.xmin[: page.used], page.xmax[: page.used]
    tests = [xmin == NEVER, xmax == ALWAYS, ~snapshot.includes(xmin), snapshot.includes(xmax)]
    return np.select(tests, range(len(tests)), len(tests))


def _map(states: Array) -> list[State]:
    """A cell may stand for many slots. It then shows any that is hidden, so that a single one can be found."""
    parts = np.array_split(states, min(len(states), MAP_CELLS))
    return [STATES[part[part > 0].min() if part.any() else 0] for part in parts]


def _header(page: Page, place: int) -> list[str]:
    xmin, xmax, next_version = (int(array[place]) for array in (page.xmin, page.xmax, page.next_version))
    if xmax in (NEVER, ALWAYS):
        return [str(xmin >> COMMAND_BITS), "", ""]
    following = "" if next_version == GONE else TID.format(next_version)
    return [str(xmin >> COMMAND_BITS), str(xmax >> COMMAND_BITS), following]


def _within(what: str, text: str, low: int, high: int) -> int:
    if not (text.isdecimal() and len(text) < 20 and low <= int(text) <= high):
        hint = f"The {what}s run from {low} to {high}."
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'there is no {what} "{text}"', hint=hint)
    return int(text)
