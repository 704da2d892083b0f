"""Short statements, where minidb has no rows to spread the cost of Python over."""

import re
from functools import partial
from time import perf_counter

from examples.benchmark import memory
from examples.benchmark.bench import Bench, check, note, rows_of
from examples.benchmark.clients import Libpq, run_program
from examples.benchmark.results import megabytes, table
from examples.benchmark.servers import MINIDB, POSTGRES, Engine, running
from examples.postgres import find_program
from examples.timing import Contestant, duration

BALANCES = """SELECT
    (SELECT sum(abalance * (aid % 7 + 1)) FROM pgbench_accounts), (SELECT count(*) FROM pgbench_history),
    (SELECT sum(tbalance) FROM pgbench_tellers), (SELECT sum(bbalance) FROM pgbench_branches)"""
SITUATIONS = {
    "in autocommit": ("SELECT 1", "SELECT 1"),
    "in one transaction": ("BEGIN", "SELECT 1"),
    "beside a forgotten snapshot": ("SELECT 1", "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM counter"),
}
"""What the updating connection runs first, and what another one does."""


def pgbench(bench: Bench) -> None:
    """pgbench at scale 10, with prepared statements unless it says simple: the time for each transaction"""
    bench.require("pgbench")
    for engine in bench.start(MINIDB, POSTGRES):
        unlogged = ["--unlogged-tables"] if engine.name == POSTGRES else []
        _pgbench(engine, "--initialize", "--quiet", f"--scale={bench.size(10)}", *unlogged)
        engine.settle()
    for protocol, bar in ("prepared", 0.45), ("simple", 0.35):
        selecting = partial(_selecting, protocol, bench.size(10_000))
        bench.race(f"pgbench, select only, {protocol}", dict.fromkeys([MINIDB, POSTGRES], selecting), allowances=4)
        bench.compare(POSTGRES, bar=bar)
    for clients, who, bar in (1, "one client", 0.25), (8, "8 clients", 0.15):
        transferring = partial(_transferring, clients, bench.size(1600 // clients))
        bench.race(f"pgbench, TPC-B-like, {who}", dict.fromkeys([MINIDB, POSTGRES], transferring), allowances=4)
        bench.compare(POSTGRES, bar=bar)


def _selecting(protocol: str, transactions: int, engine: Engine) -> Contestant:
    sample = "SELECT aid, bid, abalance FROM pgbench_accounts WHERE aid IN (1, 4242, 100000)"
    time = partial(_transaction_seconds, engine, protocol, "--select-only", f"--transactions={transactions}")
    return Contestant(time, partial(rows_of, engine.connect(), sample))


def _transferring(clients: int, transactions: int, engine: Engine) -> Contestant:
    time = partial(_transaction_seconds, engine, "prepared", f"--client={clients}", f"--transactions={transactions}")
    client = engine.connect()

    def changes() -> list[int]:
        """With one seed, pgbench makes the same transfers on each server."""
        (before,) = client.rows(BALANCES)
        time("--random-seed=1")
        (after,) = client.rows(BALANCES)
        return [int(str(new)) - int(str(old)) for old, new in zip(before, after, strict=True)]

    return Contestant(time, changes)


def _transaction_seconds(engine: Engine, protocol: str, *arguments: str) -> float:
    output = _pgbench(engine, "--no-vacuum", f"--protocol={protocol}", *arguments)
    check("failed transactions: 0 " in output, f"transactions failed on {engine.name}")
    return 1 / float(re.findall(r"tps = ([\d.]+)", output)[0])


def _pgbench(engine: Engine, *arguments: str) -> str:
    return run_program(find_program("pgbench") or "pgbench", *arguments, str(engine.address))


def updates(bench: Bench) -> None:
    """100,000 updates of one row: neither the time nor the memory should run away as dead versions pile up"""
    tenth = bench.size(10_000)
    columns = [_update_often(name, tenth, patience=6 * bench.options.timeout) for name in SITUATIONS]
    rows = zip((f"{tenth * number:,}" for number in range(1, 11)), *columns, strict=True)
    title = "Updates of one row: the time for each, and the resident memory"
    bench.results.sections.append(table(title, ["up to update", *SITUATIONS], rows))


def _update_often(situation: str, tenth: int, patience: float) -> list[str]:
    with running(MINIDB) as engine:
        engine.run("CREATE TABLE counter (id integer PRIMARY KEY, n integer)", "INSERT INTO counter VALUES (1, 0)")
        writer, other = engine.connect(), engine.connect()
        assert isinstance(writer, Libpq) and engine.process
        for client, sql in zip((writer, other), SITUATIONS[situation], strict=True):
            client.run(sql)
        link, cells = writer.connection.pgconn, list[str]()
        link.prepare(b"bump", b"UPDATE counter SET n = n + 1 WHERE id = 1")
        while len(cells) < 10 and patience > 0:
            start = perf_counter()
            for _ in range(tenth):
                link.exec_prepared(b"bump", None)
            seconds = perf_counter() - start
            patience -= seconds
            cells.append(f"{duration(seconds / tenth)}, {megabytes(memory.resident(engine.process))}")
        total = str(tenth * len(cells))
        check(writer.rows("SELECT n FROM counter") == [(total,)], "updates were lost")
        visible = total if situation == "in autocommit" else "0"
        check(other.rows("SELECT n FROM counter") == [(visible,)], "the other connection saw the wrong version")
    note(f"  {situation}: from {cells[0]} to {cells[-1]}")
    return cells + ["stopped (see --timeout)"] * (10 - len(cells))
