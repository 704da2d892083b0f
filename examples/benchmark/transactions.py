"""SERIALIZABLE, a catalog of many tables, recursion in small steps, and `executemany`."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import minidb
from examples.benchmark.bench import Bench, check, note, query
from examples.benchmark.clients import run_program
from examples.benchmark.results import table
from examples.benchmark.servers import MINIDB, POSTGRES, SQLITE, Engine
from examples.postgres import find_program
from examples.timing import Contestant, duration, timer
from minidb.features import load_features
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.tools import cli
from minidb.tools.dump.files import dump_pieces

OWN_ROW = """BEGIN;
SELECT money FROM account WHERE id = :client_id;
UPDATE account SET money = money + 1 WHERE id = :client_id;
COMMIT;
"""
STEPS = (
    "WITH RECURSIVE n (i) AS (SELECT 1 {union} SELECT i + 1 FROM n WHERE i < {steps}) SELECT count(*), max(i) FROM n"
)


def serializable(bench: Bench) -> None:
    """Clients at SERIALIZABLE that each read and update their own row: how many transactions fail"""
    bench.require("pgbench")
    script = Path(bench.cleanup.enter_context(TemporaryDirectory())) / "own_row.sql"
    script.write_text(OWN_ROW)
    contestants = {}
    for engine in bench.start(MINIDB, POSTGRES):
        engine.create_table("account (id integer PRIMARY KEY, money integer)")
        engine.run("INSERT INTO account SELECT n, 0 FROM generate_series(0, 9999) AS n")
        engine.settle()
        level = "-c default_transaction_isolation="
        contestants[engine.name] = engine, f"{level}serializable"
        if engine.name == MINIDB:
            contestants["minidb, predicates off"] = engine, f"{level}serializable -c enable_predicate_reads=off"
            contestants["minidb, at READ COMMITTED"] = engine, ""

    rows = []
    for clients in 2, 8:
        for name, (engine, options) in contestants.items():
            failed, rate = _run_clients(engine, options, script, clients, bench.size(4000 // clients))
            rows.append([str(clients), name, f"{failed:.1%}", f"{rate:,.0f}"])
            note(f"  {clients} clients, {name}: {failed:.1%} failed")
    header = ["clients", "engine", "failed", "commits a second"]
    bench.results.sections.append(table("SERIALIZABLE, each client on its own row", header, rows))


def _run_clients(engine: Engine, options: str, script: Path, clients: int, each: int) -> tuple[float, float]:
    """Return the share of the transactions that failed, and the commits in a second."""
    client, total = engine.connect(), "SELECT sum(money) FROM account"
    ((before,),) = client.rows(total)
    arguments = (
        "--no-vacuum",
        "--protocol=prepared",
        f"--file={script}",
        f"--client={clients}",
        f"--transactions={each}",
    )
    output = run_program(find_program("pgbench") or "pgbench", *arguments, f"{engine.address} options='{options}'")
    ((after,),) = client.rows(total)
    failed = int(re.findall(r"failed transactions: (\d+)", output)[0])
    check(int(str(after)) - int(str(before)) == clients * each - failed, f"{engine.name} lost updates")
    return failed / (clients * each), float(re.findall(r"tps = ([\d.]+)", output)[0])


def catalog(bench: Bench) -> None:
    """Up to 10,000 tables, each with a serial key, a foreign key and a view: the time for each should not grow"""
    counts = sorted({bench.size(count) for count in (100, 1_000, 10_000)})
    load_features()
    list(_catalog_steps(1))  # this imports the features that load on demand
    columns = []
    for count in counts:
        columns.append({step: duration(seconds / count) for step, seconds in _catalog_steps(count)})
        note(f"  {count:,} tables: {columns[-1]}")
    rows = [[step, *(column[step] for column in columns)] for step in columns[0]]
    header = ["step", *(f"{count:,} tables" for count in counts)]
    bench.results.sections.append(table("A large catalog: the time for each table", header, rows))


def _catalog_steps(count: int) -> Iterator[tuple[str, float]]:
    """Yield the name of each step, and its seconds."""
    creations = ["CREATE SCHEMA s"]
    drops = []
    for number in range(count):
        creations += [
            f"CREATE TABLE s.t{number} (id serial PRIMARY KEY, parent integer REFERENCES s.t{number // 2})",
            f"CREATE VIEW s.v{number} AS SELECT id FROM s.t{number}",
            f"INSERT INTO s.t{number} DEFAULT VALUES",
        ]
        drops.append(f"DROP TABLE s.t{number} CASCADE")

    with closing(Database()) as database, closing(Session(database)) as session, TemporaryDirectory() as folder:
        dump = Path(folder) / "dump.sql"

        def seconds(*statements: str) -> float:
            start = perf_counter()
            for statement in statements:
                list(session.run(statement))
            return perf_counter() - start

        yield "create, in autocommit", seconds(*creations)
        yield "dump", timer(lambda: dump.write_bytes(b"".join(dump_pieces(database))))()
        yield "DROP SCHEMA CASCADE", seconds("DROP SCHEMA s CASCADE")
        yield "create, in one transaction", seconds("BEGIN", *creations, "COMMIT")
        yield "drop one by one, in autocommit", seconds(*drops)
        yield "load the dump", timer(partial(_load, dump))()


def _load(dump: Path) -> None:
    with dump.with_suffix(".out").open("w", encoding="utf-8") as output, redirect_stdout(output):
        check(cli.main(["-f", str(dump)]) == 0, "the dump did not load")


def recursion(bench: Bench) -> None:
    """A recursive query of 100,000 steps, each of one row"""
    bench.start(MINIDB, POSTGRES)
    for union in "UNION ALL", "UNION":
        sql = STEPS.format(union=union, steps=bench.size(100_000))
        bench.race(f"recursion in one-row steps, {union}", dict.fromkeys([MINIDB, POSTGRES], query(sql)))
        bench.compare(POSTGRES, bar=0.033)


def executemany(bench: Bench) -> None:
    """The Python API's executemany of an INSERT, with 100,000 rows"""
    rows = [(number, f"item {number}", number / 4) for number in range(bench.size(100_000))]
    for key in "", " PRIMARY KEY":
        definition = f"CREATE TABLE item (id integer{key}, name text, price double precision)"
        inserting = partial(_inserting, bench, definition, rows)
        contestants = {MINIDB: inserting(minidb.connect), SQLITE: inserting(partial(sqlite3.connect, ":memory:"))}
        bench.race(f"executemany{key and ', with a primary key'}", contestants)
        bench.compare(SQLITE, bar=0.3)


def _inserting(bench: Bench, definition: str, rows: list[Any], connect: Callable[[], Any]) -> Contestant:
    connection = bench.cleanup.enter_context(closing(connect()))

    def empty() -> None:
        connection.execute("DROP TABLE IF EXISTS item")
        connection.execute(definition)
        connection.commit()

    def insert() -> None:
        connection.executemany("INSERT INTO item VALUES (?, ?, ?)", rows)
        connection.commit()

    time = timer(insert, before=empty)
    return Contestant(time, lambda: time() and connection.execute("SELECT * FROM item ORDER BY id").fetchall())
