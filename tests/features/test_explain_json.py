"""EXPLAIN (FORMAT JSON), against the keys that PostgreSQL gives the same nodes."""

import json

import pytest

SETUP = """
    CREATE TABLE "a b" (id int PRIMARY KEY, k int); INSERT INTO "a b" SELECT n, n % 7 FROM generate_series(1, 40000) n;
    CREATE TABLE u AS SELECT generate_series(1, 5) AS k; ANALYZE; SET min_parallel_table_scan_size = '64kB'
"""
SAME = ["Relation Name", "Alias", "Index Name", "Operation", "Parallel Aware", "Strategy", "Partial Mode", "CTE Name"]
SAME += ["Join Type"]
OURS = {"Aggregates", "Limit", "Tuple Bytes Through Rings", "Bytes Copied On The Way", "Zero Copy"}


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        assert "Parent Relationship" in child
        yield from nodes(child)


@pytest.mark.parametrize(
    ("statement", "kinds"),
    [
        ('SELECT * FROM "a b" x WHERE id = 7', ["Index Scan"]),
        ('SELECT sum(k) FROM "a b" x', ["Aggregate", "Gather", "Seq Scan"]),
        ("SELECT k, count(*) FROM u GROUP BY k ORDER BY 2, 1 LIMIT 2", ["Limit", "Sort", "Aggregate", "Seq Scan"]),
        ("SELECT * FROM u FULL JOIN u v ON u.k = v.k", ["Hash Join"]),
        ("SELECT * FROM u WHERE NOT EXISTS (SELECT FROM u v WHERE v.k > u.k)", ["Nested Loop"]),
        ("WITH w AS MATERIALIZED (SELECT 1) SELECT * FROM w UNION ALL SELECT k FROM u", ["Append", "CTE Scan"]),
        ("DELETE FROM u", ["ModifyTable"]),
    ],
)
def test_nodes_have_the_keys_and_types_of_postgresqls(db, postgres, statement, kinds):
    db.execute(SETUP)
    postgres.execute(SETUP + "; SET parallel_setup_cost = 0; SET enable_mergejoin = off")
    explain = f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}"
    (ours,), (theirs,) = json.loads(db.execute(explain).fetchone()[0]), postgres.execute(explain).fetchone()[0]
    assert ours.keys() - {"Executor"} == theirs.keys()
    for kind in kinds:
        our, their = (next(n for n in nodes(whole["Plan"]) if n["Node Type"] == kind) for whole in (ours, theirs))
        assert {"Startup Cost", "Total Cost", "Plan Width"} <= our.keys()
        assert {"Plan Rows", "Actual Startup Time", "Actual Total Time", "Actual Rows", "Actual Loops"} <= our.keys()
        for key in our.keys() - OURS - {"Parent Relationship"}:
            assert type(our[key]) is type(their[key]), key
        assert [our.get(key) for key in SAME] == [their.get(key) for key in SAME]


def test_rows_are_averaged_over_processes_and_subplans_are_named(db):
    db.execute(SETUP)
    cursor = db.execute('EXPLAIN (ANALYZE, TIMING off, FORMAT JSON) SELECT (SELECT sum(k) FROM "a b")')
    found = list(nodes(json.loads(cursor.fetchone()[0])[0]["Plan"]))
    assert (found[-1]["Actual Rows"], found[-1]["Actual Loops"]) == (13333, 3)
    assert not any("Actual Total Time" in node for node in found)
    assert [node["Subplan Name"] for node in found if node.get("Parent Relationship") == "InitPlan"] == ["InitPlan 1"]
