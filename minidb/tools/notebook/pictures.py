"""The result of each inspection as a figure."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from textwrap import wrap

from minidb.tools.inspection.heap import Heap, Page, Version
from minidb.tools.inspection.index import Entry, Node, Tree
from minidb.tools.inspection.locks import Locks
from minidb.tools.inspection.log import Log
from minidb.tools.inspection.plan import Plan, PlanNode
from minidb.tools.notebook.svg import (
    FAINT,
    GAP,
    INK,
    PAGE_WIDTH,
    WHITE,
    Cell,
    Figure,
    beside,
    boxed,
    column,
    flow,
    row,
    stack,
    table,
    text,
    tree,
)
from minidb.tools.repl.pictures import locks, page, plan, wal
from minidb.tools.repl.tables import counted

GREEN, YELLOW, RED, BLUE = "#d1f2d9", "#fff0b3", "#ffdcd7", "#dbeafe"
STATE_COLOURS = {"visible": GREEN, "too new": YELLOW, "deleted": RED, "rolled back": RED}
WIDEST_OPERATOR, WIDEST_KEY = 44, 20


@singledispatch
def figure_of(inspected: object) -> Figure | None:
    """Return None if there is nothing to draw. The terminal's words then say why."""
    return None


def _titled(title: str, *figures: Figure, legend: str = "") -> Figure:
    return stack([text(title, weight="bold"), *figures, *([text(legend, FAINT)] if legend else [])], GAP / 2)


@figure_of.register
def _plan(found: Plan) -> Figure:
    steps = flow(_titled(f"After {step.rule}", _plan_node(step.root, WHITE)) for step in found.steps)
    legend = "Rows flow upward. * marks what a rule made, changed or moved."
    title = f"After choosing operators, for the {found.executor} executor"
    return stack([steps, _titled(title, _plan_node(found.root, BLUE), legend=legend)], GAP)


def _plan_node(node: PlanNode, fill: str) -> Figure:
    lines = _wrapped("* " * node.is_changed + node.title, INK)
    for detail in *node.details, plan.row_counts(node):
        lines += _wrapped(detail, FAINT)
    box = boxed(stack(lines), GREEN if node.is_changed else fill)
    return tree(box, [_plan_node(child, fill) for child in node.children])


def _wrapped(line: str, colour: str) -> list[Figure]:
    parts = wrap(line, WIDEST_OPERATOR, subsequent_indent="  ", max_lines=4, placeholder=" ...")
    return [text(part, colour) for part in parts]


@figure_of.register
def _heap(heap: Heap) -> Figure | None:
    pages = [_page(each, heap) for each in heap.pages if each.versions]
    legend = text(f"{heap.table} has {counted(heap.page_count, 'page')}. xmin made a version, xmax deleted it.", FAINT)
    return stack([flow(pages), legend], GAP) if pages else None


def _page(found: Page, heap: Heap) -> Figure:
    title = f"Page {found.number}: {found.version_count} of {found.capacity} slots hold a version"
    rest = f"... {found.later} more, from slot {found.next_slot} on" if found.later else ""
    return _titled(title, table(page.headings(heap), map(_version, found.versions)), legend=rest)


def _version(version: Version) -> list[tuple[str, str]]:
    *header, values = page.cells(version)
    return [*((cell, STATE_COLOURS.get(cell, WHITE)) for cell in header), (values, WHITE)]


@figure_of.register
def _index(index: Tree) -> Figure | None:
    roots = [root for root in (index.root, index.null_root) if root]
    if not roots:
        return None
    figure = beside([_index_node(root, row) for root in roots], 2 * GAP)
    if figure.width > PAGE_WIDTH:  # a notebook would shrink it, so put the keys of each leaf one below another
        figure = beside([_index_node(root, column) for root in roots], 2 * GAP)
    title = f"Index {index.index} on {index.table} ({', '.join(index.columns)})"
    return _titled(title, figure, legend="Yellow: split or new. [key]: not visible here. > ends the search.")


def _index_node(node: Node, lay_out_leaf: Callable[[Sequence[Cell]], Figure]) -> Figure:
    """An inner node shows the first key of each child but the first, as textbooks do."""
    fill = YELLOW if node.change in ("split", "new") else BLUE if node.height else WHITE
    cells: list[Cell] = []
    subtrees: list[Figure] = []
    for entry in node.entries:
        cells += [*((gap, fill) for gap in _gap(entry.skipped)), _entry(entry, fill)]
    for child in node.children:
        if child.skipped:
            cells.append(_key("...", fill))
        if subtrees or node.child_count == 1:
            cells.append(_key(child.first, fill))
        subtrees += [*_gap(child.skipped), _index_node(child, lay_out_leaf)]
    if not cells:  # the node is closed
        keys = text(f"{node.first} .. {node.last}", longest=2 * WIDEST_KEY)
        return boxed(stack([keys, text(counted(node.entry_count, "entry", "entries"), FAINT)]), fill)
    return tree(row(cells), subtrees) if subtrees else lay_out_leaf(cells)


def _entry(entry: Entry, fill: str) -> Cell:
    key = entry.key if entry.is_visible else f"[{entry.key}]"
    return _key(f"> {key}", GREEN) if entry.is_sought else _key(key, fill if entry.is_visible else RED)


def _key(key: str, fill: str) -> Cell:
    return text(key, longest=WIDEST_KEY), fill


def _gap(skipped: int) -> list[Figure]:
    return [text(f"{skipped} more", FAINT)] if skipped else []


@figure_of.register
def _log(log: Log) -> Figure | None:
    rows = [[(cell, GREEN if each.kind == "COMMIT" else WHITE) for cell in wal.cells(each)] for each in log.records]
    return _titled("The write-ahead log", table(wal.HEADINGS, rows)) if rows else None


@figure_of.register
def _locks(found: Locks) -> Figure | None:
    rows = [[(cell, WHITE if lock.is_granted else YELLOW) for cell in locks.cells(lock)] for lock in found.locks]
    return _titled("Locks", table(locks.HEADINGS, rows), *map(text, locks.remarks(found))) if rows else None
