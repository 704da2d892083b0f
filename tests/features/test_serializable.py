"""SERIALIZABLE: every history must give the results of a serial one, and clients on disjoint rows must never fail.

Three sessions take turns at random. sqlite3 runs each transaction that commits, alone, and must get the same results.
"""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.features.serializable import predicates, validation
from minidb.kernel.errors import SqlError
from minidb.kernel.session.database import Database
from tests.kernel.session.sessions import connect

SCHEMA = "CREATE TABLE t (key int PRIMARY KEY, value int); CREATE INDEX by_value ON t (value)"
READS = [
    "SELECT * FROM t WHERE key = {a}",
    "SELECT * FROM t WHERE key IN ({a}, {b})",
    "SELECT * FROM t WHERE key BETWEEN {a} AND {b}",
    "SELECT count(*) FROM t WHERE value = {a}",
    "SELECT * FROM t AS x JOIN t AS y ON y.key = x.value WHERE x.key = {a}",
    "SELECT * FROM t AS x LEFT JOIN t AS y ON y.value = x.value WHERE x.key = {a}",
]
WIDE_READS = [
    "SELECT * FROM t WHERE value % 3 = {a} % 3",
    "SELECT * FROM t WHERE key = (SELECT min(value) FROM t WHERE key > {a})",
    "SELECT * FROM t AS x WHERE key = {a} AND NOT EXISTS (SELECT 1 FROM t WHERE key = x.value)",
    "SELECT * FROM t WHERE key > {a} ORDER BY key LIMIT 1",
]
WRITES = [
    "UPDATE t SET value = {b} WHERE key = {a} RETURNING *",
    "UPDATE t SET value = {b} WHERE value = {a} RETURNING *",
    "DELETE FROM t WHERE key = {a} RETURNING *",
    "INSERT INTO t VALUES ({a}, {b}) ON CONFLICT DO NOTHING RETURNING *",
    "INSERT INTO t VALUES ({a}, {b}) ON CONFLICT (key) DO UPDATE SET value = excluded.value RETURNING *",
]
EXECUTORS = [{"enable_row_executor": "off"}, {"debug_row_executor": "on"}]


@pytest.fixture(autouse=True)
def tiny_pages_and_short_waits(monkeypatch):
    monkeypatch.setattr("minidb.features.autovacuum.WORTH_ROWS", 3)
    monkeypatch.setattr("minidb.features.compaction.ALLOWANCE_BYTES", 0)
    monkeypatch.setattr("minidb.kernel.storage.heap.SMALLEST_PAGE_ROWS", 2)
    monkeypatch.setattr("minidb.kernel.transactions.transactions.POLL_SECONDS", 0.001)


def ordered(rows):
    return sorted((row if isinstance(row, tuple) else (row,) for row in rows), key=repr)


def run_alone(rows, history):
    """Run a transaction on these rows. Return the rows afterwards, or None if a statement gets another result."""
    with closing(sqlite3.connect(":memory:")) as serial:
        serial.executescript(SCHEMA)
        serial.executemany("INSERT INTO t VALUES (?, ?)", rows)
        agrees = all(ordered(serial.execute(sql)) == result for sql, result in history)
        return ordered(serial.execute("SELECT * FROM t")) if agrees else None


def transaction(chance, keys, reads):
    """Return some reads and writes, some of which may be rolled back to a savepoint."""
    forms = [*chance.choices(reads, k=chance.randint(0, 2)), *chance.choices(WRITES, k=chance.randint(0, 2))]
    chance.shuffle(forms)
    statements = [form.format(a=chance.choice(keys), b=chance.choice(keys)) for form in forms]
    if chance.random() < 0.2:
        statements = ["SAVEPOINT s", *statements[:1], "ROLLBACK TO s", *statements[1:]]
    return [*statements, "COMMIT"]


def check_history(seed, executor, are_disjoint):
    chance = random.Random(seed)
    keys = [range(10 * who, 10 * who + 4) if are_disjoint else range(5) for who in range(3)]
    committed = ordered({key: chance.choice(own) for own in keys for key in own[:3]}.items())
    with closing(Database()) as database:
        options = {"lock_timeout": "1", "enable_seqscan": "off", "enable_hashjoin": "off", **executor}
        admin, *clients = (connect(database, **options) for _ in range(4))
        admin(f"{SCHEMA}; INSERT INTO t VALUES {', '.join(map(str, committed))}")
        running = {}
        for _ in range(60):
            who = chance.randrange(3)
            if who not in running:
                is_weak = chance.random() < 0.15  # a writer at another level must be noticed too
                clients[who](f"BEGIN ISOLATION LEVEL {'READ COMMITTED' if is_weak else 'SERIALIZABLE'}; SELECT")
                statements = transaction(chance, keys[who], READS if are_disjoint else READS + WIDE_READS)
                if is_weak:
                    statements = [WRITES[-1].format(a=chance.choice(keys[who]), b=chance.choice(keys[who])), "COMMIT"]
                running[who] = statements, [], committed
            if chance.random() < 0.1:
                admin("VACUUM t")

            statements, history, at_snapshot = running[who]
            sql = statements.pop(0)
            try:
                history.append((sql, ordered(clients[who](sql))))
            except SqlError as error:
                assert error.state in ("40001", "55P03") and not are_disjoint, (sql, error)
                clients[who]("ROLLBACK")
                del running[who]
                continue
            if sql == "COMMIT":
                del running[who]
                at_commit = run_alone(committed, history)
                assert at_commit is not None or run_alone(at_snapshot, history) == at_snapshot, "it is not serializable"
                committed = committed if at_commit is None else at_commit
                assert ordered(admin("TABLE t")) == committed, "it is not serializable"


@pytest.mark.parametrize("are_disjoint", [False, True], ids=["shared rows", "disjoint rows"])
@settings(max_examples=settings().max_examples // 8)
@given(seed=st.integers(), executor=st.sampled_from(EXECUTORS))
def test_each_history_is_serializable(are_disjoint, seed, executor):
    check_history(seed, executor, are_disjoint)


@pytest.mark.parametrize("part", ["add_predicate", "add_keys"])
def test_the_model_notices_when_validation_is_broken(monkeypatch, part):
    monkeypatch.setattr(predicates.TableReads, part, lambda *_: None)
    with pytest.raises(AssertionError, match="it is not serializable"):
        for seed in range(100):
            check_history(seed, EXECUTORS[0], are_disjoint=False)


# What counts as read


@pytest.fixture
def run(database):
    run = connect(database)
    run("CREATE TABLE t (key int PRIMARY KEY, word text); CREATE TABLE log (key int REFERENCES t)")
    run("CREATE TABLE other (n int)")
    run("INSERT INTO t SELECT key, 'a' FROM generate_series(1, 1000) AS key")
    return run


def conflicts(database, read, write, **options):
    """Whether a transaction that has made these reads fails, after another has committed this write."""
    reader = connect(database, **options)
    reader("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO other VALUES (1)")
    for sql in read.split(";"):
        try:
            reader(sql)
        except SqlError as error:
            assert error.state in ("23503", "23505")
    connect(database)(write)
    try:
        reader("COMMIT")
    except SqlError as error:
        assert error.state == "40001"
        return True
    return False


def update(key, word="'b'"):
    return f"UPDATE t SET word = {word} WHERE key = {key}"


IN_PLAN_CACHE = ";".join(f"SELECT FROM t WHERE key = {key}" for key in range(1, 7))
IN_ZONE = "SET TimeZone = 'Asia/Tokyo'; SELECT FROM t WHERE word = to_timestamp(key)::text; SET TimeZone = UTC"
REDEFINED = "SAVEPOINT s; ALTER TABLE t ALTER word TYPE char(5); SELECT FROM t WHERE key = 1; ROLLBACK TO s"


@pytest.mark.parametrize(
    ("read", "harmless", "harmful"),
    [
        (IN_PLAN_CACHE, update(7), update(5)),
        ("SELECT FROM t WHERE word = 'x'", update(1), update(2, "'x'")),
        ("SELECT FROM t WHERE key = 1 AND random() < 2", update(2), update(1)),
        ("SELECT FROM t WHERE key < 3 AND word = current_schema()", update(3), update(2)),
        ("SELECT FROM t WHERE 10 / length(word) = 0", update(1), update(2, "''")),
        ("SELECT FROM t WHERE word COLLATE \"en_US\" BETWEEN 'b' AND 'd'", update(1, "'E'"), update(1, "'C'")),
        (IN_ZONE, update(1, "'1970-01-01 00:00:01+00'"), update(1, "'1970-01-01 09:00:01+09'")),
        ("SELECT FROM t WHERE key = 0", "INSERT INTO t VALUES (0); DELETE FROM t WHERE key = 0", "TRUNCATE t CASCADE"),
        ("SAVEPOINT s; SELECT FROM t WHERE key = 1; ROLLBACK TO s", update(2), f"{update(1)}; COMMIT; VACUUM"),
        ("INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING", update(2), "DELETE FROM t WHERE key = 1"),
        ("SAVEPOINT s; INSERT INTO t VALUES (1); ROLLBACK TO s", update(2), "DELETE FROM t WHERE key = 1"),
        ("SAVEPOINT s; INSERT INTO log VALUES (0); ROLLBACK TO s", "SELECT", "INSERT INTO t VALUES (0)"),
        (REDEFINED, "SELECT", update(1)),
        ("SET debug_parallel_query = on; SELECT FROM t WHERE key % 2 = 0", update(1), update(2)),
    ],
)
def test_only_a_change_to_what_was_read_is_a_conflict(run, database, read, harmless, harmful):
    assert not conflicts(database, read, harmless)
    assert conflicts(database, read, harmful)


def test_a_foreign_key_check_reads_nothing_that_it_has_not_locked(run, database):
    assert not conflicts(database, "INSERT INTO log VALUES (1)", update(1))


def test_past_a_limit_or_with_the_switch_off_the_whole_table_counts(run, database, monkeypatch):
    assert conflicts(database, IN_PLAN_CACHE, update(7), enable_predicate_reads="off")
    with monkeypatch.context() as patch:
        patch.setattr(predicates, "MOST_BYTES", 5000)
        assert conflicts(database, IN_PLAN_CACHE, update(7))
    monkeypatch.setattr(validation, "MOST_WORK", 15_000)
    assert not conflicts(database, IN_PLAN_CACHE, update(7))
    assert conflicts(database, IN_PLAN_CACHE, "DELETE FROM t WHERE key > 7")


# The commit queue


@contextmanager
def slow_commit(run):
    """Keep a session's transaction validated but not yet visible, as a slow log would."""
    transaction = run.session.block.open()
    transaction.prepare_to_commit()
    try:
        yield
    finally:
        transaction.commit()


def test_a_transaction_is_validated_against_those_that_are_not_visible_yet(run, database):
    other = connect(database)
    for client, mine, theirs in (run, 1, 2), (other, 2, 1):
        client(f"BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM t WHERE key = {theirs}; {update(mine)}")
    with slow_commit(run), pytest.raises(SqlError, match="could not serialize"):
        other("COMMIT")


def test_a_later_writer_does_not_become_visible_before_a_validated_transaction(run, database, eventually):
    """A reader that saw only the later write would come after it, and yet before the transaction that it came after."""
    run(f"BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM t WHERE key = 2; {update(1)}")
    changed = "SELECT key FROM t WHERE word = 'b' ORDER BY key"
    with ThreadPoolExecutor() as pool, slow_commit(run):
        later = pool.submit(connect(database), update(2))
        eventually(lambda: len(database.transactions.committing) == 2)
        assert wait([later], timeout=0.02).not_done
        assert connect(database)(changed) == []
    assert connect(database)(changed) == [1, 2]
