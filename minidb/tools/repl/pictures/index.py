r"""`\index`: a B+tree. A small one is drawn whole, and a large one is opened along the way to one entry."""

from functools import partial

from rich.cells import cell_len

from minidb.tools.inspection.index import Entry, Node, Tree, inspect_index
from minidb.tools.repl.output import Output, Styled
from minidb.tools.repl.pictures.drawing import Branch, legend, show, tree
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import clip, counted

WIDEST_KEY = 24


def draw(shell: Shell, name: str, *key: str) -> None:
    found = inspect_index(shell.session, name, key, before=shell.drawn_trees.get(name))
    shell.drawn_trees[name] = found
    shell.output.picture(found, partial(as_text, key=key))


def as_text(output: Output, index: Tree, key: tuple[str, ...]) -> None:
    roots = {"root": index.root, "keys with a NULL: root": index.null_root}
    branches = [_branch(root, index.is_whole, role) for role, root in roots.items() if root]
    title = f"Index {index.index} on {index.table} ({', '.join(index.columns)})"
    show(output, (title, "bold"), "" if branches else " is empty.")
    for branch in branches:
        tree(output, branch)
    if key and not index.is_found:
        show(output, f"No entry is at or after {', '.join(key)}.")
    if branches:
        legend(output, "[first key .. last key] of a node. key → ctid: every row version has an entry.")


def _branch(node: Node, is_whole: bool, role: str = "") -> Branch:
    size = counted(node.entry_count, "entry", "entries")
    if node.height:
        size = f"{counted(node.child_count, 'child', 'children')}, {size}"
    name = (role or "inner") if node.height else f"{role} leaf".strip()
    style = "bold cyan" if node.children or node.entries else "cyan"
    keys = f" [{clip(node.first, WIDEST_KEY)} .. {clip(node.last, WIDEST_KEY)}]"
    label: list[Styled] = [(name, style), keys, (f"  {size}", "dim")]
    mark = (f"  <- {node.change}" if node.change in ("split", "new") else "", "bold yellow")
    if is_whole and not role and _fits_a_line(node.entries):  # so that a tree of many small leaves fits a screen
        return Branch([(name, style), *map(_bare_key, node.entries), mark])

    below = []
    parts: list[Node | Entry] = [*node.children, *node.entries]
    for part in parts:
        if part.skipped:
            below.append(Branch([(f"... {part.skipped} more", "dim")]))
        below.append(_branch(part, is_whole) if isinstance(part, Node) else _entry(part))
    return Branch([*label, mark], below)


def _fits_a_line(entries: tuple[Entry, ...]) -> bool:
    width = sum(cell_len(_bare_key(entry)[0]) for entry in entries)
    return 0 < width <= 2 * WIDEST_KEY and not any(entry.is_sought for entry in entries)


def _bare_key(entry: Entry) -> tuple[str, str]:
    return (f"  {entry.key}", "green") if entry.is_visible else (f"  ({entry.key})", "red")


def _entry(entry: Entry) -> Branch:
    text = f"{clip(entry.key, 2 * WIDEST_KEY)} → {entry.ctid}{'' if entry.is_visible else '  not visible here'}"
    mark = "  <- the search ends here" if entry.is_sought else ""
    return Branch([(text, "green" if entry.is_visible else "red"), (mark, "bold")])
