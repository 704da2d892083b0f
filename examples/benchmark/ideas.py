"""The workloads of ideas 1 to 4, which are about queries."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from examples import data
from examples.benchmark.bench import Bench, Entry, check, query
from examples.benchmark.clients import Client, run_program
from examples.benchmark.results import BEYOND_THE_SPREAD
from examples.benchmark.servers import DUCKDB, MARIADB, MINIDB, MINIDB_FOR_MYSQL, POSTGRES, SQLITE, Engine
from examples.timing import Contestant


def gather(bench: Bench) -> None:
    """Idea 1: EXPLAIN ANALYZE SELECT * FROM tab WHERE id % 2 = 0"""
    for engine in bench.start(MINIDB, POSTGRES):
        _load_tab(engine, bench.size(20_000_000))
    select = "SELECT * FROM tab WHERE id % 2 = 0"
    ours, theirs = f"EXPLAIN ANALYZE {select}", f"EXPLAIN (ANALYZE, TIMING OFF) {select}"
    minidb = partial(query, ours, partial(_rows_counted, ours), debug_parallel_query="on")
    collecting = partial(minidb, parallel_leader_participation="off")
    bench.race(
        "idea 1: Gather",
        {
            "minidb": minidb(),
            "minidb, leader only collects": collecting(),
            "minidb, leader only collects, zero copy off": collecting(enable_zero_copy="off"),
            "minidb, zero copy off": minidb(enable_zero_copy="off"),
            **_postgres_plans(theirs, answer=partial(_rows_counted, theirs)),
        },
    )
    bench.compare(POSTGRES, bar=4)
    bench.compare(POSTGRES, subject="minidb, leader only collects")
    bench.compare("minidb, zero copy off")
    bench.compare("minidb, leader only collects, zero copy off", bar=1.05, subject="minidb, leader only collects")


def aggregate(bench: Bench) -> None:
    """Parallel aggregates over the same table"""
    for engine in bench.start(MINIDB, POSTGRES, SQLITE, DUCKDB):
        _load_tab(engine, bench.size(20_000_000))
    by_number = "SELECT id % 100, count(*), sum(id) FROM tab WHERE id % 2 = 0 GROUP BY 1"
    by_text = "SELECT v, count(*) FROM tab GROUP BY v"
    for work, sql, bar, own_bar in ("GROUP BY id % 100", by_number, 4, 1.5), ("GROUP BY v", by_text, 2, None):
        ours = {"minidb": query(sql), "minidb, no workers": query(sql, max_parallel_workers_per_gather=0)}
        bench.race(work, {**ours, **_postgres_plans(sql), SQLITE: query(sql), DUCKDB: query(sql)})
        bench.compare(POSTGRES, bar)
        bench.compare(SQLITE)
        bench.compare(DUCKDB)
        bench.compare("minidb, no workers", own_bar)


def sort(bench: Bench) -> None:
    """Idea 2: SELECT * FROM words ORDER BY 1"""
    path, count = bench.options.data / "words" / "words.txt.gz", bench.size(454_240)
    kind, words = (
        ("words", data.read_words(path)[:count]) if path.exists() else ("made-up words", data.seeded_words(count))
    )
    with data.csv_file(["word"], zip(words)) as file:
        for engine in bench.start(MINIDB, POSTGRES, SQLITE, DUCKDB):
            engine.create_table("words (word text)")
            engine.connect().copy_file("words", file)
            engine.settle()

    sql = "SELECT * FROM words ORDER BY 1"
    ours = {"minidb": query(sql), "minidb, shortcut off": query(sql, enable_c_locale_shortcut="off")}
    bench.race(f"idea 2: {kind}, C", {**ours, **_postgres_plans(sql), SQLITE: query(sql), DUCKDB: query(sql)})
    bench.compare(POSTGRES, bar=3.5)
    bench.compare(SQLITE)
    bench.compare(DUCKDB)
    bench.compare("minidb, shortcut off", BEYOND_THE_SPREAD)

    sql = 'SELECT * FROM words ORDER BY word COLLATE "en-US-x-icu"'
    ours = {"minidb": query(sql), "minidb, ASCII weights off": query(sql, enable_ascii_weights="off")}
    bench.race(f"idea 2: {kind}, en_US", {**ours, **_postgres_plans(sql)})
    bench.compare(POSTGRES, bar=2)
    bench.compare("minidb, ASCII weights off", bar=1.5)


def ranges(bench: Bench) -> None:
    """Idea 3: sysbench's ordered ranges, 36 threads, in a collation that ignores case: the time for each query"""
    bench.require("sysbench", "libmariadb")
    minidb, *peers = bench.start(MINIDB_FOR_MYSQL, MARIADB)
    rows, events = max(2000, bench.size(1_000_000)), max(36, bench.size(5000))
    for percent in 0, 1:
        wide, narrow = f"wide{percent}", f"narrow{percent}"
        with data.csv_file(["id", "k", "c", "pad"], data.sysbench_rows(rows, percent / 100)) as file:
            for engine in minidb, *peers:  # these are MariaDB's default collations, and its fastest that ignore case
                _load_sbtest(engine, wide, "utf8mb4 COLLATE utf8mb4_general_ci", file)
            _load_sbtest(minidb, narrow, "latin1 COLLATE latin1_swedish_ci", file)
        utf8mb4, latin1 = (partial(_sysbench, database, rows, events, 36) for database in (wide, narrow))
        work, alone = f"idea 3: utf8mb4, {percent}% accented", partial(_sysbench, wide, rows, events // 10, 1)
        bench.race(work, {MINIDB: utf8mb4, "minidb, latin1": latin1, MARIADB: utf8mb4}, allowances=8)
        bench.compare(MARIADB, bar=0.9 if percent else 1.2)
        bench.compare("minidb, latin1", bar=0.95)
        bench.race(f"{work}, one client", dict.fromkeys([MINIDB, MARIADB], alone))
        bench.compare(MARIADB)


def send(bench: Bench) -> None:
    """Idea 4: SELECT * FROM t1, a million bigints, in PostgreSQL's protocol"""
    for engine in bench.start(MINIDB, POSTGRES):
        _load_t1(engine, bench.size(1_000_000))
    sql = "SELECT * FROM t1"
    off = query(sql, enable_direct_send="off")
    bench.race("idea 4: text, libpq", {MINIDB: query(sql), "minidb, direct send off": off, POSTGRES: query(sql)})
    bench.compare(POSTGRES, bar=2)
    bench.compare("minidb, direct send off", BEYOND_THE_SPREAD)
    bench.race("idea 4: binary, libpq", dict.fromkeys([MINIDB, POSTGRES], query(sql, binary=True)))
    bench.compare(POSTGRES, bar=2)


def send_mysql(bench: Bench) -> None:
    """Idea 4: the same in MySQL's protocol"""
    bench.require("libmariadb")
    for engine in bench.start(MINIDB_FOR_MYSQL, MARIADB):
        _load_t1(engine, bench.size(1_000_000))
    select = partial(query, "SELECT * FROM t1", mysql=True)
    off = select(enable_direct_send="off")
    bench.race("idea 4: text, libmariadb", {MINIDB: select(), "minidb, direct send off": off, MARIADB: select()})
    bench.compare(MARIADB, bar=1.2)
    bench.compare("minidb, direct send off", BEYOND_THE_SPREAD)
    bench.race("idea 4: binary, libmariadb", dict.fromkeys([MINIDB, MARIADB], select(binary=True)))
    bench.compare(MARIADB, bar=1.2)


def _postgres_plans(sql: str, answer: Callable[[Client], object] | None = None) -> dict[str, Entry]:
    """Its planner does not always pick the faster one."""
    eager = dict.fromkeys(["parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"], 0)
    plans = {"serial": {"max_parallel_workers_per_gather": 0}, "parallel": eager}
    return {f"{POSTGRES}, {plan}": query(sql, answer, **settings) for plan, settings in plans.items()}


def _sysbench(database: str, rows: int, events: int, threads: int, engine: Engine) -> Contestant:
    command = f"""sysbench oltp_read_only --table-size={rows} --range-size=1000 --rand-type=uniform --skip-trx=on
        --point-selects=0 --simple-ranges=0 --sum-ranges=0 --distinct-ranges=0 --order-ranges=1
        --threads={threads} --events={events} --time=0 --db-driver=mysql --mysql-host=127.0.0.1
        --mysql-port={engine.mysql_port} --mysql-user=root --mysql-db={database} run"""

    def seconds() -> float:
        report = run_program(*command.split())  # its clock starts once all have connected
        check(re.search(rf"read: +{events}\n.*ignored errors: +0 ", report, re.S), f"queries failed on {engine.name}")
        return 1 / float(re.findall(r"queries: +\d+ +\(([\d.]+) per sec", report)[0])

    client = engine.connect(database, mysql=True, binary=True)  # prepared, as sysbench's are
    select = "SELECT c FROM sbtest1 WHERE id BETWEEN {} AND {} ORDER BY c"
    return Contestant(seconds, lambda: [client.rows(select.format(n, n + 999)) for n in range(1, rows, rows // 10)])


def _rows_counted(explain: str, client: Client) -> list[str]:
    return re.findall(r"actual .*rows=(\d+)", str(client.rows(explain)[0][0]))


def _load_tab(engine: Engine, rows: int) -> None:
    numbers = {
        SQLITE: f"WITH RECURSIVE up(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM up LIMIT {rows}) SELECT id FROM up",
        DUCKDB: f"SELECT unnest(generate_series(1, {rows}))::integer AS id",
    }.get(engine.name, f"SELECT generate_series(1, {rows}) AS id")
    engine.create_table(f"tab AS SELECT id, '{data.LETTERS}' AS v FROM ({numbers}) AS numbers")
    engine.settle()


def _load_sbtest(engine: Engine, database: str, character_set: str, file: Path) -> None:
    engine.run(f"CREATE DATABASE {database} CHARACTER SET {character_set}")
    client = engine.connect(database)
    client.run("CREATE TABLE sbtest1 (id int PRIMARY KEY, k int NOT NULL, c char(120) NOT NULL, pad char(60) NOT NULL)")
    client.copy_file("sbtest1", file)


def _load_t1(engine: Engine, rows: int) -> None:
    is_mariadb = engine.name == MARIADB
    engine.create_table("t1 (a bigint)" + (" ENGINE = HEAP" if is_mariadb else ""))
    numbers = f"seq_1_to_{rows}" if is_mariadb else f"generate_series(1, {rows})"
    engine.run(f"INSERT INTO t1 SELECT 100000000000 FROM {numbers}")
    engine.settle()
