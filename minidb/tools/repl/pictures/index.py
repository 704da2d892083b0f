r"""`\index`: a B+tree, opened along the way from its root to one entry.

The tree holds its keys in a form that is made for comparing, so the values shown are read from the rows.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from attrs import frozen

from minidb.features.session_functions.names import named_by
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.settings import Settings
from minidb.kernel.storage.btree import Inner, Leaf
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.types.batch import Columns, in_session
from minidb.kernel.types.identifiers import TID
from minidb.tools.repl.pictures.drawing import Branch, legend, next_snapshot, row_texts, show, tree
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import counted

FEW = 8
"""A node with no more children or entries than this shows them all."""


def draw(shell: Shell, name: str, *key: str) -> None:
    table, index = _find(shell, name)
    if index.kind != "btree":
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"{index.name} is a {index.kind} index, and only a B+tree is drawn")
    columns, settings = [table.columns[part.position] for part in index.keys], shell.session.settings
    title = f"Index {index.name} on {table.name} ({', '.join(column.name for column in columns)})"
    if len(key) > len(columns):
        raise SqlError(SqlState.SYNTAX_ERROR, f"a key of {index.name} has only {counted(len(columns), 'value')}")
    types = [column.type.in_session(settings) for column in columns]
    values = [sql_type.parse(text) for sql_type, text in zip(types, key, strict=False)]
    with table.heap.latch:  # so that VACUUM stays out
        operators = ["="] * (len(key) - 1) + [">="]
        found = next(index.scan(operators, values), None) if key else None
        painter = Painter(index, next_snapshot(shell.session), settings, None if found is None else int(found[0]))
        roots = zip(("root", "keys with a NULL: root"), (part.tree.root for part in index.trees), strict=True)
        branches = [painter.node(root, f"{role} ", is_open=True) for role, root in roots if root]
    show(shell.output, (title, "bold"), "" if branches else " is empty.")
    for branch in branches:
        tree(shell.output, branch)
    if key and found is None:
        show(shell.output, f"No entry is at or after {', '.join(key)}.")
    if branches:
        legend(shell.output, "[first key .. last key] of a node. key → ctid: every row version has an entry.")


@frozen
class Painter:
    index: Index
    snapshot: Snapshot
    settings: Settings
    sought: int | None
    """The id of the first entry at or after the key."""

    def node(self, node: Leaf | Inner, role: str, is_open: bool) -> Branch:
        leaves = list(_leaves(node))
        size = counted(sum(len(leaf.ids) for leaf in leaves), "entry", "entries")
        if isinstance(node, Inner):
            size = f"{counted(len(node.children), 'child', 'children')}, {size}"
        name = (role + type(node).__name__.lower()).replace("root inner", "root")
        keys = f" [{self._key(leaves[0].ids[0])} .. {self._key(leaves[-1].ids[-1])}]"
        label = [(name, "bold cyan" if is_open else "cyan"), (keys, "none"), (f"  {size}", "dim")]
        return Branch(label, self._inside(node) if is_open else [])

    def _inside(self, node: Leaf | Inner) -> list[Branch]:
        if isinstance(node, Leaf):
            at = int(np.argmax(node.ids == self.sought))
            return _some(len(node.ids), range(at - 1, at + 3), lambda place: self._entry(node.ids[place]))
        at = int(np.argmax([any(self.sought in leaf.ids for leaf in _leaves(child)) for child in node.children]))
        return _some(len(node.children), [at], lambda place: self.node(node.children[place], "", place == at))

    def _entry(self, row_id: int) -> Branch:
        is_visible = self.index.heap.page_table.visible(np.array([row_id], np.int64), self.snapshot)[0]
        text = f"{self._key(row_id)} → {TID.format(int(row_id))}{'' if is_visible else '  not visible here'}"
        mark = "  <- the search ends here" if row_id == self.sought else ""
        return Branch([(text, "green" if is_visible else "red"), (mark, "bold")])

    def _key(self, row_id: int) -> str:
        key = Columns(self.index.key_columns(self.index.heap.page_table.rows(np.array([row_id], np.int64))), 1)
        return row_texts(in_session(key, self.settings))[0]


def _some(count: int, wanted: Sequence[int], branch: Callable[[int], Branch]) -> list[Branch]:
    """The first, the last and the wanted ones, with a line for each gap."""
    branches, previous = [], -1
    for place in range(count) if count <= FEW else sorted({0, count - 1, *(n for n in wanted if 0 <= n < count)}):
        if skipped := place - previous - 1:
            branches.append(Branch([(f"... {skipped} more", "dim")]))
        branches.append(branch(previous := place))
    return branches


def _leaves(node: Leaf | Inner) -> Iterator[Leaf]:
    if isinstance(node, Leaf):
        yield node
    else:
        for child in node.children:
            yield from _leaves(child)


def _find(shell: Shell, name: str) -> tuple[Table, Index]:
    """The name of a table will do if it has just one index."""
    names = shell.session.names(as_query=False)
    address = named_by(name, names)
    table = names.by_oid(address.oid)
    indexes = table.indexes if isinstance(table, Table) else ()
    match [index for index in indexes if not address.part or index.oid == address.number]:
        case [index] if isinstance(table, Table):
            return table, index
    hint = f"Its indexes are {', '.join(index.name for index in indexes)}." if indexes else "CREATE INDEX makes one."
    raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is not an index', hint=hint)
