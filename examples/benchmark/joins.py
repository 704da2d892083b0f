"""Subqueries, lateral joins and views, each at two sizes. Ten times the rows should take at most ten times as long."""

from examples.benchmark.bench import Bench, query
from examples.benchmark.servers import MINIDB, POSTGRES

SHOP_COUNTS = 5_000, 50_000
ITEMS_IN_A_SHOP = 10

QUERIES = {
    "a join, to compare with the next": "SELECT count(*) FROM item JOIN shop ON shop.id = item.shop WHERE town = 7",
    "EXISTS": "SELECT count(*) FROM item WHERE EXISTS (SELECT FROM shop WHERE shop.id = item.shop AND town = 7)",
    "NOT EXISTS": "SELECT count(*) FROM shop WHERE NOT EXISTS (SELECT FROM item WHERE shop = shop.id AND price > 900)",
    "EXISTS with no equality": "SELECT count(*) FROM shop a WHERE EXISTS (SELECT FROM shop b WHERE b.id > a.id)",
    "IN, of a few keys": "SELECT sum(price) FROM item WHERE shop IN (SELECT town FROM shop WHERE id < 10)",
    "NOT IN": "SELECT count(*) FROM item WHERE shop NOT IN (SELECT id FROM shop WHERE town < 50)",
    "LATERAL with LIMIT": """SELECT sum(price) FROM shop,
        LATERAL (SELECT price FROM item WHERE shop = shop.id ORDER BY price DESC LIMIT 3) AS dearest""",
    "LEFT JOIN LATERAL with an aggregate": """SELECT sum(items) FROM shop LEFT JOIN
        LATERAL (SELECT count(*) AS items FROM item WHERE shop = shop.id AND price > town) AS dear ON true""",
    "a constant for a grouped view": "SELECT town, total FROM shop JOIN totals ON shop = shop.id WHERE shop.id = 7",
    "a join to a view": "SELECT sum(ratio) FROM shop JOIN ratios ON shop = shop.id WHERE town = 7",
}


def joins(bench: Bench) -> None:
    """Semi joins, LATERAL and joins to views"""
    engines = bench.start(MINIDB, POSTGRES)
    for shops in map(bench.size, SHOP_COUNTS):
        for engine in engines:
            engine.run(*_tables(max(shops, 10)))
            engine.settle()
        for name, sql in QUERIES.items():
            bench.race(f"{name}, {shops:,} shops", {MINIDB: query(sql), POSTGRES: query(sql, jit="off")})
            bench.compare(POSTGRES)


def _tables(shops: int) -> list[str]:
    return [
        "DROP TABLE IF EXISTS shop, item CASCADE",
        "CREATE TABLE shop (id int PRIMARY KEY, town int)",
        "CREATE TABLE item (id int PRIMARY KEY, shop int NOT NULL, price int)",
        f"INSERT INTO shop SELECT n, n % 500 FROM generate_series(0, {shops - 1}) AS n",
        f"INSERT INTO item SELECT n, n % {shops}, n % 997 FROM generate_series(1, {shops * ITEMS_IN_A_SHOP}) AS n",
        "CREATE INDEX ON item (shop)",
        "CREATE VIEW totals AS SELECT shop, sum(price) AS total FROM item GROUP BY shop",
        "CREATE VIEW ratios AS SELECT shop, id / (price + 1) AS ratio FROM item",
        "ANALYZE",
    ]
