"""The workloads of idea 5, which is about long INSERTs."""

import random
from functools import partial
from typing import Any

import minidb
from examples import data
from examples.benchmark.bench import Bench, Entry, rows_of
from examples.benchmark.servers import DUCKDB, MINIDB, PGPOOL, POSTGRES, PROXY, SQLITE, Engine
from examples.timing import Contestant, timer


def route(bench: Bench) -> None:
    """Idea 5: route() of an INSERT of 10 MB"""

    def routing(sql: str, repeat: int, shortcut: bool = True) -> Contestant:
        work = partial(minidb.route, sql, enable_insert_shortcut=shortcut)
        return Contestant(timer(work, repeat=repeat), work)

    long, short = data.insert_of_size(max(100, bench.size(10_000_000))), data.insert_of_size(100)
    bench.race(
        "idea 5: route()",
        {
            "minidb": routing(long, 1000),
            "minidb, an INSERT of 100 bytes": routing(short, 1000),
            "minidb, shortcut off": routing(long, 1, shortcut=False),
        },
    )
    bench.compare("minidb, shortcut off", bar=100)
    bench.compare("minidb, an INSERT of 100 bytes", bar=0.5)


def proxy(bench: Bench) -> None:
    """Idea 5: an INSERT ... RETURNING id of one bytea of 10 MB, through a proxy to PostgreSQL"""
    bench.require(POSTGRES)
    for engine in bench.start(PROXY, PGPOOL, POSTGRES):  # the less that the server does, the more the proxy shows
        engine.run("CREATE UNLOGGED TABLE photo (id integer DEFAULT 1, image bytea)")
        engine.run("ALTER TABLE photo ALTER image SET STORAGE EXTERNAL")
    image = random.Random(1).randbytes(bench.size(10_000_000))
    sql = rf"INSERT INTO photo (image) VALUES ('\x{image.hex()}') RETURNING id"
    writing = _writing(sql, "photo", "SELECT id, md5(image) FROM photo")
    bench.race("idea 5: bytea through a proxy", dict.fromkeys([PROXY, PGPOOL, "PostgreSQL, no proxy"], writing))
    bench.compare(PGPOOL, bar=1)
    bench.compare(POSTGRES)


def insert(bench: Bench) -> None:
    """Idea 5: one INSERT of 100,000 rows"""
    for engine in bench.start(MINIDB, POSTGRES, SQLITE, DUCKDB):
        engine.create_table("item (id integer, name text, price numeric(8, 2))")
    sql = data.long_insert(data.seeded_words(bench.size(100_000)))
    writing = partial(_writing, sql, "item", "SELECT id, name, CAST(round(price * 100) AS integer) FROM item")
    ours = {"minidb": writing(), "minidb, shortcut off": writing(enable_insert_shortcut="off")}
    bench.race("idea 5: INSERT of many rows", ours | dict.fromkeys([POSTGRES, SQLITE, DUCKDB], writing()))
    bench.compare(POSTGRES, bar=1)
    bench.compare(SQLITE)
    bench.compare(DUCKDB)
    bench.compare("minidb, shortcut off", bar=6.5)


def _writing(sql: str, table: str, read_back: str, **settings: Any) -> Entry:
    """A contestant that fills an empty table."""

    def enter(engine: Engine) -> Contestant:
        client = engine.connect(**settings)
        empty = f"DELETE FROM {table}" if engine.name == SQLITE else f"TRUNCATE {table}"
        time = timer(partial(client.run, sql), before=partial(client.run, empty))
        return Contestant(time, lambda: time() and rows_of(client, read_back))

    return enter
