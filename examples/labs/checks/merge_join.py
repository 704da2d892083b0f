"""A merge join. The hash join is the judge of rows, and a watcher on each input sees how the join reads it."""

import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from unittest.mock import patch

import numpy as np
from attrs import define, frozen

from minidb.kernel.executor.batches.hashing import HashTable
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.types.batch import BATCH_ROWS, Batch, combine

from .reports import expect, expect_in_any_order, expect_list, require
from .tools import Database, calls_of, database, insert, work_of

MERGE = {"enable_mergejoin": "on", "enable_hashjoin": "off", "enable_nestloop": "off"}
HASH = {"enable_mergejoin": "off"}
LEFT = [5, 1, 3, 3, None, 9, 3, -2, 7, 3, 3, None, 12]
RIGHT = [3, 3, None, 8, 1, 3, -2, 9, 9, 0, 20, 21]


def small() -> Database:
    return database(
        "CREATE TABLE a (k integer, id integer); CREATE TABLE b (k integer, id integer)",
        insert("a", [(key, number) for number, key in enumerate(LEFT)]),
        insert("b", [(key, number) for number, key in enumerate(RIGHT)]),
    )


@define
class Reading:
    """How a join reads its inputs, which come in batches of `size` rows."""

    size: int
    rows: int = 0
    """The most that it has read of either."""
    joins: int = 0
    after_batch: Callable[[Batch], None] = lambda batch: None


@frozen(eq=False)
class Watched(Operator):
    """Each batch is overwritten as soon as it has expired."""

    child: Operator
    reading: Reading

    @property
    def reuses_memory(self) -> bool:
        return True

    def batches(self, context: Context) -> Iterator[Batch]:
        rows, count = list(self.child.materialized_batches(context)), 0
        for part in combine(rows).split(self.reading.size) if rows else ():
            self.reading.rows = max(self.reading.rows, count := count + len(part))
            yield (lent := part.copy())
            for column in lent.columns:
                if column.is_packed:
                    column.values[:] = np.zeros((), column.values.dtype)


@contextmanager
def watching(size: int) -> Iterator[Reading]:
    operator = import_module("minidb.features.merge_join.operator").MergeJoin
    reading, original = Reading(size), operator.batches

    def batches(join: Operator, context: Context) -> Iterator[Batch]:
        reading.joins += 1
        for batch in original(join.map_children(lambda child: Watched(child, reading)), context):
            require(len(batch), "no empty batch", "one")
            reading.after_batch(batch)
            yield batch

    with patch.object(operator, "batches", batches), calls_of(HashTable, "matches") as probes:
        yield reading
    require(not probes, "no hash table, since the inputs are sorted", "calls of HashTable.matches")
    require(reading.joins, "a plan that runs MergeJoin.batches", "a plan that joins in another way")


def check_rows(db: Database, sql: str, *sizes: int) -> None:
    wanted = db.run(sql, **HASH)
    for size in sizes or [BATCH_ROWS]:
        about = f" -- in batches of {size}" * bool(sizes) + f"\n-- a.k: {LEFT}\n-- b.k: {RIGHT}" * (db is small())
        with watching(size):
            expect_in_any_order(db.run(sql + about, **MERGE), wanted)


def stage1_chosen() -> None:
    """With the other methods off, the plan is a Merge Join."""
    plan = small().plan("SELECT * FROM a JOIN b ON a.k = b.k", **MERGE)
    require("Merge Join" in plan and "Merge Cond" in plan, "'Merge Join' and 'Merge Cond' in the plan", plan)
    require(plan.count("Sort Key") == 2, "a Sort under each side, with its 'Sort Key'", plan)


def stage1_not_chosen() -> None:
    """It is not chosen when it is off, or when there is no equality."""
    for condition, switch in ("a.k = b.k", "off"), ("a.k < b.k", "on"):
        plan = small().plan(f"SELECT * FROM a JOIN b ON {condition}", **MERGE | {"enable_mergejoin": switch})
        require("Merge" not in plan, "another kind of join", plan)


def stage2_inner() -> None:
    """An inner join pairs every two rows with equal keys, and NULL equals nothing."""
    check_rows(small(), "SELECT * FROM a JOIN b ON a.k = b.k")
    check_rows(small(), "SELECT * FROM a JOIN b ON b.k = a.k + 2 AND a.id < b.id")


def stage2_across_batches() -> None:
    """A run of equal keys may go on in the next batch, and a batch is only borrowed."""
    check_rows(small(), "SELECT * FROM a JOIN b ON a.k = b.k", 1, 2, 3, 5)


def stage2_any_keys() -> None:
    """Keys may be several, and of any type."""
    for condition in (
        "a.k = b.k AND a.id % 2 = b.id % 2",
        "a.id % 2 = b.id % 2 AND a.k = b.k",
        "repeat('x', a.id) || a.k = repeat('x', b.id % 4) || b.k",
        "repeat('x', 300 * (a.k % 2)) || a.k = repeat('x', 300 * (b.k % 2)) || b.k",
        "a.k * 1.50 = b.k * 1.5",
        "a.k / 2.0::float8 = b.k::bigint",
        "substr('aBc', a.id % 3 + 1, 1) COLLATE \"en_US\" = substr('aBC', b.id % 3 + 1, 1)",
        "substr('aBc', a.id % 3 + 1, 1) COLLATE utf8mb4_general_ci = substr('AbC', b.id % 3 + 1, 1)",
    ):
        check_rows(small(), f"SELECT * FROM a JOIN b ON {condition}", 3)
    check_rows(small(), "SELECT * FROM a JOIN b ON a.k = b.k JOIN a AS c ON c.id = b.id", 3)


def stage3_outer() -> None:
    """Outer joins keep the rows without a partner."""
    for kind in "LEFT", "RIGHT", "FULL":
        check_rows(small(), f"SELECT * FROM a {kind} JOIN b ON a.k = b.k", 2, 100)
        check_rows(small(), f"SELECT * FROM a {kind} JOIN b ON a.k = b.k AND a.id < b.id", 2)
    for ending in "a.k - 100 = b.k", "a.k + 100 = b.k":  # NULLs come last, so only without them does a side end early
        sides = "(SELECT * FROM a WHERE k > -9) a FULL JOIN (SELECT * FROM b WHERE k > -9) b"
        check_rows(small(), f"SELECT * FROM {sides} ON {ending}", 2)


def stage3_empty() -> None:
    """Either side may be empty."""
    for left, right in ("a", "(SELECT * FROM b WHERE id < 0) b"), ("(SELECT * FROM a WHERE id < 0) a", "b"):
        for kind in "INNER", "LEFT", "FULL":
            check_rows(small(), f"SELECT * FROM {left} {kind} JOIN {right} ON a.k = b.k")


def stage3_semi_and_anti() -> None:
    """EXISTS gives each row that has a partner once, and NOT EXISTS gives the others."""
    for word in "EXISTS", "NOT EXISTS":
        for outer, inner in ("a", "b"), ("b", "a"):  # the planner puts the larger table on the left
            for more in "", " AND a.id < b.id":
                check_rows(
                    small(), f"SELECT * FROM {outer} WHERE {word} (SELECT FROM {inner} WHERE a.k = b.k{more})", 2
                )


def large() -> Database:
    return database("CREATE TABLE big AS SELECT i * 7919 % 200000 AS k FROM generate_series(0::bigint, 199999) i")


SELF_JOIN = "SELECT count(*), sum(one.k - other.k) FROM big one JOIN big other ON one.k = other.k"


def stage4_really_merges() -> None:
    """It moves along both inputs together, and lets go of what it has passed."""
    db, joined = large(), 0
    held: list[int] = []

    def after_batch(batch: Batch) -> None:
        nonlocal joined
        expected = f"at most {3 * BATCH_ROWS:,} rows of an input to be read ahead of those that have been joined"
        require(reading.rows - joined <= 3 * BATCH_ROWS, expected, f"{reading.rows:,} read, and {joined:,} joined")
        joined += len(batch)
        if not tracemalloc.is_tracing():
            tracemalloc.start()
        held.append(tracemalloc.get_traced_memory()[0])

    try:
        with watching(2000) as reading:
            reading.after_batch = after_batch
            expect_list(db.run(SELF_JOIN, **MERGE), [(200_000, 0)], "row")
    finally:
        tracemalloc.stop()
    growth = max(held[len(held) // 2 :]) - max(held[: len(held) // 2])
    require(growth < 400_000, "its memory to stay level", f"{growth:,} bytes more in the second half of the join")


def stage4_in_batches() -> None:
    """It works a batch at a time, and gives many matches out in parts."""
    db, sizes = large(), [0]
    rows: list[Any] = []
    sql = SELF_JOIN + " WHERE one.k < 40000 AND other.k < 40000"
    hash_steps = work_of(lambda: db.run(sql, **HASH)).steps  # first, so that a failure shows the merge join's query
    with watching(BATCH_ROWS):
        steps = work_of(lambda: rows.extend(db.run(sql, **MERGE))).steps
    expect_list(rows, [(40_000, 0)], "row")
    extra = steps - hash_steps
    require(extra < 40_000, "no line of Python for each of 40,000 rows", f"{extra:,} lines more than a hash join runs")
    sides = "(SELECT k / 1000 AS k FROM big WHERE k < 1000)"
    with watching(BATCH_ROWS) as reading:
        reading.after_batch = lambda batch: sizes.append(len(batch))
        expect(db.values(f"SELECT count(*) FROM {sides} one JOIN {sides} other USING (k)", **MERGE), [1_000_000])
    require(max(sizes) <= 4 * BATCH_ROWS, f"batches of about {BATCH_ROWS:,} rows", f"one of {max(sizes):,}")
