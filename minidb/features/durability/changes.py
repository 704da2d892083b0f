"""The records that describe a transaction's changes, or a whole snapshot.

The log holds effects, and never the statement that caused them, because `random()` would give another value at
recovery. Nothing is logged while the transaction runs. At COMMIT its changes are read back from where they are:

- Rows are found in the pages that it wrote, by their xmin and xmax. An UPDATE is a DELETE and an INSERT. Work that was
  rolled back to a savepoint is no longer there, so savepoints need no records.
- DDL is found by comparing its catalog with the committed one. Each changed object is logged as the statements that
  would make it now, however it came to be so.

Rows belong to a heap rather than to a table. Each heap has a number, and a table's definition says which heap it has.
So TRUNCATE, or an ALTER that rewrites the table, is only a new definition with another number:

    DEFINE student (heap 1)   INSERT heap 1   COMMIT        DEFINE student (heap 2)   COMMIT

A sequence's counter is numbered in the same way.
"""

import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from struct import Struct

from minidb.features.deparser.collations import encoding_clause
from minidb.features.deparser.definitions import ExactNames
from minidb.features.deparser.printer import quote_literal, quote_path
from minidb.features.deparser.steps import State, Target, define, unversioned_state
from minidb.features.durability.records import Kind, Record, pack
from minidb.features.durability.rows import encode_row, encode_rows, encode_runs, runs_of
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.persistent_map import changed_keys
from minidb.kernel.catalog.table import Table
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.page import Page
from minidb.kernel.storage.tuples import TupleBatch
from minidb.kernel.transactions.snapshots import COMMAND_BITS, NEVER, Snapshot
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.encodings import UTF8

_ONE_ROW = Struct(">4q")
"""How a record of one row starts: the heap's number, the size of the runs of ids, and one run of length 1."""
_RUN_BYTES = 16


class Recorder:
    """Makes records. It keeps the number of each heap and each state."""

    def __init__(self) -> None:
        self.numbers: weakref.WeakKeyDictionary[Heap | State, int] = weakref.WeakKeyDictionary()
        self.unused_numbers = count(1)
        self.changed_states: set[State] = set()
        """The states whose latest value may not be in the log."""

    def number_of(self, contents: Heap | State) -> int:
        return self.numbers.get(contents) or self.numbers.setdefault(contents, next(self.unused_numbers))

    # Rows

    def rows_written(self, heap: Heap, transaction: Transaction) -> Iterator[Record]:
        few = heap.few_written.get(transaction)
        return self._from_pages(heap, transaction) if few is None else self._one_by_one(heap, few, transaction)

    def _one_by_one(self, heap: Heap, tuple_ids: list[int], transaction: Transaction) -> Iterator[Record]:
        """A rollback to a savepoint may have undone some of the writes, so the header of each version decides."""
        for tuple_id in dict.fromkeys(tuple_ids):
            with heap.latch:  # VACUUM may be clearing a version that the transaction both inserted and deleted
                place = heap.find(tuple_id)
                if place is None:
                    continue
                page, position = place
                xmin, xmax = page.xmin.item(position), page.xmax.item(position)
            head = _ONE_ROW.pack(self.number_of(heap), _RUN_BYTES, tuple_id, 1)
            is_inserted = xmin >> COMMAND_BITS == transaction.id
            if is_inserted and xmax == NEVER:
                yield Record(Kind.INSERT, head + encode_row(page.read_one(position), page.layout))
            elif not is_inserted and xmax >> COMMAND_BITS == transaction.id:
                yield Record(Kind.DELETE, head)

    def _from_pages(self, heap: Heap, transaction: Transaction) -> Iterator[Record]:
        for page in heap.pages_written(transaction):
            with heap.latch:  # VACUUM may be clearing the versions that the transaction both inserted and deleted
                deleted, inserted = _positions_written(page, transaction.ensure_id())
            if len(deleted):
                yield Record(Kind.DELETE, pack(self.number_of(heap)) + encode_runs(runs_of(page.ids_at(deleted))))
            if len(inserted):
                rows = TupleBatch(page.layout, page.records[inserted], page.memory)
                yield self._insert(heap, page.ids_at(inserted), rows)

    def contents(self, catalog: Catalog, snapshot: Snapshot) -> Iterator[Record]:
        """Describe every state, and every row that the snapshot sees."""
        yield from map(self._state, filter(None, map(unversioned_state, catalog.objects.values())))
        for table in catalog.every(Table):
            for ids, rows in table.heap.read(snapshot):
                check_interrupts()
                yield self._insert(table.heap, ids, rows)

    def _insert(self, heap: Heap, ids: Array, rows: Batch) -> Record:
        return Record(Kind.INSERT, pack(self.number_of(heap)) + encode_runs(runs_of(ids)) + encode_rows(rows))

    # The catalog

    def whole_catalog(self, oid: int, name: str, catalog: Catalog, is_placeholder: bool) -> Iterator[Record]:
        """Describe a database and all its objects. A placeholder needs only its name, as each server has it."""
        if is_placeholder:
            yield Record(Kind.DATABASE, pack(oid, name, ""))
            return
        creation = f"CREATE DATABASE {quote_path(name)} {_database_options(catalog.collation)}"
        yield Record(Kind.DATABASE, pack(oid, name, creation))
        yield from self._definitions(oid, name, catalog, catalog.objects.values())

    def catalog_changes(self, oid: int, name: str, before: Catalog, after: Catalog) -> Iterator[Record]:
        """An object's definition has the names of the objects that it uses. So when one changes, its users do too.

        So do the users of those, because the comment on a trigger names the trigger's table. And so do the users of its
        namesakes: once a function has an overload, a call must say which one it means.
        """
        changed = {}
        for key in changed_keys(before.objects, after.objects):
            if key not in after.objects:
                yield Record(Kind.DROP, pack(oid, key))
                continue
            item = changed[key] = after.objects[key]
            for namesake in after.users((item.name_space, item.schema, item.name)):
                changed.update((user.oid, user) for user in after.users(namesake.oid))
            if key in before.objects:
                for user in after.users(key):
                    changed.update((each.oid, each) for each in (user, *after.users(user.oid)))
        yield from self._definitions(oid, name, after, changed.values())

    def _definitions(self, oid: int, name: str, catalog: Catalog, items: Iterable[CatalogObject]) -> Iterator[Record]:
        target = Target(ExactNames(catalog, search_path=()), name, catalog.collation, is_dump=False)
        for item in items:
            state = unversioned_state(item)
            if state and state not in self.numbers:
                self.watch(state)
                state.on_change()
            contents = item.heap if isinstance(item, Table) else state
            fields = [pack(oid, item.oid, self.number_of(contents) if contents else 0)]
            fields.append(pack(item.name_space, item.schema, item.name))
            for step in define(item, target):
                fields.append(pack(step.phase, step.sql, len(step.needs), *(needed.oid for needed in step.needs)))
            yield Record(Kind.DEFINE, b"".join(fields))

    # States

    def watch(self, state: State) -> None:
        state.on_change = partial(self.changed_states.add, state)

    @contextmanager
    def taking_states(self) -> Iterator[list[Record]]:
        """Give a record for each state that has changed. They count as logged, unless the `with` block fails."""
        states = self.changed_states.copy()
        self.changed_states -= states  # before they are read, so that a change in between is noted again
        try:
            yield list(map(self._state, states))
        except BaseException:
            self.changed_states |= states
            raise

    def _state(self, state: State) -> Record:
        return Record(Kind.STATE, pack(self.number_of(state), *state.save()))


def _positions_written(page: Page, transaction_id: int) -> tuple[Array, Array]:
    """Return the versions that a transaction has deleted, and those that it has inserted. None is in both."""
    is_inserted = page.xmin[: page.used] >> COMMAND_BITS == transaction_id
    inserted = is_inserted.nonzero()[0]
    if not page.dead_count:
        return inserted[:0], inserted
    is_deleted = page.xmax[: page.used] >> COMMAND_BITS == transaction_id
    return (is_deleted & ~is_inserted).nonzero()[0], inserted[page.xmax[inserted] == NEVER]


def _database_options(collation: Collation) -> str:
    encoding = encoding_clause(collation.encoding or UTF8)
    if collation.name.endswith("-x-icu"):
        return f"{encoding} LOCALE_PROVIDER icu ICU_LOCALE {quote_literal(str(collation.locale))}"
    return f"{encoding} COLLATE {quote_path(collation.name)}"
