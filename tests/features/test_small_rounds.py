"""A recursive query gives the same rows and errors whether or not its small rounds run ahead in the row executor."""

import pytest

import minidb

QUERIES = [
    "(SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) TABLE n",
    "(SELECT 1 UNION SELECT i * 7 % 101 FROM n) TABLE n",
    "(VALUES (1), (1), (2) UNION SELECT (i + step) % 90 FROM n, (VALUES (3), (6)) AS s (step)) TABLE n ORDER BY i",
    "(SELECT 1 UNION ALL SELECT i + 1 FROM n, (VALUES (1), (2)) AS s WHERE i < 8) TABLE n",
    "(SELECT 1 UNION ALL SELECT next FROM n JOIN link ON id = i) TABLE n",
    "(SELECT 1 UNION ALL SELECT i * 2 FROM n) TABLE n LIMIT 31",
    "(SELECT 1 UNION ALL SELECT i * 2 FROM n) TABLE n LIMIT 32",
    "(SELECT 'ab' UNION ALL SELECT i || i FROM n) SELECT length(i) FROM n LIMIT 20",
    "(SELECT 1.0 UNION SELECT i * 1.0 FROM n) TABLE n",
    "(SELECT NULL::int UNION SELECT coalesce(i + 1, 0) % 5 FROM n) TABLE n",
    "(VALUES (0), (1) UNION (SELECT (i + step) % 9 FROM n, (VALUES (0), (2)) AS s (step) LIMIT 2)) TABLE n",
    "(SELECT 0::bigint UNION ALL SELECT nextval('s') FROM n) SELECT max(i), nextval('s') FROM (TABLE n LIMIT 9) AS f",
]


def outcome(db, switch, query):
    db.execute(f"SET enable_row_executor = {switch}; ALTER SEQUENCE s RESTART")
    try:
        return repr(db.execute(f"WITH RECURSIVE n (i) AS {query}").fetchall())
    except minidb.Error as error:
        return error.sqlstate


@pytest.mark.parametrize("query", QUERIES)
def test_both_executors_agree(db, query):
    db.execute("CREATE SEQUENCE s; CREATE TABLE link (id int PRIMARY KEY, next int)")
    db.execute("INSERT INTO link SELECT i, i + 100 FROM generate_series(1, 20000) AS i")
    expected = outcome(db, "off", query)
    assert expected.startswith("[") or query.endswith("LIMIT 32")
    assert outcome(db, "on", query) == expected


@pytest.mark.parametrize("switch", ["on", "off"])
def test_explain_analyze_says_whether_the_row_executor_ran(db, switch):
    db.execute(f"SET enable_row_executor = {switch}")
    lines = [line.strip() for (line,) in db.execute(f"EXPLAIN ANALYZE WITH RECURSIVE n (i) AS {QUERIES[0]}")]
    assert ("Small Rounds: row executor" in lines) == (switch == "on")
    assert any("WorkTable Scan" in line and "rows=300 loops=300" in line for line in lines)
