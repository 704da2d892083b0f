from decimal import Decimal

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.bytea import BYTEA
from minidb.features.compaction import ALLOWANCE_BYTES, compacted
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import Header
from minidb.kernel.storage.vacuum import vacuum
from minidb.kernel.transactions.transactions import Transaction, TransactionManager
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT
from tests.kernel.session.sessions import connect

FIRST_ROW = np.array([0])
TYPES = INTEGER, TEXT, NUMERIC, BYTEA
ROWS = st.tuples(
    st.none() | st.integers(-(2**31), 2**31 - 1),
    st.none() | st.builds(lambda text, times: text * times, st.sampled_from(["", "a", "é "]), st.integers(0, 300)),
    st.none() | st.sampled_from(["0", "1.5", "1.50", "-2.25", "NaN", "1" + "0" * 30]).map(Decimal),
    st.none() | st.sampled_from([b"", b"\0", b"a\0\0"]),
)


class Store:
    def __init__(self):
        self.memory, self.manager = SharedMemory(), TransactionManager()
        self.heap = Heap(self.memory)

    def writer(self):
        transaction = Transaction(self.manager)
        transaction.active_snapshots.remove(transaction.start_statement())
        return transaction

    def insert(self, rows, transaction):
        columns = [sql_type.column(values) for sql_type, values in zip(TYPES, zip(*rows, strict=True), strict=True)]
        return self.heap.insert(Columns(columns, len(rows)), transaction)

    def commit(self, *batches):
        transaction = self.writer()
        for rows in batches:
            self.insert(rows, transaction)
        transaction.commit()

    def read(self, snapshot=None):
        batches = [page.read(snapshot or self.manager.snapshot()) for page in self.heap.pages]
        return [row for batch in batches for row in zip(*(column.to_list() for column in batch.columns), strict=True)]


@given(st.lists(st.lists(ROWS, min_size=1, max_size=40), max_size=8))
def test_rows_come_back_exactly_as_they_went_in(batches):
    store = Store()
    store.commit(*batches)
    assert repr(store.read()) == repr([row for rows in batches for row in rows])


@given(st.lists(ROWS, min_size=1), st.lists(st.lists(ROWS, min_size=1, max_size=40), max_size=4))
def test_rollback_and_vacuum_leave_no_rows_and_little_memory(kept, undone):
    store = Store()
    store.commit(kept)
    allocated = store.memory.allocated
    out_of_line_bytes = sum(page.live_out_of_line_bytes for page in store.heap.pages)
    transaction = store.writer()
    store.heap.delete(FIRST_ROW, transaction)
    for rows in undone:
        store.insert(rows, transaction)
    transaction.rollback()
    vacuum(store.heap, store.manager)
    assert repr(store.read()) == repr(kept)
    assert store.memory.allocated == store.heap.allocated <= max(allocated, ALLOWANCE_BYTES)
    assert sum(page.live_out_of_line_bytes for page in store.heap.pages) == out_of_line_bytes


def test_an_old_snapshot_keeps_its_rows():
    store = Store()
    store.commit([(1, "old", None, None)])
    before = store.manager.snapshot()
    transaction = store.writer()
    store.heap.delete(FIRST_ROW, transaction)
    store.insert([(1, "new", None, None)], transaction)
    assert store.read() == [(1, "old", None, None)]
    transaction.commit()
    assert store.read() == [(1, "new", None, None)]
    assert store.read(before) == [(1, "old", None, None)]


def test_a_tiny_table_takes_a_tiny_page():
    store = Store()
    store.commit([(1, "a", Decimal(1), None)])
    assert store.memory.allocated <= 2048


def test_ragged_rows_fill_their_pages():
    store = Store()
    store.commit(*([(n, "x" * (n * 37 % 100), None, None)] for n in range(3000)))
    assert len(store.heap.pages) < 15


def test_a_huge_value_does_not_widen_its_neighbours():
    store = Store()
    store.commit([(n, "x" * (10_000_000 if n == 5 else 3), None, None) for n in range(1000)])
    assert store.memory.allocated < 11_000_000
    assert [len(row[1]) for row in store.read()[4:7]] == [3, 10_000_000, 3]


def as_rows(batch):
    return list(zip(*(column.to_list() for column in batch.columns), strict=True))


@given(st.lists(st.lists(ROWS, min_size=1, max_size=40), min_size=1, max_size=5), st.data())
def test_fetch_gives_the_visible_rows_in_the_order_asked(batches, data):
    store = Store()
    transaction = store.writer()
    stored = {key: row for rows in batches for key, row in zip(store.insert(rows, transaction), rows, strict=True)}
    some_ids = st.lists(st.sampled_from(list(stored)))
    if deleted := data.draw(some_ids):
        store.heap.delete(np.unique(deleted), transaction)
    transaction.commit()
    asked = data.draw(some_ids)
    positions, rows = store.heap.fetch(np.array(asked, np.int64), store.manager.snapshot())
    assert positions.tolist() == [position for position, key in enumerate(asked) if key not in deleted]
    assert repr(as_rows(rows)) == repr([stored[key] for key in asked if key not in deleted])


@given(st.lists(ROWS, max_size=3), st.lists(ROWS, min_size=1, max_size=3), st.lists(ROWS, max_size=3))
def test_ids_that_were_rolled_back_fetch_nothing_whatever_took_their_place(before, undone, after):
    store = Store()
    store.commit(*([row] for row in before))
    snapshot = store.manager.snapshot()
    transaction = store.writer()
    stale = np.concatenate([store.insert([row] * 40, transaction) for row in undone])
    transaction.rollback()
    assert vacuum(store.heap, store.manager) == len(stale)
    store.commit(*([row] for row in after))
    assert not len(store.heap.fetch(stale, snapshot)[0])
    assert store.heap.size == sum(page.size for page in store.heap.pages)


@given(st.lists(ROWS, min_size=1, max_size=40), st.lists(ROWS, max_size=10), st.data())
def test_the_one_row_methods_agree_with_the_batch_methods_before_and_after_compaction(first, later, data):
    store = Store()
    heap, transaction = store.heap, store.writer()
    stored = {heap.insert_one(row, TYPES, transaction): row for row in first}
    deleted = data.draw(st.sets(st.sampled_from(list(stored))))
    for tuple_id in deleted:
        heap.delete_one(tuple_id, transaction)
        heap.set_next_version(tuple_id, 7)
        assert heap.header_one(Header.NEXT_VERSION, tuple_id) == 7
        assert repr(heap.read_one(tuple_id)) == repr(stored.pop(tuple_id))
    transaction.commit()
    before = store.manager.snapshot()

    def check():
        now = store.manager.snapshot()
        ids = sorted(stored)
        expected = [stored[tuple_id] for tuple_id in ids]
        scanned = [(tuple_id, row) for tuple_id in heap.tuple_ids() if (row := heap.fetch_one(tuple_id, now))]
        assert repr(scanned) == repr(list(zip(ids, expected, strict=True)))
        assert repr([heap.fetch_one(tuple_id, now) for tuple_id in ids]) == repr(expected)
        assert repr(as_rows(heap.fetch(np.array(ids, np.int64), now)[1])) == repr(store.read()) == repr(expected)
        assert not any(heap.fetch_one(tuple_id, before) for tuple_id in deleted)
        assert not len(heap.fetch(np.array(list(deleted), np.int64), before)[0])
        assert heap.size == sum(page.size for page in heap.pages)

    check()
    vacuum(heap, store.manager)
    heap.replace_pages([compacted(page) for page in heap.pages])
    check()
    transaction = store.writer()
    stored |= {heap.insert_one(row, TYPES, transaction): row for row in later}
    transaction.commit()
    check()


def test_one_row_is_stored_in_the_character_set_of_its_table(database):
    run = connect(database)
    run("CREATE TABLE t (s text CHARACTER SET latin1); INSERT INTO t VALUES ('é')")
    (table,) = run.session.names(as_query=False).tables()
    transaction = Transaction(database.transactions)
    tuple_id = table.insert_one(["àéîõ"], transaction)
    transaction.commit()
    assert table.heap.read_one(tuple_id) == ("àéîõ",)
    assert run("SELECT s FROM t") == ["é", "àéîõ"]
