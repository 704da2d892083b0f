"""TPC-H, planning and start-up. TPC-H has primary keys, an index on each foreign key, and fresh statistics."""

import math
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from time import monotonic
from typing import Any

from examples import tpch as dataset
from examples.benchmark.bench import Bench, check, query, rows_of
from examples.benchmark.clients import Client, Rows
from examples.benchmark.results import Ratio, table
from examples.benchmark.servers import DUCKDB, MINIDB, POSTGRES, SQLITE, Engine
from examples.timing import Contestant, Spread, race, timer

FULL_SCALE = 0.1
SETTINGS: dict[str, dict[str, Any]] = {MINIDB: {"enable_plan_cache": "off"}, POSTGRES: {"jit": "off"}}
"""Both parse and plan each query every time. Compiling would take PostgreSQL longer than these queries do."""
Times = dict[str, list[float]]
"""Each contestant's median seconds for each query."""


def tpch(bench: Bench) -> None:
    """TPC-H"""
    scale = _scale(bench)
    with dataset.generated_rows(scale) as files:
        engines = bench.start(MINIDB, POSTGRES, SQLITE, DUCKDB)
        loading = [f"{engine.name} {timer(partial(_load, bench, engine, files))():.1f} s" for engine in engines]
    clients = {each.name: each.connect(**SETTINGS.get(each.name, {})) for each in engines}
    times = _time_queries(bench, clients, same_rows=True)
    _report(bench, f"TPC-H at scale {scale:g}, in milliseconds", times, MINIDB, POSTGRES)
    bench.results.sections.append(f"Loading took: {', '.join(loading)}.")
    for peer in POSTGRES, SQLITE, DUCKDB:
        speeds = [theirs / ours for ours, theirs in zip(times[MINIDB], times.get(peer, []), strict=False)]
        speed = Spread(geometric_mean(speeds), min(speeds), max(speeds)) if speeds else None
        bench.results.ratios.append(
            Ratio("TPC-H, mean and range of its queries", peer, None, speed, bench.why_missing(peer))
        )


def growth(bench: Bench) -> None:
    """TPC-H on minidb, with ten times the data"""
    clients = {}
    for scale in _scale(bench), 10 * _scale(bench):
        with dataset.generated_rows(scale) as files:
            (engine,) = bench.start(MINIDB)
            _load(bench, engine, files)
            clients[f"scale {scale:g}"] = engine.connect(**SETTINGS[MINIDB])
    small, large = clients
    _report(bench, "Growth of TPC-H, in milliseconds", _time_queries(bench, clients, same_rows=False), large, small)


def planning(bench: Bench) -> None:
    """EXPLAIN of a join of 64 tables"""
    numbers = range(64)
    for engine in bench.start(MINIDB, POSTGRES):
        engine.run(*(f"CREATE TABLE j{n} AS SELECT n a, n b FROM generate_series(1, {10 + n}) AS n" for n in numbers))
        engine.settle()
    tables = ", ".join(f"j{n}" for n in numbers)
    for shape, partners in ("chain", numbers), ("star", [0] * len(numbers)):
        conditions = " AND ".join(f"j{partner}.b = j{n}.a" for partner, n in zip(partners, numbers[1:], strict=False))
        sql = f"SELECT count(*) FROM {tables} WHERE {conditions}"
        explain = partial(query, f"EXPLAIN {sql}", partial(rows_of, sql=sql))
        bench.race(
            f"planning a {shape} of 64 tables", {name: explain(**settings) for name, settings in SETTINGS.items()}
        )
        bench.compare(POSTGRES)


def start(bench: Bench) -> None:
    """Start-up: minidb -c 'select 1'"""
    warm = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installed package has its bytecode

    def python(*arguments: str) -> Contestant:
        run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True, env=warm)
        return Contestant(timer(run), lambda: run().stdout.split()[-1])

    ours, floor = python("-m", "minidb", "--csv", "-c", "select 1"), python("-c", "import numpy; print(1)")
    bench.race("start-up", {MINIDB: ours, "import numpy": floor})
    bench.compare("import numpy", bar=0.25)


def _scale(bench: Bench) -> float:
    return max(FULL_SCALE * bench.options.scale, dataset.SMALLEST_SCALE)


def _load(bench: Bench, engine: Engine, files: dict[str, Path]) -> None:
    engine.run(*dataset.create_tables(bench.options.data))
    for name, path in files.items():
        engine.connect().copy_file(name, path)
    engine.run(*dataset.CREATE_INDEXES, "ANALYZE")
    engine.settle()


def _time_queries(bench: Bench, clients: Mapping[str, Client], same_rows: bool) -> Times:
    options, times = bench.options, {name: list[float]() for name in clients}
    for number in dataset.QUERY_NUMBERS:
        statements = dataset.query(options.data, number)
        answers = {name: _answer(client, statements, options.timeout) for name, client in clients.items()}
        finished = {name: rows for name, rows in answers.items() if rows is not None}
        for name, rows in finished.items() if same_rows and MINIDB in finished else ():
            check(_agree(finished[MINIDB], rows, exactly=name == POSTGRES), f"the rows of {name} differ for Q{number}")
        timers = {name: timer(partial(_run, clients[name], statements)) for name in finished}
        result = race(timers, options.rounds, options.allowance / 20)
        for name in clients:
            times[name].append(result.time(name).median if name in finished else options.timeout)
    return times


def _report(bench: Bench, title: str, times: Times, subject: str, reference: str) -> None:
    """A row for each query, which ends in the subject's time divided by the reference's."""
    timeout = bench.options.timeout
    columns = {
        name: [(">" if each == timeout else "") + f"{each * 1000:,.1f}" for each in (*seconds, geometric_mean(seconds))]
        for name, seconds in times.items()
    }
    if reference in times:
        ratios = [ours / theirs for ours, theirs in zip(times[subject], times[reference], strict=True)]
        columns[f"{subject} over {reference}"] = [f"{ratio:.2f}" for ratio in (*ratios, geometric_mean(ratios))]
    labels = [*(f"Q{number}" for number in dataset.QUERY_NUMBERS), "geometric mean"]
    bench.results.sections.append(table(title, ["query", *columns], zip(labels, *columns.values(), strict=True)))
    if any(timeout in seconds for seconds in times.values()):
        bench.results.sections.append(f"A query marked > was stopped, and counts as {timeout:g} s (see --timeout).")


def _run(client: Client, statements: list[str]) -> None:
    for statement in statements:
        client.run(statement)


def _answer(client: Client, statements: list[str], timeout: float) -> Rows | None:
    """The rows of the SELECT among the statements, or None if it takes too long."""
    rows = None
    for statement in statements:
        if dataset.is_select(statement):
            rows = _rows_in_time(client, statement, timeout)
        else:
            client.run(statement)
    return rows


def _rows_in_time(client: Client, sql: str, seconds: float) -> Rows | None:
    deadline, alarm = monotonic() + seconds, threading.Timer(seconds, client.interrupt)
    alarm.start()
    try:
        return client.rows(sql)
    except Exception:  # each engine has its own for an interrupted query
        if monotonic() < deadline:
            raise
        return None
    finally:
        alarm.cancel()
        alarm.join()


def _agree(expected: Rows, got: Rows, exactly: bool) -> bool:
    """Rows that tie under ORDER BY may come in any order, so both sides are sorted."""
    if exactly:
        return sorted(expected, key=repr) == sorted(got, key=repr)
    ours, theirs = ([value for row in sorted(map(_loose, rows)) for value in row] for rows in (expected, got))
    return len(ours) == len(theirs) and all(
        text == other_text and math.isclose(number, other_number, rel_tol=1e-9)
        for (text, number), (other_text, other_number) in zip(ours, theirs, strict=True)
    )


def _loose(row: Sequence[object]) -> list[tuple[str, float]]:
    """The other engines do not pad a char, and round numbers in their own ways."""
    values = []
    for value in row:
        try:
            values.append(("", float(str(value))))
        except ValueError:
            values.append((str(value).rstrip(), 0.0))
    return values
