"""Three sessions take turns at random, with savepoints, indexes and VACUUM. Dictionaries say what each must see.

Nobody really waits: `lock_timeout` turns a wait into 55P03, and the model predicts those too. Pages, leaves and the
threshold of autovacuum are tiny, so that places are reused all the time. SERIALIZABLE counts whole tables
as read here, so that its failures can be predicted exactly. tests/features/test_serializable.py models its predicates.
"""

from contextlib import ExitStack, closing
from itertools import count, cycle
from typing import ClassVar
from unittest.mock import patch

from attrs import Factory, define, evolve
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from minidb.kernel.errors import SqlError
from minidb.kernel.session.database import Database
from minidb.kernel.storage.btree import BTree
from tests.kernel.session.sessions import connect

WHO = st.integers(0, 2)
KEYS = st.integers(0, 7)
LEVELS = st.sampled_from(["READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])


class RefusedError(Exception):
    """With the SQLSTATEs that are right. There are several if different rows have different faults."""


@define
class Work:
    """What a transaction has done. A savepoint is a copy of this."""

    writes: dict = Factory(dict)
    """By key, the new (version, value), or None."""
    locked: frozenset = frozenset()
    claims_table: bool = False
    has_written: bool = False


@define
class Open:
    level: str
    snapshot: dict
    started: int
    work: Work = Factory(Work)
    savepoints: list = Factory(list)
    has_read: bool = False
    has_begun_to_write: bool = False


class Transactions(RuleBasedStateMachine):
    executor: ClassVar = {"enable_row_executor": "off"}

    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        for name, value in {
            "features.autovacuum.WORTH_ROWS": 3,
            "features.compaction.ALLOWANCE_BYTES": 0,
            "kernel.storage.heap.SMALLEST_PAGE_ROWS": 2,
            "kernel.transactions.transactions.POLL_SECONDS": 0.001,
        }.items():
            self.cleanup.enter_context(patch(f"minidb.{name}", value))
        self.cleanup.enter_context(patch.object(BTree.__init__, "__defaults__", (48, 3, None, 0)))
        database = self.cleanup.enter_context(closing(Database()))
        options = {"lock_timeout": "1", "enable_seqscan": "off", "enable_predicate_reads": "off", **self.executor}
        self.admin, *self.clients = (connect(database, **options) for _ in range(4))
        self.admin("CREATE TABLE t (key int PRIMARY KEY, value text)")
        self.committed, self.open, self.clock = {}, {}, count(1)
        self.last_write = self.last_definition = 0
        self.has_index = False
        self.paths = cycle(["true", "key >= 0", "value >= ''", "key < 9"])

    def teardown(self):
        with self.cleanup:
            for client in self.clients:
                client.session.close()
            self.admin("VACUUM")
            (table,) = self.admin.session.names().tables()
            entries = [sum(len(ids) for ids in index.scan([], [])) for index in table.indexes]
            assert {*entries, len(table.heap.every_version())} == {len(self.committed)}

    # The model

    def view(self, who):
        mine = self.open.get(who)
        base = self.committed if not mine or mine.level == "READ COMMITTED" else mine.snapshot
        return {key: row for key, row in (base | (mine.work.writes if mine else {})).items() if row}

    def others(self, who):
        return [other.work for name, other in self.open.items() if name != who]

    def check_serializable(self, mine):
        if mine.level == "SERIALIZABLE" and mine.has_read and max(self.last_write, self.last_definition) > mine.started:
            raise RefusedError("40001")

    def claim(self, mine, work, writes):
        if mine.level != "READ COMMITTED" and self.last_definition > mine.started:
            raise RefusedError("40001")
        work.claims_table, work.has_written = True, work.has_written or writes
        if writes and not mine.has_begun_to_write:
            self.check_serializable(mine)
            mine.has_begun_to_write = True

    def lock(self, who, work, keys):
        shared = [key for key in keys if key not in work.writes]
        view, faults = self.view(who), set()
        faults |= {"40001" for key in shared if self.committed.get(key) != view[key]}
        faults |= {"55P03" for key in shared for other in self.others(who) if key in other.locked}
        if faults:
            raise RefusedError(*faults)
        work.locked |= set(keys)

    def attempt(self, who, sql, model):
        """Run a statement under a savepoint, in a transaction that is begun for it if need be."""
        if who not in self.open:
            self.begin(who, "READ COMMITTED")
        mine, client = self.open[who], self.clients[who]
        try:
            expected = sorted(model(mine, work := evolve(mine.work, writes={**mine.work.writes})))
            mine.work = work
        except RefusedError as refusal:
            expected = refusal
        client("SAVEPOINT statement")
        try:
            assert sorted(client(sql)) == expected
        except SqlError as error:
            assert isinstance(expected, RefusedError) and error.state in expected.args
            client("ROLLBACK TO statement")
        client("RELEASE statement")

    # The moves

    @initialize()
    def fill(self):
        self.insert(0, {0, 1, 2, 3, 4}, 1)
        self.end(0, commit=True)

    @rule(who=WHO, level=LEVELS)
    def begin(self, who, level):
        if who not in self.open:
            self.clients[who](f"BEGIN ISOLATION LEVEL {level}; SELECT 1")
            self.open[who] = Open(level, self.committed, next(self.clock))

    @rule(who=WHO, commit=st.sampled_from([True, True, False]))
    def end(self, who, commit):
        if mine := self.open.pop(who, None):
            expected = actual = None
            try:
                if commit and mine.work.has_written:
                    self.check_serializable(mine)
                    self.committed = {key: row for key, row in (self.committed | mine.work.writes).items() if row}
                    self.last_write = next(self.clock)
            except RefusedError:
                expected = "40001"
            try:
                self.clients[who]("COMMIT" if commit else "ROLLBACK")
            except SqlError as error:
                actual = error.state
            assert actual == expected

    @rule(who=WHO, keys=st.sets(KEYS, min_size=1, max_size=3), length=st.sampled_from([1, 30, 300]))
    def insert(self, who, keys, length):
        # If another transaction has inserted a key and deleted it again, we wait unless VACUUM has removed it.
        withdrawn = {key for other in self.others(who) for key, row in other.writes.items() if not row}
        if keys & (withdrawn - self.committed.keys()):
            return

        def model(mine, work):
            self.claim(mine, work, writes=True)
            present = self.committed | work.writes
            in_doubt = {key for other in self.others(who) for key in other.writes}
            if any(key in in_doubt and key not in work.writes for key in keys):
                raise RefusedError("55P03", *["23505", "40001"] * any(present.get(key) for key in keys))
            if any(present.get(key) for key in keys):
                self.check_serializable(mine)
                raise RefusedError("23505")
            work.writes |= {key: (next(self.clock), "x" * length) for key in keys}
            return []

        rows = ", ".join(f"({key}, repeat('x', {length}))" for key in keys)
        self.attempt(who, f"INSERT INTO t VALUES {rows}", model)

    @rule(who=WHO, low=KEYS, more=st.integers(0, 3), verb=st.sampled_from(["UPDATE", "UPDATE", "DELETE", "SELECT"]))
    def change(self, who, low, more, verb):
        def model(mine, work):
            mine.has_read = True
            self.claim(mine, work, writes=verb != "SELECT")
            rows = {key: value for key, (_, value) in self.view(who).items() if low <= key <= low + more}
            self.lock(who, work, rows)
            if verb == "UPDATE":
                rows = {key: value + "y" for key, value in rows.items()}
            if verb != "SELECT":
                work.writes |= {key: (next(self.clock), rows[key]) if verb == "UPDATE" else None for key in rows}
            return rows.items()

        where = f"WHERE key BETWEEN {low} AND {low + more}"
        statements = {
            "UPDATE": f"UPDATE t SET value = value || 'y' {where} RETURNING *",
            "DELETE": f"DELETE FROM t {where} RETURNING *",
            "SELECT": f"SELECT * FROM t {where} FOR UPDATE",
        }
        self.attempt(who, statements[verb], model)

    @rule(who=WHO, verb=st.sampled_from(["SAVEPOINT", "SAVEPOINT", "ROLLBACK TO", "RELEASE"]))
    def savepoint(self, who, verb):
        if (mine := self.open.get(who)) and (mine.savepoints or verb == "SAVEPOINT"):
            self.clients[who](f"{verb} point")
            if verb == "SAVEPOINT":
                mine.savepoints.append(mine.work)
            elif verb == "RELEASE":
                mine.savepoints.pop()
            else:
                mine.work = mine.savepoints[-1]

    @rule(who=WHO, low=KEYS, verb=st.sampled_from(["UPDATE", "DELETE"]))
    def think_better(self, who, low, verb):
        """Chance alone seldom makes this sequence, in which only the savepoint needs some of the versions."""
        self.change(who, low, 1, "UPDATE")
        self.savepoint(who, "SAVEPOINT")
        self.change(who, low, 3, verb)
        self.each_sees_its_own_view_by_some_path()
        self.vacuum()
        self.savepoint(who, "ROLLBACK TO")

    @rule()
    def vacuum(self):
        self.admin("VACUUM t")

    @rule(full=st.booleans())
    def redefine(self, full):
        sql = (
            "VACUUM FULL" if full else "DROP INDEX by_value" if self.has_index else "CREATE INDEX by_value ON t (value)"
        )
        is_held = any(work.claims_table for work in self.others(None))
        try:
            self.admin(sql)
        except SqlError as error:
            assert is_held and error.state == "55P03"
        else:
            assert not is_held
            self.has_index, self.last_definition = self.has_index ^ (not full), next(self.clock)

    @invariant()
    def each_sees_its_own_view_by_some_path(self):
        for who, client in enumerate(self.clients):
            expected = sorted((key, value) for key, (_, value) in self.view(who).items())
            assert sorted(client(f"SELECT * FROM t WHERE {next(self.paths)}")) == expected
            if who in self.open:
                self.open[who].has_read = True

    @invariant()
    def just_the_right_rows_are_locked(self):
        free = set(self.committed).difference(*(work.locked for work in self.others(None)))
        assert set(self.admin("SELECT key FROM t FOR UPDATE SKIP LOCKED")) == free


class TransactionsInRows(Transactions):
    executor: ClassVar = {"debug_row_executor": "on"}


TestInBatches, TestInRows = Transactions.TestCase, TransactionsInRows.TestCase
TestInBatches.settings = settings(max_examples=settings().max_examples // 4, stateful_step_count=50)
TestInRows.settings = TestInBatches.settings
