"""An index: B+trees over some columns of a table, whose entries hold the tuple ids of row versions.

Every version has an entry, whether it is visible or not. So an index scan must check each version that it finds in the
heap. Even a unique index can hold a key several times. After `UPDATE t SET n = 2 WHERE id = 7`, it holds:

    7 -> (0,1)    the old version, which is deleted
    7 -> (0,2)    the new version

A unique index only guarantees that at most one of the versions with a key is alive.

A B+tree compares plain integers or bytes, so the values of the key columns are first *encoded* as one key that sorts as
they do. A key with no NULL often fits in an integer, which is much faster. That leaves no room to mark a NULL, so an
index has a second tree, of bytes, for the keys that contain one. In most indexes the second tree is empty.

A search asks for a *key range*: equalities on the first columns, and then at most one lower and one upper limit on the
next. It is given as operators and their values. In an index on (a, b, c), `a = 1 AND b > 5 AND b <= 9` is:

    operators   "="   ">"   "<="
    values       1     5     9        the keys from just after all (1, 5, ...) to just after all (1, 9, ...)

In place of the limits there may be the operator IS NOT NULL, which has no value.

Searching and adding each come in two forms: one value at a time for the row executor, and a column at a time for the
batch executor. Read the first form first.
"""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from math import inf
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from attrs import field, frozen

from minidb.kernel.catalog.objects import Address
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.records import Record
from minidb.kernel.storage.btree import NO_IDS, Boundary, BTree, Key
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.index_keys import ByteKeys, IntegerKeys, sorting_order
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.keys import AFTER_VALUES
from minidb.kernel.types.text import TEXT

KeyKind: TypeAlias = Literal["primary key", "unique"]

MANY_DEAD_VERSIONS = 1024
"""With this many, one key may have a long list of entries. A lookup then reads only as far as its caller asks."""


class IndexKey(NamedTuple):
    """One column of an index: its position in the table, and the collation that orders it."""

    position: int
    collation: Collation

    def has_order_of(self, wanted: Collation) -> bool:
        stored = self.collation
        return (wanted.locale, wanted.equality, wanted.own_key) == (stored.locale, stored.equality, stored.own_key)


class EncodedTree(NamedTuple):
    """A B+tree, and the encoding that turns column values into its keys."""

    encoding: IntegerKeys | ByteKeys
    tree: BTree


@frozen(eq=False)
class Index(Record):
    name: str
    keys: tuple[IndexKey, ...]
    unique: bool = False
    constraint: KeyKind | None = None
    """The constraint, of the same name, that it enforces."""
    trees: tuple[EncodedTree, EncodedTree] = field(kw_only=True)
    """The tree for the keys with no NULL, and the tree for the other keys."""
    types: tuple[SqlType, ...] = field(kw_only=True)
    """The types of the key columns."""
    heap: Heap = field(kw_only=True)
    oid: int = 0
    kind: str = "btree"
    """An index of any other kind is a subclass, which an extension defines."""
    needs: frozenset[Address] = field(default=frozenset(), kw_only=True)

    is_plain: ClassVar[bool] = True
    """Whether its keys are columns, and every row has an entry. If not, the keys' positions mean nothing."""
    is_immediate: ClassVar[bool] = True
    """Whether, if it is unique, it is so at the end of every statement."""

    def __attrs_post_init__(self) -> None:
        self.heap.indexes.add(self)  # so that VACUUM can remove the entries of dead versions

    @property
    def size(self) -> int:
        """The bytes of memory that its entries take."""
        return sum(tree.size for _, tree in self.trees)

    @property
    def positions(self) -> list[int]:
        """The columns of the table that it reads."""
        return [key.position for key in self.keys]

    def key_names(self, column_names: Sequence[str]) -> list[str]:
        return [column_names[key.position] for key in self.keys]

    # One key at a time

    def find_one(self, values: Sequence[Any]) -> Iterable[int]:
        """Return the tuple ids of the entries that have these values in all the key columns, newest first."""
        if None in values:
            return []  # NULL equals nothing
        encoding, tree = self.trees[0]
        key, _ = self._span_one(encoding, values)
        if self.heap.dead_count < MANY_DEAD_VERSIONS:
            return reversed(tree.find_one(key))
        leaves = tree.walk(Boundary(key, is_after=False), Boundary(key, is_after=True), backward=True)
        return (tuple_id for leaf in leaves for tuple_id in leaf.ids.data)

    def scan(self, operators: Sequence[str], values: Sequence[Any]) -> Iterator[Array]:
        """Yield the tuple ids in a key range, a leaf at a time."""
        for tree, start, stop in self.locate(operators, values):
            for leaf in tree.walk(start, stop):
                yield leaf.ids

    def locate(self, operators: Sequence[str], values: Sequence[Any]) -> list[tuple[BTree, Boundary, Boundary]]:
        """Return each tree that may hold a part of a key range, with the places where that part starts and stops."""
        return [] if None in values else self._boundaries(operators, values, self._span_one)

    def add_one(self, row: Sequence[Any], tuple_id: int, transaction: Transaction, check_unique: bool = True) -> bool:
        """Add the entry for a new version of a row. Return whether its key breaks uniqueness.

        If another transaction is adding or removing the same key, wait to see whether it commits.
        """
        values = [row[key.position] for key in self.keys]
        if self.kind != "btree":
            return self.add(self._as_columns(values), np.array([tuple_id], np.int64), transaction) is not None
        holds_null = None in values
        encoding, tree = self.trees[1] if holds_null else self.trees[0]
        key, _ = self._span_one(encoding, values)
        must_be_unique = self.unique and check_unique and not holds_null

        def attempt() -> bool:
            with self.heap.latch:
                rivals = tree.find_one(key) if must_be_unique else []
                is_duplicate = bool(rivals) and self.heap.alive(np.array(rivals), transaction).any()
                tree.insert_one(key, tuple_id)
                return bool(is_duplicate)

        return transaction.wait_for_locks(attempt)

    def _boundaries(
        self, operators: Sequence[str], values: Sequence[Any], span: Callable[..., tuple[Any, Any]]
    ) -> list[tuple[BTree, Boundary, Boundary]]:
        """This serves both forms. `span` is `_span_one` for single values, and `_span` for columns of them."""
        equal = values[: operators.count("=")]
        has_limit = len(operators) > len(equal)
        # A key with a NULL can match only a search that leaves some of the key columns open.
        trees = self.trees[:1] if len(equal) + has_limit == len(self.keys) else self.trees
        located = []
        for encoding, tree in trees:
            if not tree.root:
                continue
            first, last = span(encoding, equal)
            if has_limit and isinstance(encoding, ByteKeys):
                last = first + AFTER_VALUES  # NULLs sort last, but they pass no comparison
            start, stop = Boundary(first, False), Boundary(last, True)
            for position in range(len(equal), len(values)):
                first, last = span(encoding, [*equal, values[position]])
                boundary = Boundary(last, True) if operators[position] in (">", "<=") else Boundary(first, False)
                if operators[position] in (">", ">="):
                    start = boundary
                else:
                    stop = boundary
            located.append((tree, start, stop))
        return located

    def _span_one(self, encoding: IntegerKeys | ByteKeys, values: Sequence[Any]) -> tuple[Key, Key]:
        """Return the lowest and the highest key that begin with these values."""
        if isinstance(encoding, IntegerKeys):
            return encoding.span_one(values)
        lows, highs = self._span(encoding, self._as_columns(values))
        return lows.item(), highs.item()

    def _as_columns(self, values: Sequence[Any]) -> list[Column]:
        return [sql_type.column([value]) for sql_type, value in zip(self.types, values, strict=False)]

    # Many keys at a time

    def key_columns(self, rows: Batch) -> list[Column]:
        return [rows.column(key.position) for key in self.keys]

    def serves(self, operator: str) -> bool:
        """Return whether `lookup` can answer this operator. Other kinds of index override both methods."""
        return operator in ("=", "<", "<=", ">", ">=")

    def lookup(
        self, columns: Sequence[Column], operators: Sequence[str] = (), most: float = inf
    ) -> tuple[Array, Array]:
        """Search a key range for each row of `columns`. By default all the operators are `=`. A NULL matches nothing.

        Return two arrays, with an element for each match: the position of the row, and the tuple id of the entry.
        The matches come in the order of the keys, and not in the order of the rows. `BTree.find` explains `most`.
        """
        positions = np.flatnonzero(~has_null(columns))
        if len(positions) < len(columns[0]):
            columns = [column[positions] for column in columns]
        found_rows, found_ids = [NO_IDS], [NO_IDS]
        for tree, start, stop in self._boundaries(operators or ["="] * len(columns), columns, self._span):
            lows, highs = np.broadcast_arrays(start.key, stop.key)  # an open end is the same for all rows
            order = sorting_order(lows)  # the tree takes its searches in order, so that it visits each leaf once
            searches, ids = tree.find(lows[order], highs[order], not start.is_after, stop.is_after, most)
            found_rows.append(positions[order][searches])
            found_ids.append(ids)
        return np.concatenate(found_rows), np.concatenate(found_ids)

    def add(self, columns: Sequence[Column], ids: Array, transaction: Transaction | None) -> int | None:
        """Add the entries for new versions. Return the position of the first that breaks uniqueness, if one does.

        If another transaction is adding or removing one of the keys, this waits to see how it ends.
        """

        def enter(tree: BTree, keys: Array, rows: Array) -> Array:
            with self.heap.latch:
                is_checked = self.unique and tree is self.trees[0].tree  # keys with a NULL are never equal
                clashes = rows[self._taken(tree, keys, transaction)] if is_checked else NO_IDS
                tree.insert(keys, ids[rows])
                return clashes

        found = []
        for tree, keys, rows in self._sorted_keys(columns):
            attempt = partial(enter, tree, keys, rows)
            found.append(transaction.wait_for_locks(attempt) if transaction else attempt())
        clashes = np.concatenate(found)
        return int(clashes.min()) if len(clashes) else None

    def remove(self, ids: Array) -> None:
        """Remove the entries of dead versions. VACUUM calls this while their values are still in the heap."""
        for tree, keys, rows in self._sorted_keys(self.key_columns(self.heap.page_table.rows(ids))):
            tree.remove(keys, ids[rows])

    def _sorted_keys(self, columns: Sequence[Column]) -> Iterator[tuple[BTree, Array, Array]]:
        """Divide rows between the trees. Yield each tree, its sorted keys, and the position of each key's row."""
        nulls = has_null(columns)
        for (encoding, tree), belongs in zip(self.trees, (~nulls, nulls), strict=True):
            rows = belongs.nonzero()[0]
            if len(rows) == 0:
                continue
            chosen = columns if len(rows) == len(nulls) else [column[rows] for column in columns]
            keys, _ = self._span(encoding, chosen)
            order = sorting_order(keys)
            check_interrupts()
            yield tree, keys[order], rows[order]

    def _taken(self, tree: BTree, keys: Array, transaction: Transaction | None) -> Array:
        """For each of the sorted keys, return whether it equals the previous key or the key of a live version."""
        taken = np.concatenate([[False], keys[1:] == keys[:-1]])
        if tree.root and transaction:
            firsts = np.flatnonzero(~taken)
            probes, ids = tree.find(keys[firsts], keys[firsts])
            if len(ids):
                taken[firsts[probes[self.heap.alive(ids, transaction)]]] = True
        return taken

    def _span(self, encoding: IntegerKeys | ByteKeys, columns: Sequence[Column]) -> tuple[Array, Array]:
        return encoding.span(self.collated(columns))

    def collated(self, columns: Sequence[Column]) -> list[Column]:
        """Convert the values of its first key columns to the form in which the index compares them."""
        return [_collation_key(column, key.collation) for key, column in zip(self.keys, columns, strict=False)]


Range: TypeAlias = tuple[Index, Sequence[str], Sequence[Any]]
"""A key range: an index, some operators, and their values."""

INDEX_KINDS: dict[str, Callable[[Index, Sequence[SqlType]], Index]] = {"btree": lambda index, types: index}
"""Extension point: each function makes an empty index of its kind, from an empty B+tree index and its key types."""


def empty_index(
    name: str,
    keys: tuple[IndexKey, ...],
    types: Sequence[SqlType],
    heap: Heap,
    unique: bool = False,
    constraint: KeyKind | None = None,
    new_tree: Callable[..., BTree] = BTree,
) -> Index:
    byte_keys = ByteKeys(len(keys))
    without_nulls = EncodedTree(IntegerKeys.fitting(types) or byte_keys, new_tree(memory=heap.memory))
    with_nulls = EncodedTree(byte_keys, new_tree(memory=heap.memory))
    return Index(name, keys, unique, constraint, trees=(without_nulls, with_nulls), types=tuple(types), heap=heap)


def locate_all(ranges: Iterable[Range]) -> dict[BTree, list[tuple[Boundary, Boundary]]]:
    """For each tree that some key ranges reach, return their starts and stops in it, in order."""
    parts: dict[BTree, list[tuple[Boundary, Boundary]]] = {}
    for index, operators, values in ranges:
        check_interrupts()
        for tree, start, stop in index.locate(operators, values):
            insort(parts.setdefault(tree, []), (start, stop))
    return parts


def has_null(columns: Sequence[Column]) -> Array:
    """Return, for each row, whether any of the columns is NULL in it."""
    return reduce(np.logical_or, [column.null_mask() for column in columns])


def first_values(columns: Sequence[Column]) -> list[str]:
    """Return the values of the first row, as error messages show it."""
    cells = [(column.type, column[:1].to_list()[0]) for column in columns]
    return ["null" if value is None else sql_type.format(value) for sql_type, value in cells]


def _collation_key(column: Column, collation: Collation) -> Column:
    if collation.is_c:
        return column
    (texts,) = column.type.comparable(column)
    return Column(TEXT, collation.sort_keys(texts).astype(object), column.nulls)
