"""Run lists of statements and print all their answers, so that two Pythons can be compared.

    python -m tests.platforms.replay --collect scripts.json    # take the statements from the golden scripts
    python -m tests.platforms.replay scripts.json

Pyodide has no ICU and no `regex` outside its own distribution, so they are hidden everywhere.
The rows of a statement with no ORDER BY are printed sorted. Their order depends on which holes autovacuum has made by
then, and where there are threads it runs in the background.
"""

import json
import sys
from contextlib import closing
from pathlib import Path

LARGE = [
    "CREATE TABLE t AS SELECT n, n % 100 AS small, n * 7919::bigint AS sparse, 'v' || n % 777 AS v"
    " FROM generate_series(1, 40000) AS n",
    "SELECT count(*) FROM t a JOIN t b ON a.n = b.n + 1",
    "SELECT count(*), sum(a.n) FROM t a LEFT JOIN t b ON a.sparse = b.sparse AND b.small = 3 WHERE b.n IS NULL",
    "SELECT small, count(DISTINCT v), sum(sparse), avg(n), max(v) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT v, rank() OVER (PARTITION BY small ORDER BY v DESC), sum(n) OVER (ORDER BY n) FROM t ORDER BY n LIMIT 50",
    "CREATE INDEX ON t (v); UPDATE t SET v = repeat(v, 100) WHERE small = 5; DELETE FROM t WHERE small > 50",
    "VACUUM",
    "SET debug_parallel_query = on; SELECT count(*), sum(length(v)) FROM t WHERE v >= 'v5'",
    "SELECT round(n, 2), trunc(n, 2), ceil(n), floor(n) FROM (VALUES (1.005000000000001), (-1.005)) AS v (n)",
    "SELECT round(n, 2), trunc(n, 2), round(n, -10), 1 / n FROM (VALUES (25000000000.125), (-25000000000.125)) v (n)",
    "SELECT " + "abs(" * 20000 + "1" + ")" * 20000,
    "SELECT " + "abs(" * 20000 + "1" + ")" * 20001,
    f"SELECT (random(){', 1' * 6000}) < (1{', 1' * 6000})",
    "SELECT '" + "[" * 200000 + "]" * 200000 + "'::jsonb",
    "CREATE FUNCTION endless() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN endless(); END'",
    "SELECT endless()",
    "SELECT smal FROM t",  # this and the next two each import a library module
    "SELECT width_bucket(5.35, 0.024, 10.06, 5), md5('a'), timestamptz '2024-07-01 12:00Z' AT TIME ZONE 'Asia/Tokyo'",
    "EXPLAIN (FORMAT JSON, COSTS OFF) SELECT 1",
]


def collect():
    """Sessions that wait for each other need threads, so only the scripts with one session are taken."""
    from tests.golden_scripts import FOLDER, ORDERED, has_oracle, read_script

    scripts = [read_script(path) for path in sorted(FOLDER.rglob("*.txt")) if has_oracle(path)]
    serial = [[step.sql for step in steps] for steps in scripts if not any(step.session for step in steps)]
    return [[(sql, bool(ORDERED.search(sql))) for sql in script] for script in [LARGE, *serial]]


def replay(scripts):
    sys.modules["icu"] = sys.modules["regex"] = None
    import minidb

    for script in scripts:
        with closing(minidb.connect(autocommit=True)) as connection:
            for sql, is_ordered in script:
                try:
                    cursor = connection.execute(sql)
                    answer = cursor.fetchall() if cursor.description else cursor.rowcount
                    if cursor.description and not is_ordered:
                        answer.sort(key=ascii)
                except minidb.Error as error:
                    answer = error.sqlstate
                print(ascii(sql[:200]), ascii(answer))


if __name__ == "__main__":
    if sys.argv[1] == "--collect":
        Path(sys.argv[2]).write_text(json.dumps(collect()))
    else:
        replay(json.loads(Path(sys.argv[1]).read_text()))
