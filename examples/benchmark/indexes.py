"""Access paths: queries whose time should grow with their result, and not with the table that they search."""

from examples.benchmark.bench import Bench, query
from examples.benchmark.servers import MINIDB, POSTGRES

NEXT_ROW = "FROM a AS b WHERE b.id > a.id"
SELF_JOINS = {
    "a join on BETWEEN": "SELECT count(*), sum(b.v) FROM a JOIN a AS b ON b.id BETWEEN a.id AND a.id + 2",
    "a join on OR": "SELECT count(*), sum(b.v) FROM a JOIN a AS b ON b.id = a.id OR b.id = a.v",
}
SUBQUERIES = {
    "a subquery for the next row": f"SELECT sum((SELECT v {NEXT_ROW} ORDER BY id LIMIT 1)) FROM a",
    "a subquery with min": f"SELECT sum((SELECT min(id) {NEXT_ROW})) FROM a",
    "a subquery with EXISTS": f"SELECT sum(EXISTS (SELECT {NEXT_ROW})::integer) FROM a",
}


def indexes(bench: Bench) -> None:
    """Ordered index scans, OR, joins on ranges and correlated subqueries"""
    large, small = bench.size(1_000_000), bench.size(10_000)
    for engine in bench.start(MINIDB, POSTGRES):
        for name, rows in ("t", large), ("a", small):
            engine.run(
                f"CREATE TABLE {name} (id integer PRIMARY KEY, v integer, shop integer)",
                f"INSERT INTO {name} SELECT n, n * 7919::bigint % {rows}, n % 100 FROM generate_series(1, {rows}) AS n",
            )
        engine.run("CREATE INDEX ON t (v)", "CREATE INDEX ON t (shop, id)")
        engine.settle()

    searches = {
        "the first 10 rows": "SELECT * FROM t ORDER BY id LIMIT 10",
        "the last 10 rows": "SELECT * FROM t ORDER BY id DESC LIMIT 10",
        "a keyset page": f"SELECT * FROM t WHERE id >= {large // 2} ORDER BY id LIMIT 10",
        "a page by two columns": f"SELECT * FROM t WHERE (shop, id) > (0, {large // 2}) ORDER BY shop, id LIMIT 10",
        "an order with a second key": "SELECT * FROM t ORDER BY v DESC, id LIMIT 10",
        "min and max": "SELECT min(v), max(v) FROM t",
        "an OR of two indexes": "SELECT * FROM t WHERE id = 7 OR v = 9",
    }
    for queries, bar in (searches, None), (SELF_JOINS, None), (SUBQUERIES, 0.1):
        for work, sql in queries.items():
            bench.race(work, {MINIDB: query(sql), POSTGRES: query(sql, jit="off")})
            bench.compare(POSTGRES, bar=bar)
