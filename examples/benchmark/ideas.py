"""The workloads of the ideas that minidb teaches. Each checks that the answers agree, and yields lines to print."""

import gzip
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from attrs import frozen

from examples.benchmark.servers import Client
from examples.benchmark.timing import Race, race


@frozen
class Setup:
    minidb: str
    postgres: str
    rounds: int
    scale: float
    """1 for the full sizes."""
    data: Path
    timeout: float
    """The seconds after which a TPC-H query is stopped."""

    def load(self, *statements: str) -> None:
        for address in self.minidb, self.postgres:
            for statement in statements:
                Client(address).run(statement)
        Client(self.postgres).run("VACUUM (FREEZE, ANALYZE)")


def gather(setup: Setup) -> Iterator[str]:
    """Idea 1: EXPLAIN ANALYZE SELECT * FROM tab WHERE id % 2 = 0"""
    rows = int(20_000_000 * setup.scale)
    letters = "abcdefghijklmnopqrstuvwxyz" * 2
    setup.load(f"CREATE TABLE tab AS SELECT generate_series(1, {rows}) id, '{letters}' v")
    query = "SELECT * FROM tab WHERE id % 2 = 0"
    ours, theirs = f"EXPLAIN ANALYZE {query}", f"EXPLAIN (ANALYZE, TIMING OFF) {query}"
    collecting = partial(Client, setup.minidb, parallel_leader_participation="off")
    plans = {
        "minidb": (Client(setup.minidb), ours),
        "minidb, leader only collects": (collecting(), ours),
        "minidb, leader only collects, zero copy off": (collecting(enable_zero_copy="off"), ours),
        "minidb, zero copy off": (Client(setup.minidb, enable_zero_copy="off"), ours),
        "PostgreSQL, serial": (Client(setup.postgres, max_parallel_workers_per_gather=0), theirs),
        "PostgreSQL, parallel": (Client(setup.postgres, parallel_setup_cost=0, parallel_tuple_cost=0), theirs),
    }
    result = race({name: partial(client.run, sql) for name, (client, sql) in plans.items()}, setup.rounds)
    for name, (client, sql) in plans.items():
        check(re.search(rf"actual .*rows={rows // 2}\b", client.column(sql)[0].decode()), f"the rows of {name}")
    better = min("PostgreSQL, serial", "PostgreSQL, parallel", key=result.seconds)
    yield from report(
        result,
        ("minidb", better),
        ("minidb, leader only collects", better),
        ("minidb", "minidb, zero copy off"),
        ("minidb, leader only collects", "minidb, leader only collects, zero copy off"),
    )
    size = int(Client(setup.minidb).column("SELECT pg_relation_size('tab')")[0])
    yield f"{rows:,} rows take {size / 1e9:.2f} GB in minidb"
    yield from (line.decode() for line in collecting().column(ours))
    setup.load("DROP TABLE tab")


def sort(setup: Setup) -> Iterator[str]:
    """Idea 2: SELECT * FROM words ORDER BY 1, in the C collation"""
    words = gzip.decompress((setup.data / "words" / "words.txt.gz").read_bytes()).splitlines(keepends=True)
    setup.load("CREATE TABLE words (word text)")
    for address in setup.minidb, setup.postgres:
        Client(address).copy("COPY words FROM STDIN", b"".join(words[: int(len(words) * setup.scale)]))
    setup.load()
    clients = {
        "minidb": Client(setup.minidb),
        "minidb, shortcut off": Client(setup.minidb, enable_c_locale_shortcut="off"),
        "PostgreSQL": Client(setup.postgres),
    }
    yield from _compare(clients, "SELECT * FROM words ORDER BY 1", setup)


def send(setup: Setup) -> Iterator[str]:
    """Idea 4: SELECT * FROM t1, a million bigints"""
    rows = int(1_000_000 * setup.scale)
    setup.load("CREATE TABLE t1 (a bigint)", f"INSERT INTO t1 SELECT 100000000000 FROM generate_series(1, {rows})")
    clients = {
        "minidb": Client(setup.minidb),
        "minidb, direct send off": Client(setup.minidb, enable_direct_send="off"),
        "PostgreSQL": Client(setup.postgres),
    }
    for binary in False, True:
        yield "In binary:" if binary else "As text:"
        yield from _compare(clients, "SELECT * FROM t1", setup, binary)


def start(setup: Setup) -> Iterator[str]:
    """Start-up: minidb -c 'select 1'"""
    commands = {"import numpy": ["-c", "import numpy"], "minidb": ["-m", "minidb", "-c", "select 1"]}
    warm = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installed package has its bytecode
    run = partial(subprocess.run, check=True, capture_output=True, env=warm)
    result = race({name: partial(run, [sys.executable, *command]) for name, command in commands.items()}, setup.rounds)
    yield from report(result, ("import numpy", "minidb"))


def _compare(clients: dict[str, Client], sql: str, setup: Setup, binary: bool = False) -> Iterator[str]:
    """The first client against each of the others."""
    result = race({name: partial(client.run, sql, binary) for name, client in clients.items()}, setup.rounds)
    first, *others = clients
    for name in others:
        check(clients[name].column(sql, binary) == clients[first].column(sql, binary), f"the rows of {name}")
    yield from report(result, *((first, name) for name in others))


def report(result: Race, *pairs: tuple[str, str]) -> Iterator[str]:
    yield from (f"{name:<46}{result.times(name)}" for name in result.rounds)
    yield from (f"{result.speed(name, other)}: the speed of [{name}] against [{other}]" for name, other in pairs)


def check(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"{what} are not as expected, so the times mean nothing")
