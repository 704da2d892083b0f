"""Threads that really race, switched as often as Python allows, while keys, indexes and VACUUM must all hold.

RACE_TURNS=400 runs it for longer.
"""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from minidb.kernel.errors import SqlError
from tests.kernel.session.sessions import connect

TURNS = int(os.environ.get("RACE_TURNS", "40"))
LEVELS = "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"


@pytest.fixture(autouse=True)
def restless(monkeypatch):
    monkeypatch.setattr("minidb.features.autovacuum.WORTH_ROWS", 4)
    monkeypatch.setattr("minidb.features.autovacuum.QUICK_ROWS", 8)
    monkeypatch.setattr("minidb.features.compaction.ALLOWANCE_BYTES", 0)
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def race(database, turn, expected_errors, threads=6):
    """Call `turn(run, random)` from several sessions, and return what the calls that had no error gave."""

    def client(seed):
        run, chance, outcomes = connect(database), random.Random(seed), []
        for _ in range(TURNS):
            try:
                outcomes.append(turn(run, chance))
            except SqlError as error:
                if error.state not in expected_errors.split():
                    raise
                run("ROLLBACK")
        return outcomes

    with ThreadPoolExecutor(threads) as pool:
        return [outcome for outcomes in pool.map(client, range(threads)) for outcome in outcomes]


def test_no_increment_is_lost_and_none_fails(database):
    run = connect(database)
    run("CREATE TABLE t (key int PRIMARY KEY, n int)")

    def turn(run, chance):
        key = chance.randrange(3)
        if chance.random() < 0.05:
            run(
                chance.choice(
                    ["VACUUM", "VACUUM FULL", "CREATE INDEX IF NOT EXISTS i ON t (n)", "DROP INDEX IF EXISTS i"]
                )
            )
        taken = sum(run(f"DELETE FROM t WHERE key = {key} RETURNING n")) if chance.random() < 0.3 else 0
        run(f"INSERT INTO t VALUES ({key}, {taken + 1}) ON CONFLICT (key) DO UPDATE SET n = t.n + excluded.n")
        return 1 + len(run(f"UPDATE t SET n = n + 1 WHERE key = {key} RETURNING n"))

    assert [sum(race(database, turn, expected_errors=""))] == run("SELECT sum(n) FROM t")


def test_no_snapshot_ever_has_an_orphan_or_a_duplicate(database):
    connect(database)("""
        CREATE TABLE parent (id int PRIMARY KEY, n int);
        CREATE TABLE child (parent int REFERENCES parent, name int UNIQUE);
        CREATE TABLE pet (parent int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE)
    """)
    moves = [
        *["INSERT INTO parent VALUES ({}, 0)", "INSERT INTO child VALUES ({}, {})", "INSERT INTO pet VALUES ({})"] * 2,
        *["DELETE FROM parent WHERE id = {}", "DELETE FROM child WHERE parent <= {}", "UPDATE parent SET n = n + 1"],
        *["UPDATE parent SET id = {} WHERE id = {}", "UPDATE child SET parent = {} WHERE name = {}"],
        "SAVEPOINT s; DELETE FROM parent WHERE id = {}; ROLLBACK TO s",
    ]

    def turn(run, chance):
        run(f"BEGIN ISOLATION LEVEL {chance.choice(LEVELS[:1] * 2 + LEVELS)}")
        for move in chance.sample(moves, 2):
            run(move.format(chance.randrange(4), chance.randrange(4)))
        run("COMMIT")
        return run("""
            SELECT parent FROM (SELECT parent FROM child UNION SELECT parent FROM pet) s
            WHERE parent NOT IN (SELECT id FROM parent)
            UNION SELECT id FROM parent GROUP BY id HAVING count(*) > 1
            UNION SELECT name FROM child GROUP BY name HAVING count(*) > 1
        """)

    faults = race(database, turn, expected_errors="23503 23505 40001 40P01")
    assert faults and not any(faults)


def test_serializable_transactions_count_as_if_one_ran_after_another(database):
    run = connect(database)
    run("CREATE TABLE a (n bigint); CREATE TABLE b (n bigint)")

    def turn(run, chance):
        (seen,) = run("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM (TABLE a UNION ALL TABLE b) s")
        run(f"INSERT INTO {chance.choice('ab')} VALUES ({seen}); COMMIT")

    commits = len(race(database, turn, expected_errors="40001"))
    assert commits and sorted(run("TABLE a UNION ALL TABLE b")) == list(range(commits))


def test_serializable_transactions_count_each_group_as_if_one_ran_after_another(database):
    run = connect(database)
    run("CREATE TABLE t (kind int, n bigint, changes int); CREATE INDEX ON t (kind)")

    def turn(run, chance):
        kind = chance.randrange(3)
        (seen,) = run(f"BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t WHERE kind = {kind}")
        run(f"INSERT INTO t VALUES ({kind}, {seen}, 0); COMMIT")
        run(f"UPDATE t SET changes = changes + 1 WHERE kind = {kind} AND n = {seen}")  # this keeps VACUUM busy
        return kind

    kinds = race(database, turn, expected_errors="40001")
    for kind in range(3):
        assert sorted(run(f"SELECT n FROM t WHERE kind = {kind}")) == list(range(kinds.count(kind)))


def test_each_job_of_a_queue_is_taken_once(database):
    run = connect(database)
    run(f"CREATE TABLE job AS SELECT generate_series(1, {6 * TURNS}) id, false AS is_taken")
    take = "SELECT id FROM job WHERE NOT is_taken ORDER BY id LIMIT 1 FOR UPDATE"

    def turn(run, chance):
        skip = chance.choice(["", "SKIP LOCKED"])
        return run(f"UPDATE job SET is_taken = true WHERE id = ({take} {skip}) RETURNING id")

    taken = [job for jobs in race(database, turn, expected_errors="") for job in jobs]
    assert sorted(taken) == list(range(1, 6 * TURNS + 1))
