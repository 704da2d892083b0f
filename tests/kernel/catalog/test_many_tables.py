"""The work of a statement must not grow with the number of other tables. It is counted in calls, and not timed."""

import cProfile

import pytest

from tests.kernel.session.sessions import connect

SCRIPT = """
    DROP TABLE IF EXISTS new; CREATE SCHEMA other;
    CREATE TABLE other.new (id serial PRIMARY KEY, parent int REFERENCES t0, CHECK (id > 0));
    CREATE VIEW other.view AS TABLE other.new; INSERT INTO other.new DEFAULT VALUES;
    DROP SCHEMA other CASCADE"""


def calls_of(work):
    with cProfile.Profile() as profile:
        work()
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("start", ["SELECT", "BEGIN"])
def test_other_tables_cost_a_statement_nothing(database, start):
    run = connect(database)
    run(start)
    counts = []
    for numbers in range(40), range(40, 300):
        for number in numbers:
            run(f"CREATE TABLE t{number} (id int PRIMARY KEY); INSERT INTO t{number} VALUES (1)")
        run(SCRIPT)
        counts.append(calls_of(lambda: run(SCRIPT)))
    assert counts[1] < 1.15 * counts[0]
