"""Fit the constants of the planner's cost model to measured times: `python -m examples.calibrate`.

A plan's cost is a sum of constants, each multiplied by some number of rows. This program times plans of each kind, and
finds the constants with which the costs come closest to those times. It prints them beside the ones that are in
minidb/kernel/planner/costs.py, and changes nothing. Run it on an idle machine.
"""

import argparse
import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import minidb
from examples.arguments import positive
from minidb.kernel.planner import costs

CONSTANTS = [name for name in vars(costs) if name.endswith("_COST")]
NUDGE = 0.02
"""A constant is raised by this fraction, to see how often it counts in a plan's cost."""


class Trial(NamedTuple):
    name: str
    sql: str
    turned_off: tuple[str, ...] = ()
    """The switches that force the plan to be the one that is meant."""


def tables(rows: int) -> str:
    """The column `other` is a permutation, so that an index on it finds rows all over the table."""
    return f"""
        CREATE TABLE big (id int PRIMARY KEY, other int, kind int, amount int, label text);
        INSERT INTO big SELECT n, n * 7919 % {rows}, n % 100, n % 977, 'label ' || n
        FROM generate_series(0::bigint, {rows - 1}) AS n;
        CREATE INDEX ON big (other);
        CREATE TABLE medium AS SELECT * FROM big WHERE id < {rows // 10};
        CREATE TABLE small AS SELECT * FROM big WHERE id < {rows // 100};
        CREATE TABLE tiny AS SELECT * FROM big WHERE id < 100;
        ANALYZE;
        SET max_parallel_workers_per_gather = 0"""


def trials(rows: int) -> Iterator[Trial]:
    for table in "tiny", "small", "medium", "big":
        yield Trial(f"sum {table}", f"SELECT sum(amount) FROM {table}")
        yield Trial(f"four aggregates of {table}", f"SELECT sum(amount), sum(id), max(kind), min(other) FROM {table}")
        yield Trial(f"filter {table}", f"SELECT sum(amount) FROM {table} WHERE kind = 7")
        yield Trial(f"few groups of {table}", f"SELECT kind, sum(amount) FROM {table} GROUP BY kind")
        yield Trial(f"many groups of {table}", f"SELECT other, sum(amount) FROM {table} GROUP BY other")
        yield Trial(f"sort {table}", f"SELECT id FROM {table} ORDER BY amount, other")
        yield Trial(f"top 10 of {table}", f"SELECT id FROM {table} ORDER BY amount LIMIT 10")
    yield Trial("scan big", f"SELECT * FROM big OFFSET {rows}")
    yield Trial("index scan of 5", "SELECT amount FROM big WHERE other < 5", ("seqscan",))
    for count in rows // 1000, rows // 100, rows // 10:
        for column in "id", "other":
            sql = f"SELECT sum(amount) FROM big WHERE {column} < {count}"
            yield Trial(f"index scan of {count} by {column}", sql, ("seqscan",))
    for key in "id", "other":  # keys that lie close together are much quicker, in a hash table and in an index
        for left, right in ("tiny", "tiny"), ("big", "tiny"), ("big", "small"), ("big", "medium"), ("big", "big"):
            join = f"SELECT sum(a.amount), sum(b.amount) FROM {left} a JOIN {right} b ON a.id = b.{key}"
            yield Trial(f"hash join of {left} and {right} on {key}", join, ("indexscan",))
            if left == "big":
                yield Trial(f"index join of {right} to big on {key}", join, ("hashjoin",))
    fan_out = "SELECT sum(a.amount), sum(b.id) FROM medium a JOIN small b ON a.amount = b.amount"
    yield Trial("hash join with many partners", fan_out)
    chain = "SELECT sum(a.amount + c.amount) FROM big a JOIN medium b ON a.amount = b.id JOIN small c ON a.kind = c.id"
    yield Trial("two hash joins", chain)
    for table in "tiny", "small":
        yield Trial(f"nested loop of {table}", f"SELECT sum(a.amount) FROM {table} a JOIN tiny b ON a.kind < b.kind")


def explain(db: minidb.Connection, sql: str, options: str = "") -> Any:
    ((text,),) = db.execute(f"EXPLAIN (FORMAT JSON{options}) {sql}").fetchall()
    return (json.loads(text))[0]["Plan"]


def measure(db: minidb.Connection, trial: Trial, rounds: int) -> tuple[float, list[float]]:
    """Return the least time in microseconds, and the part of the plan's cost that each constant is responsible for."""
    for switch in trial.turned_off:
        db.execute(f"SET enable_{switch} = off")
    time = 1000 * min(explain(db, trial.sql, ", ANALYZE")["Actual Total Time"] for _ in range(rounds))
    cost = explain(db, trial.sql)["Total Cost"]
    parts = []
    for name in CONSTANTS:
        with patch.object(costs, name, getattr(costs, name) * (1 + NUDGE)):
            parts.append(max(explain(db, trial.sql)["Total Cost"] - cost, 0) / NUDGE)
    for switch in trial.turned_off:
        db.execute(f"RESET enable_{switch}")
    return time, parts


def fit(parts: Any, times: Any) -> Any:
    """Return a factor for each constant, with which each row of `parts` adds up to about its time.

    Each step multiplies a factor by the average error of the plans, weighted by how much that constant matters to them.
    The average is geometric, so a cost that is twice too high weighs as much as one that is twice too low.

    >>> fit(np.array([[1.0, 0.0], [1.0, 1.0]]), np.array([2.0, 5.0])).round(2)
    array([2., 3.])
    """
    factors = np.ones(parts.shape[1])
    for _ in range(1000):
        predicted = parts @ factors
        shares = parts * factors / predicted[:, None]
        factors *= np.exp(np.log(times / predicted) @ shares / shares.sum(axis=0))
    return factors


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.calibrate", description=__doc__)
    parser.add_argument("--rows", type=positive(int), default=500_000, help="of the largest table: %(default)s")
    parser.add_argument("--rounds", type=positive(int), default=9, help="default: %(default)s")
    given = parser.parse_args(arguments)

    with closing(minidb.connect(autocommit=True)) as db:
        db.execute(tables(given.rows))
        results = {trial.name: measure(db, trial, given.rounds) for trial in trials(given.rows)}
    times, parts = (np.array(column) for column in zip(*results.values(), strict=True))
    factors = fit(parts, times)

    print("| plan | microseconds | cost | fitted cost |\n| --- | --: | --: | --: |")
    for name, time, own in zip(results, times, parts, strict=True):
        print(f"| {name} | {time:,.0f} | {own.sum():,.0f} | {own @ factors:,.0f} |")
    print("\n| constant | now | fitted |\n| --- | --: | --: |")
    for name, factor in zip(CONSTANTS, factors, strict=True):
        print(f"| {name} | {getattr(costs, name):,.1f} | {getattr(costs, name) * factor:,.1f} |")
    errors = np.exp(np.abs(np.log(parts.sum(axis=1) / times)))
    print(f"\nThe costs are now off by a factor of {np.median(errors):.2f} in the median, {errors.max():.2f} at most.")


if __name__ == "__main__":
    main()
