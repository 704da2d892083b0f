"""Whatever fails, and whenever, each acknowledged commit comes back, and any other is whole or absent."""

import copy
import threading
import time
from contextlib import closing, suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.features.durability import database as durable
from minidb.features.durability import log
from minidb.features.durability.records import Kind
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError
from minidb.kernel.session.session import Session
from tests.features.durability.simulated_disk import LOG, PATH, SimulatedDisk, open_on, query, run

FAULTS = ["crash", "error", "full"]


@pytest.fixture(autouse=True, scope="module")
def small_sizes():
    """Small transactions then take several writes and grow the log. Nothing happens in the background."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(log, "SPARE_BYTES", 300)
        patch.setattr(durable, "WRITE_BYTES", 40)
        patch.setattr(durable.DurableDatabase, "_sync_soon", lambda self: None)
        yield


# The model is a dictionary of tables, each a dictionary of rows. An action changes it, and returns the SQL for that.


def create(tables, name, key):
    if name in tables:
        return insert(tables, name, key)
    tables[name] = {key: "first"}
    return f"CREATE TABLE {name} (k int PRIMARY KEY, v text); INSERT INTO {name} VALUES ({key}, 'first')"


def insert(tables, name, key):
    first = max(tables[name], default=0) + 1
    tables[name] |= {k: "é" * (k % 3 * key * 30) or None for k in range(first, first + key + 1)}
    value = f"nullif(repeat('é', k % 3 * {key * 30}), '')"
    return f"INSERT INTO {name} SELECT k, {value} FROM generate_series({first}, {first + key}) AS k"


def update(tables, name, key):
    tables[name] = {k: f"set {key}" if k % 3 == key % 3 else v for k, v in tables[name].items()}
    return f"UPDATE {name} SET v = 'set {key}' WHERE k % 3 = {key % 3}"


def delete(tables, name, key):
    tables[name] = {k: v for k, v in tables[name].items() if k % 4 != key % 4}
    return f"DELETE FROM {name} WHERE k % 4 = {key % 4}"


def undone(tables, name, key):
    return f"SAVEPOINT s; UPDATE {name} SET v = 'undone'; TRUNCATE {name}; ROLLBACK TO s"


def truncate(tables, name, key):
    tables[name] = {}
    return f"TRUNCATE {name}"


def rewrite(tables, name, key):
    return f"ALTER TABLE {name} ALTER k TYPE {'bigint' if key % 2 else 'int'}"


def rename(tables, name, key):
    other = "b" if name == "a" else "a"
    tables[other] = tables.pop(name)
    return f"DROP TABLE IF EXISTS {other}; ALTER TABLE {name} RENAME TO {other}"


ACTIONS = [create, insert, insert, update, update, delete, delete, undone, truncate, rewrite, rename]
EVENTS = ["checkpoint", "busy checkpoint", "vacuum", "reopen", "kill", "nextval", "database"]


class Run:
    """Plays events on a disk, and keeps every state that recovery may rightly come back with."""

    def __init__(self, disk, state=None):
        self.disk = disk
        self.state = state or {"tables": {}, "databases": {"minidb", "postgres"}}
        self.allowed = [self.state]
        self.drawn = 0
        self.database = None

    def play(self, events):
        try:
            self.database = open_on(self.disk)
        except SqlError:
            assert self.disk.has_failed
            return self
        for event in events:
            try:
                self._happen(event) if isinstance(event, str) else self._transaction(*event)
            except SqlError as error:
                assert self.disk.has_failed and error.state in ("58030", "53100"), error
                if event in ("reopen", "kill") or self.disk.fault == "crash":
                    break
                assert contents(self.database) == self.state
        self.database.abandon()
        return self

    def _transaction(self, waits, actions):
        state = copy.deepcopy(self.state)
        tables = state["tables"]
        script = [(action if name in tables else create)(tables, name, key) for action, name, key in actions]
        self._commit(f"BEGIN; SET LOCAL synchronous_commit = {waits}; {';'.join(script)}; COMMIT", state, waits)

    def _commit(self, sql, state, waits=True):
        self.allowed.append(state)
        rows = query(self.database, sql)
        if waits and state != self.state:  # as in PostgreSQL, a commit that has written nothing syncs nothing
            self.allowed = [state]
        self.state = state
        return rows

    def _happen(self, event):
        match event:
            case "checkpoint" | "vacuum":
                query(self.database, event)
            case "busy checkpoint":
                self._checkpoint_during_commit()
            case "reopen" | "kill":
                self.database.close() if event == "reopen" else self.database.abandon()
                self.database = open_on(self.disk)
                self.state = contents(self.database)
                assert self.state in self.allowed
            case "nextval":
                query(self.database, "CREATE SEQUENCE IF NOT EXISTS s")
                ((number,),) = query(self.database, "SELECT nextval('s')")
                assert number > self.drawn
                self.drawn = number
            case "database":
                verb = "DROP" if "other" in self.state["databases"] else "CREATE"
                self._commit(f"{verb} DATABASE other", self.state | {"databases": self.state["databases"] ^ {"other"}})

    def _checkpoint_during_commit(self):
        """Commit once the checkpoint has its snapshot, and is starting its draft."""

        def commit(kind):
            usual(kind)
            if kind == "create":
                self.disk.before_step = usual
                self._transaction(True, [(update, "a", 1), (insert, "a", 2)])

        self._transaction(True, [(insert, "a", 1)])
        usual, self.disk.before_step = self.disk.before_step, commit
        try:
            query(self.database, "CHECKPOINT")
        finally:
            self.disk.before_step = usual

    def check(self, disk):
        """Recover, and return what was found."""
        database = open_on(disk)
        found = contents(database)
        assert found in self.allowed
        if self.drawn:
            assert query(database, "BEGIN; SELECT nextval('s')")[0][0] > self.drawn
        database.abandon()
        return found


def contents(database):
    tables = {}
    for table in database.catalogs["minidb"].at().every(Table):
        rows = query(database, f"TABLE {table.name}")
        tables[table.name] = dict(rows)
        assert len(rows) == len(tables[table.name])
    return {"tables": tables, "databases": set(database.catalogs)}


FIRST_DAY = [
    (True, [(create, "a", 1), (insert, "a", 5)]),
    "nextval",
    (True, [(delete, "a", 2)]),
    "reopen",
    (False, [(update, "a", 1)]),
    "busy checkpoint",
    "database",
    (True, [(rename, "a", 0), (delete, "b", 3)]),
]
AFTER_A_CRASH = [(True, [(update, "b", 2)]), "reopen"]


@pytest.fixture(scope="module", params=["first day", "after a crash"])
def day(request):
    """The files at its start, what they hold, and its events."""
    if request.param == "first day":
        return {}, None, FIRST_DAY
    earlier = Run(SimulatedDisk()).play(FIRST_DAY)
    return earlier.disk.files(), earlier.state, AFTER_A_CRASH


def test_a_crash_at_each_step_in_turn(day):
    files, state, events = day
    played, moments = Run(disk := SimulatedDisk(files), state), []

    def note(kind):
        for left in disk.files(), *(disk.after_power_cut(dice, chance) for chance in (0, 0.5, 0.9)):
            moments.append((left, played.allowed.copy(), played.drawn))

    dice, disk.before_step = Random(0), note
    played.play(events)
    assert {"write", "sync", "rename", "remove", "sync folder"} <= set(disk.steps)
    for number, moment in enumerate(moments):
        if moment not in moments[max(number - 8, 0) : number]:
            left, played.allowed, played.drawn = moment
            played.check(SimulatedDisk(left))


@pytest.mark.parametrize("fault", ["error", "full"])
def test_a_failure_at_each_step_in_turn(day, fault):
    files, state, events = day
    disk = Run(SimulatedDisk(files), state).play(events).disk
    for step in disk.growing_steps[::3] if fault == "full" else range(len(disk.steps)):
        played = Run(SimulatedDisk(files, step, fault), state).play(events)
        played.check(SimulatedDisk(played.disk.after_power_cut(Random(step))))


TRANSACTIONS = st.tuples(
    st.sampled_from([True, True, False]),
    st.lists(st.tuples(st.sampled_from(ACTIONS), st.sampled_from("aab"), st.integers(0, 6)), min_size=1, max_size=3),
)
LIFE = st.tuples(
    st.lists(TRANSACTIONS | st.sampled_from(EVENTS), min_size=2, max_size=8),
    st.integers(0, 60),
    st.sampled_from(FAULTS),
)


@settings(max_examples=settings().max_examples // 2)
@given(lives=st.lists(LIFE, min_size=1, max_size=3), seed=st.integers(0, 2**32))
def test_any_history_with_any_faults(lives, seed):
    """Each life of the process ends in a fault. The power is then cut, or stays on."""
    dice, disk, state = Random(seed), SimulatedDisk(), None
    for events, step, fault in lives:
        played = Run(disk.restart(step, fault), state).play(events)
        if fault == "error" or dice.random() < 0.7:
            disk = SimulatedDisk(disk.after_power_cut(dice))
        state = played.check(disk.restart())


def test_a_full_disk_fails_one_commit_and_later_ones_succeed():
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, "CREATE TABLE t (v text); INSERT INTO t VALUES ('kept')")
        disk.restart(0, "full")
        for sql in f"COMMENT ON TABLE t IS '{'x' * 999}'", "INSERT INTO t VALUES (repeat('x', 9999))", "CHECKPOINT":
            with pytest.raises(SqlError, match="No space left") as caught:
                query(database, sql)
            assert caught.value.state == "53100"
        assert set(disk.files()) == {PATH, LOG}
        disk.restart()
        query(database, "INSERT INTO t VALUES ('later')")
        assert query(open_on(SimulatedDisk(disk.files())), "TABLE t") == [("kept",), ("later",)]


def test_after_a_failed_sync_there_are_only_reads():
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, "CREATE TABLE t AS SELECT 1")

        def fail(kind):
            if kind == "sync":
                disk.before_step = lambda kind: None
                raise OSError(5, "Input/output error")

        disk.before_step = fail
        with pytest.raises(SqlError, match="Input/output error"):
            query(database, "INSERT INTO t VALUES (2)")
        files = disk.files()
        for sql in "INSERT INTO t VALUES (3)", "CHECKPOINT", "CREATE DATABASE d", "DROP TABLE t":
            with pytest.raises(SqlError, match="takes no more writes"):
                query(database, sql)
        assert query(database, "TABLE t") == [(1,)]
        assert "d" not in database.catalogs
        with pytest.raises(SqlError, match="takes no more writes"):
            database.close()
    assert disk.files() == files


def test_a_commit_is_not_visible_until_it_is_synced_and_others_share_the_next_sync():
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, "CREATE TABLE t (n int)")
        may_sync = threading.Event()
        disk.restart().before_step = lambda kind: kind == "sync" and may_sync.wait()
        writers = [threading.Thread(target=query, args=[database, f"INSERT INTO t VALUES ({n})"]) for n in range(8)]
        for writer in writers:
            writer.start()
        while sum(record.kind == Kind.COMMIT for _, record in database.last_records(99)) < 9:
            time.sleep(0.01)
        assert query(database, "TABLE t") == []
        may_sync.set()
        for writer in writers:
            writer.join()
        assert disk.steps.count("sync") <= 2
        assert len(query(open_on(SimulatedDisk(disk.after_power_cut(Random(1)))), "TABLE t")) == 8


def test_racing_writers_ddl_and_checkpoints():
    """At random moments the power is cut in a copy of the world, which must have every commit acknowledged so far."""
    database = open_on(disk := SimulatedDisk())
    query(database, "CREATE TABLE a (n int); CREATE TABLE b (n int); CREATE VIEW v AS TABLE a UNION ALL TABLE b")
    query(database, "CREATE TABLE counter AS SELECT k, 0 AS n FROM generate_series(0, 2) AS k")
    acknowledged, copies, failures = [0, 0, 0], [], []

    def count(k):
        level = "SERIALIZABLE" if k else "READ COMMITTED"
        with suppress(SqlError):  # a serialization failure
            query(database, f"BEGIN ISOLATION LEVEL {level}; UPDATE counter SET n = n + 1 WHERE k = {k}; COMMIT")
            acknowledged[k] += 1

    def swing(name):
        query(database, f"ALTER TABLE {name} RENAME TO {name}2")
        query(database, f"ALTER TABLE {name}2 RENAME TO {name}")

    def checkpoint(_):
        query(database, "CHECKPOINT")
        known = acknowledged.copy()
        copies.append((known, disk.after_power_cut(Random(len(copies)))))

    def repeat(work, argument):
        try:
            for _ in range(15):
                work(argument)
        except Exception as error:
            failures.append(error)

    disk.before_step = lambda kind: time.sleep(0.001 * (kind == "sync"))
    jobs = [(count, 0), (count, 1), (count, 2), (swing, "a"), (swing, "b"), (checkpoint, None)]
    threads = [threading.Thread(target=repeat, args=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not failures and acknowledged[0] == 15
    for known, files in [*copies, (acknowledged, disk.files())]:
        found = query(open_on(SimulatedDisk(files)), "TABLE v; SELECT n FROM counter ORDER BY k")
        assert all(least <= n <= most for least, (n,), most in zip(known, found, acknowledged, strict=True))


def test_a_checkpoint_leaves_out_open_transactions_which_can_still_commit():
    with closing(open_on(disk := SimulatedDisk())) as database, closing(Session(database)) as session:
        query(database, "CREATE TABLE t AS VALUES (1), (2)")
        run(session, "BEGIN; DELETE FROM t WHERE column1 = 1; INSERT INTO t VALUES (3); CREATE TABLE u AS TABLE t")
        query(database, "CHECKPOINT")
        assert query(open_on(SimulatedDisk(disk.files())), "TABLE t") == [(1,), (2,)]
        run(session, "COMMIT")
        assert query(open_on(SimulatedDisk(disk.files())), "TABLE t UNION ALL TABLE u") == [(2,), (3,)] * 2
