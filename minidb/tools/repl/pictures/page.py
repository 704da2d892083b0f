r"""`\page`: a heap page, with every row version in it and which sessions see it."""

from functools import partial

from minidb.kernel.storage.page import HEADER_BYTES
from minidb.tools.inspection.heap import Heap, Page, Version, inspect_heap
from minidb.tools.repl.output import Output
from minidb.tools.repl.pictures.drawing import grid, legend, show, values_text, whole_number
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import counted

SLOTS_SHOWN = 12
PAGES_SHOWN = 4
"""If no page is named, small pages are drawn until either limit is reached."""
MARKS = {"free": "·", "rolled back": "░", "too new": "▄", "deleted": "░", "visible": "█"}
STYLES = {"free": "dim", "rolled back": "red", "too new": "yellow", "deleted": "red", "visible": "green"}


def draw(shell: Shell, name: str, number: str | None = None, slot: str = "1") -> None:
    """The current session's view comes first. Beside it are the views of the others that are in a transaction."""
    session, connections = shell.session, shell.connections
    others = {name: each for name, each in connections.sessions.items() if each.transaction}
    viewers = {connections.current: session} | others
    first_page, first_slot = whole_number(number or "0", "page"), whole_number(slot, "slot")
    most_pages = 1 if number else PAGES_SHOWN
    heap = inspect_heap(session, name, viewers, first_page, first_slot, SLOTS_SHOWN, most_pages)
    shell.output.picture(heap, partial(as_text, name=name))


def as_text(output: Output, heap: Heap, name: str) -> None:
    if not heap.pages:
        return output.say(f"Table {heap.table} has no pages. Its first row will open one.")
    for page in heap.pages:
        _page(output, page, heap, name)
    return legend(output, "█ visible here  ▄ too new  ░ deleted  · free. xmin made it, xmax deleted it.")


def _page(output: Output, page: Page, heap: Heap, name: str) -> None:
    if not page.capacity:
        return output.say(f"Page {page.number} is empty, and VACUUM has given its memory back.")
    size = f"{HEADER_BYTES} + {page.tuple_bytes} bytes"
    show(output, (f"Page {page.number} of {heap.table}", "bold"), f", which has {counted(heap.page_count, 'page')}")
    show(output, f"{page.version_count} of {page.capacity} slots hold a version, of {size} (header + tuple)")
    show(output, "[", *((MARKS[state], STYLES[state]) for state in page.map), "]")
    rows = [(cells(version), STYLES[next(iter(version.states.values()))]) for version in page.versions]
    grid(output, headings(heap), rows)
    if page.later:
        show(output, f"... {page.later} more: \\page {name} {page.number} {page.next_slot}")
    return None


def headings(heap: Heap) -> list[str]:
    viewers = {name: None for page in heap.pages for version in page.versions for name in version.states}
    states = [f"to {name}" for name in viewers] if len(viewers) > 1 else ["state"]
    return ["ctid", "xmin", "xmax", "next", *states, ", ".join(heap.columns)]


def cells(version: Version) -> list[str]:
    header = [str(each or "") for each in (version.xmin, version.xmax, version.next)]
    return [version.ctid, *header, *version.states.values(), values_text(version.values)]
