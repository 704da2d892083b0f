"""The costs that EXPLAIN prints are those that the planner chose by."""

import json
import re
from contextlib import closing

import pytest

import minidb
from examples import calibrate


@pytest.fixture(scope="module")
def db():
    with closing(minidb.connect(autocommit=True)) as connection:
        connection.execute("""
            CREATE TABLE shop AS SELECT n AS id, n % 100 AS town FROM generate_series(0, 999) AS n;
            CREATE TABLE item AS SELECT n % 1000 AS shop, n % 7 AS price FROM generate_series(1, 50000) AS n;
            CREATE INDEX ON item (shop)
        """)
        yield connection


def explain(db, options, query):
    return "\n".join(line for (line,) in db.execute(f"EXPLAIN ({options}) {query}"))


def top_costs(db, query):
    plan = json.loads(explain(db, "FORMAT JSON", query))[0]["Plan"]
    return plan["Startup Cost"], plan["Total Cost"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM item WHERE shop = 7",
        "SELECT * FROM item WHERE shop < 5 AND price = 1",
        "SELECT * FROM item WHERE shop > 7",
        "SELECT * FROM shop JOIN item ON shop = id WHERE town = 7",
        "SELECT * FROM shop a, shop b, item WHERE a.id = b.town AND price = a.town AND b.id < 50",
        "SELECT * FROM shop a LEFT JOIN shop b ON a.id < b.id",
        "SELECT * FROM item WHERE shop IN (SELECT town FROM shop WHERE id < 3)",
    ],
)
def test_the_last_winner_has_the_cost_of_the_plan(db, query):
    winners = re.findall(r"(?m)^\* .*  cost=([\d.]+\d)", explain(db, "CHOICES", query))
    assert float(winners[-1]) == pytest.approx(top_costs(db, query)[1], abs=0.02)


def test_a_limit_pays_for_a_part_of_a_scan_but_for_a_whole_sort(db):
    _, whole = top_costs(db, "SELECT * FROM item WHERE price > 0")
    assert top_costs(db, "SELECT * FROM item WHERE price > 0 LIMIT 100")[1] < whole / 5
    startup, total = top_costs(db, "SELECT * FROM item WHERE price > 0 ORDER BY price LIMIT 100")
    assert whole < startup == total


def test_a_subquery_that_runs_for_each_row_costs_that_many_times(db):
    query = "SELECT (SELECT rank() OVER () FROM item WHERE price = town LIMIT 1) FROM shop"
    plan = json.loads(explain(db, "FORMAT JSON", query))[0]["Plan"]
    scan, subplan = plan["Plans"]
    assert plan["Total Cost"] - scan["Total Cost"] == pytest.approx(1000 * subplan["Total Cost"], rel=0.01)


def test_the_choices_of_a_large_join_are_cut_short(db):
    tables = ", ".join(f"shop s{number}" for number in range(8))
    conditions = " AND ".join(f"s0.id = s{number}.town" for number in range(1, 8))
    text = explain(db, "CHOICES", f"SELECT count(*) FROM {tables} WHERE {conditions}")
    assert text.count("Ways to join") == 7
    assert "Not shown: the ways to join 120 other sets" in text


def test_calibration_fits_every_constant(capsys):
    calibrate.main(["--rows=3000", "--rounds=1"])
    fitted = dict(re.findall(r"\| (\w+_COST) \| \S+ \| ([\d,.]+) \|", capsys.readouterr().out))
    assert list(fitted) == calibrate.CONSTANTS
