"""Tables of several batches. Batches are borrowed, so an operator that keeps rows without copying them fails here."""

import pytest

from tests.differential.engines import difference, new_minidb, new_postgres
from tests.differential.plans import PLANS, planning

pytestmark = pytest.mark.slow
SCHEMA = """
    CREATE TABLE person (id int PRIMARY KEY, boss int, town text, name text, pay numeric);
    CREATE TABLE sale (id bigint PRIMARY KEY, seller int, item varchar(20), amount numeric(8, 2), day date);
    CREATE INDEX ON person (boss);
    CREATE INDEX ON sale (seller);
    INSERT INTO person
    SELECT n, nullif(n / 3, 0), 'town ' || nullif(n % 211, 7),
        CASE WHEN n % 20011 = 0 THEN repeat('é', 300) ELSE repeat('n', n / 9000) END || n % 30011,
        CASE WHEN n = 33333 THEN 1e30 WHEN n > 20000 THEN n % 977 * 0.25 ELSE n % 977 * 1.00 END
    FROM generate_series(1, 42000) n;
    INSERT INTO sale
    SELECT n, nullif(n * 7 % 45007, 14), 'item ' || n % 101, nullif(n % 1009, 5) * 0.01, date '2020-01-01' + n % 400
    FROM generate_series(1, 50000) n;
    ANALYZE person;
    ANALYZE sale
"""

QUERIES = [
    "SELECT p.name, s.item FROM person p JOIN sale s ON seller = p.id",
    "SELECT p.id, s.id FROM person p LEFT JOIN sale s ON seller = p.id AND amount > 5",
    "SELECT p.pay, s.amount FROM person p FULL JOIN sale s ON seller = p.id AND pay > amount * 20",
    "SELECT a.id, b.id FROM person a JOIN person b USING (name) WHERE a.id <= b.id",
    "SELECT a.id, b.id FROM person a JOIN person b USING (pay, town) WHERE a.id < b.id",
    """SELECT b.town, count(*), sum(amount) FROM person p JOIN person b ON p.boss = b.id
       RIGHT JOIN sale ON seller = p.id GROUP BY 1""",
    "SELECT s.item, count(*) FROM person p JOIN sale s ON pay < amount WHERE s.id % 10000 = 1 GROUP BY 1",
    "SELECT id FROM person WHERE id IN (SELECT seller FROM sale WHERE amount > 9)",
    "SELECT name NOT IN (SELECT name FROM person WHERE id > 20000), count(*) FROM person GROUP BY 1",
    "SELECT id IN (SELECT seller FROM sale), count(*) FROM person GROUP BY 1",
    "SELECT id FROM person p WHERE NOT EXISTS (SELECT FROM sale WHERE seller = p.id AND amount > 1)",
    "SELECT id FROM sale s WHERE NOT EXISTS (SELECT FROM sale WHERE day < s.day AND seller <> s.seller)",
    "SELECT id FROM sale s WHERE EXISTS (SELECT FROM sale WHERE item = s.item AND amount < s.amount AND day > s.day)",
    "SELECT id, (SELECT name FROM person WHERE id = p.boss), (SELECT count(*) FROM sale WHERE seller = p.id)"
    " FROM person p",
    "SELECT id FROM person p WHERE pay > ALL (SELECT pay FROM person WHERE boss = p.id)",
    "SELECT id FROM person WHERE id < 50 AND pay > ALL (SELECT amount FROM sale WHERE amount IS NOT NULL)",
    """SELECT id FROM person p WHERE EXISTS (
       SELECT FROM person q WHERE boss = p.id AND EXISTS (SELECT FROM sale WHERE seller = q.id AND amount > p.pay))""",
    "SELECT id, (SELECT item FROM sale WHERE seller = p.id ORDER BY id LIMIT 1) FROM person p WHERE id % 2000 = 0",
    "SELECT id FROM person p WHERE id < 900 AND EXISTS (SELECT FROM sale WHERE id % 2 = p.id % 3 AND seller < p.boss)",
    """SELECT p.id, s.* FROM person p
       LEFT JOIN LATERAL (SELECT item FROM sale WHERE seller = p.boss ORDER BY id LIMIT 1) s ON item > 'item 5'""",
    "SELECT name FROM person UNION SELECT item FROM sale",
    "SELECT boss FROM person INTERSECT ALL SELECT seller FROM sale",
    "SELECT seller FROM sale EXCEPT ALL SELECT boss FROM person",
    "WITH p AS (SELECT * FROM person) SELECT a.name, b.name FROM p a JOIN p b ON a.boss = b.id",
    """WITH RECURSIVE tree AS (SELECT id, name, 0 AS depth FROM person WHERE boss IS NULL
       UNION ALL SELECT p.id, p.name, depth + 1 FROM person p JOIN tree ON boss = tree.id) SELECT * FROM tree""",
    """WITH RECURSIVE up AS (SELECT seller AS id FROM sale UNION SELECT boss FROM person JOIN up USING (id))
       SELECT * FROM up""",
    "SELECT item, day, sum(amount), count(DISTINCT seller) FROM sale GROUP BY ROLLUP (item, day)",
    "SELECT DISTINCT ON (boss) boss, name FROM person ORDER BY boss, pay DESC, id",
    "SELECT id FROM sale ORDER BY item OFFSET 495 FETCH FIRST 20000 ROWS WITH TIES",
    "SELECT id, rank() OVER (PARTITION BY town ORDER BY pay), lag(name, 17000) OVER (ORDER BY id) FROM person",
    "SELECT id, sum(amount) OVER (ORDER BY day), max(item) OVER (ORDER BY id ROWS 40 PRECEDING) FROM sale",
]


@pytest.fixture(scope="module")
def engines(postgres_address):
    with new_minidb() as engine, new_postgres(postgres_address) as oracle:
        engine.must(SCHEMA)
        oracle.must(SCHEMA)
        yield engine, oracle


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_minidb_agrees_with_postgres(engines, sql):
    engine, oracle = engines
    expected = oracle.must(sql)
    assert expected.rows
    for name in "default", "workers":
        with planning(engine, PLANS[name]):
            fault = difference(expected, engine.run(sql))
        assert not fault, f"planned as {name}: {fault}"
