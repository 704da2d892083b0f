"""A B+tree. A small one is given whole, and a large one is opened only along the way from its root to one entry.

The tree holds its keys in a form that is made for comparing, so the values shown are read from the rows.

Nodes have no identity in the engine, since each insert copies those on its path. To say what has just happened, this
compares the entries of two results. A node has split if its entries now lie under several nodes of its height:

    before   [1 2 3 4]         after   [3]              new
                                     [1 2] [3 4 5]      both split
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve, frozen

from minidb.features.session_functions.names import named_by
from minidb.kernel.binder.guard import Guard
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.session import Session
from minidb.kernel.settings import Settings
from minidb.kernel.storage.btree import Inner, Leaf, leaves
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.identifiers import TID
from minidb.tools.inspection.reading import first_values, listed, next_snapshot

SMALL_TREE, SMALL_LEAF = 200, 16
"""A tree is given whole if it has no more entries than these: in all, and in any one leaf."""
FEW = 8
"""In a large tree, an open node with no more children or entries than this shows them all."""


@frozen
class Entry:
    key: str
    ctid: str
    is_visible: bool
    is_sought: bool
    """Whether it is the first entry at or after the key that was asked for."""
    skipped: int
    """How many entries are left out just before it."""


@frozen
class Node:
    """A node with neither children nor entries is closed: only its size and the range of its keys are given."""

    id: str
    """Its height and its first ctid. These stay the same through most changes."""
    height: int
    first: str
    last: str
    entry_count: int
    child_count: int
    skipped: int
    children: tuple[Node, ...] = ()
    entries: tuple[Entry, ...] = ()
    change: str = ""
    """Since the earlier result, it may have "split", be "new", or be a leaf whose entries have "changed"."""

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


@frozen
class Tree:
    index: str
    table: str
    columns: tuple[str, ...]
    is_whole: bool
    is_found: bool
    root: Node | None
    null_root: Node | None
    """The keys that hold a NULL have a tree of their own."""


def inspect_index(session: Session, name: str, key: Sequence[str] = (), before: Tree | None = None) -> Tree:
    """`key` has the first values of a key to search for. With `before`, the nodes of a small tree say what changed."""
    table, index = _readable_index(session, name)
    if len(key) > len(index.keys):
        count = len(index.keys)
        raise SqlError(SqlState.SYNTAX_ERROR, f"a key of {index.name} has only {count} value{'s' * (count > 1)}")
    values = [each.in_session(session.settings).parse(text) for each, text in zip(index.types, key, strict=False)]
    with table.heap.latch:  # so that VACUUM stays out
        found = next(index.scan(["="] * (len(key) - 1) + [">="], values), None) if key else None
        stored = [part.tree.root for part in index.trees]
        sizes = [len(leaf.ids) for root in stored for leaf in leaves(root)]
        is_whole = sum(sizes) <= SMALL_TREE and max(sizes, default=0) <= SMALL_LEAF
        sought = None if found is None else int(found[0])
        reader = _Reader(index, next_snapshot(session), session.settings, is_whole, sought)
        root, null_root = [reader.node(each, is_open=True) if each else None for each in stored]
    if before and before.is_whole and is_whole:
        root, null_root = _with_changes(root, before.root), _with_changes(null_root, before.null_root)
    columns = tuple(index.key_names([column.name for column in table.columns]))
    return Tree(index.name, table.name, columns, is_whole, found is not None, root, null_root)


@frozen
class _Reader:
    index: Index
    snapshot: Snapshot
    settings: Settings
    is_whole: bool
    sought: int | None

    def node(self, stored: Leaf | Inner, is_open: bool, skipped: int = 0) -> Node:
        below = list(leaves(stored))
        first, last = int(below[0].ids[0]), int(below[-1].ids[-1])
        height = _height(stored)
        closed = Node(
            id=f"{height}:{TID.format(first)}",
            height=height,
            first=self._key(first),
            last=self._key(last),
            entry_count=sum(len(leaf.ids) for leaf in below),
            child_count=len(stored.children) if isinstance(stored, Inner) else 0,
            skipped=skipped,
        )
        if not is_open:
            return closed
        if isinstance(stored, Leaf):
            at = int(np.argmax(stored.ids == self.sought))
            places = self._shown(len(stored.ids), range(at - 1, at + 3))
            return evolve(closed, entries=tuple(self._entry(int(stored.ids[place]), gap) for place, gap in places))
        at = int(np.argmax([any(self.sought in leaf.ids for leaf in leaves(child)) for child in stored.children]))
        places = self._shown(len(stored.children), [at])
        children = [self.node(stored.children[place], self.is_whole or place == at, gap) for place, gap in places]
        return evolve(closed, children=tuple(children))

    def _shown(self, count: int, wanted: Sequence[int]) -> list[tuple[int, int]]:
        """Choose the first, the last and the wanted places of a node. Each comes with the size of the gap before it."""
        if self.is_whole or count <= FEW:
            return [(place, 0) for place in range(count)]
        places = sorted({0, count - 1, *(place for place in wanted if 0 <= place < count)})
        return [(place, place - previous - 1) for previous, place in zip([-1, *places], places, strict=False)]

    def _entry(self, tuple_id: int, skipped: int) -> Entry:
        is_visible = self.index.heap.page_table.visible(np.array([tuple_id], np.int64), self.snapshot)[0]
        return Entry(self._key(tuple_id), TID.format(tuple_id), bool(is_visible), tuple_id == self.sought, skipped)

    def _key(self, tuple_id: int) -> str:
        row = self.index.heap.page_table.rows(np.array([tuple_id], np.int64))
        return listed(first_values(Columns(self.index.key_columns(row), 1), self.settings))


def _height(node: Leaf | Inner) -> int:
    return 0 if isinstance(node, Leaf) else 1 + _height(node.children[0])


def _with_changes(root: Node | None, old_root: Node | None) -> Node | None:
    if root is None:
        return None
    old = [_contents(node) for node in old_root.walk()] if old_root else []
    new = [_contents(node) for node in root.walk()]

    def marked(node: Node) -> Node:
        contents = _contents(node)
        forerunners = [each for each in old if each & contents]
        if not forerunners:
            change = "new"
        elif any(other & each for each in forerunners for other in new if other != contents):
            change = "split"
        else:
            change = "changed" if node.entries and forerunners != [contents] else ""
        return evolve(node, change=change, children=tuple(map(marked, node.children)))

    return marked(root)


def _contents(node: Node) -> set[tuple[int, str, str]]:
    """Return the entries under a node. Each includes the node's height, so nodes of different heights share none."""
    return {(node.height, entry.key, entry.ctid) for each in node.walk() for entry in each.entries}


def _readable_index(session: Session, name: str) -> tuple[Table, Index]:
    """The name of a table will do if it has just one index."""
    names = session.names(as_query=False)
    address = named_by(name, names)
    table = names.by_oid(address.oid)
    indexes = table.indexes if isinstance(table, Table) else ()
    match [index for index in indexes if not address.part or index.oid == address.number]:
        case [index] if index.kind != "btree":
            message = f"{index.name} is a {index.kind} index, and only a B+tree is drawn"
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
        case [index] if isinstance(table, Table):
            Guard.installed.require(table, names, "SELECT")
            return table, index
    hint = f"Its indexes are {', '.join(index.name for index in indexes)}." if indexes else "CREATE INDEX makes one."
    raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is not an index', hint=hint)
