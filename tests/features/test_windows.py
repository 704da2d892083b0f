"""Random windows over random rows, against PostgreSQL."""

from contextlib import closing
from unittest.mock import patch

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minidb
from minidb.features.windows import operator as window

# For each column: its type, some values, and some offsets for RANGE.
SPANS = ["'0'", "'1 day'", "'1 month'", "'36 hours'", "'1 month -29 days'", "'90 minutes'"]
COLUMNS = {
    "i": ("int", ["-2147483648", "0", "1", "2", "4", "2147483647"], ["0", "1", "2", "9223372036854775807"]),
    "b": ("bigint", [str(-(2**63)), "-1", "0", "3", str(2**63 - 1)], ["0", "3", "9223372036854775807"]),
    "n": ("numeric", ["-Infinity", "-1.5", "0", "0.25", "2", "1e30", "Infinity", "NaN"], ["0", "1.75", "'Infinity'"]),
    "m": ("numeric(6, 2)", ["-1.5", "0", "0.25", "2"], ["0", "1.749", "2", "'Infinity'"]),
    "f": ("float8", ["-Infinity", "-1.5", "0", "0.5", "2", "Infinity", "NaN"], ["0", "1.5", "1e308", "'Infinity'"]),
    "r": ("real", ["-1.5", "0.1", "0.2", "0.3"], ["0", "0.1", "2"]),
    "d": ("date", ["-infinity", "2024-01-30", "2024-01-31", "2024-02-29", "2024-03-01", "infinity"], SPANS),
    "s": ("timestamp", ["2023-01-30 23:00", "2023-01-31 01:00", "2023-02-28 12:00", "2023-03-31", "infinity"], SPANS),
    "c": ("time", ["00:00", "01:30", "12:00", "24:00"], SPANS),
    "v": ("interval", ["-1 day", "0", "25 hours", "1 day", "1 month"], SPANS),
    "t": ("text", ["", "a", "B", "é", "z" * 300], []),
    "u": ('text COLLATE "en-x-icu"', ["a", "B", "é", "f"], []),
}
AGGREGATES = [
    *("count(*)", "count(t)", "sum(i)", "sum(b)", "sum(n)", "sum(m)", "sum(f)", "sum(v)", "avg(i)", "avg(m)", "avg(v)"),
    *("min(t)", "max(u)", "min(u)", "max(n)", "min(d)", "var_samp(m)", "bool_and(i > 0)", "string_agg(t, u)"),
]
RANKS = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()"]
BY_POSITION = [
    *("row_number()", "ntile(3)", "ntile(nullif(id % 4, 0))", "lag(t)", "lead(n, 2)", "lag(m, i)", "lead(i, -1, m)"),
    *(
        "lag(t, id % 3, 'none')",
        "first_value(v)",
        "last_value(t)",
        "nth_value(id, 2)",
        "nth_value(d, nullif(id % 4, 0))",
    ),
]
ROWS = st.lists(st.tuples(*(st.sampled_from([*values, None]) for _, values, _ in COLUMNS.values())), max_size=25)
NAMES = st.sampled_from(list(COLUMNS))
DIRECTIONS = st.sampled_from(["", "DESC", "NULLS FIRST", "DESC NULLS LAST"])
EDGES = ["UNBOUNDED PRECEDING", "{} PRECEDING", "CURRENT ROW", "{} FOLLOWING", "UNBOUNDED FOLLOWING"]


@st.composite
def window_calls(draw):
    """Ties may come in any order, so whatever can tell them apart gets `id` as its last key."""
    unit = draw(st.sampled_from(["ROWS", "RANGE", "GROUPS"]))
    keys = draw(st.lists(NAMES, min_size=1, max_size=1 if unit == "RANGE" else 2))
    functions = [*AGGREGATES[:-1], *RANKS]
    if unit == "ROWS":
        keys, functions = [*keys, "id"], [*functions, AGGREGATES[-1], *BY_POSITION]
    function = draw(st.sampled_from(functions))
    if function in AGGREGATES:
        function += draw(st.sampled_from(["", " FILTER (WHERE i > 0)"]))
    offsets = COLUMNS[keys[0]][2] if unit == "RANGE" else ["0", "1", "2", "7", "100"]
    edges = EDGES if offsets else EDGES[::2]
    first = draw(st.integers(0, len(edges) - 2))
    last = draw(st.integers(max(first, 1), len(edges) - 1))
    start, end = (edges[index].format(draw(st.sampled_from(offsets or [""]))) for index in (first, last))
    exclude = draw(st.sampled_from(["NO OTHERS", "NO OTHERS", "CURRENT ROW", "GROUP", "TIES"]))
    partition = draw(st.sampled_from(["", "", "PARTITION BY i > 0", "PARTITION BY u", "PARTITION BY id % 2, f > 0"]))
    order = ", ".join(f"{key} {draw(DIRECTIONS)}" for key in keys)
    return f"{function} OVER ({partition} ORDER BY {order} {unit} BETWEEN {start} AND {end} EXCLUDE {exclude})"


def create_table(rows):
    columns = ", ".join(f"{name} {sql_type}" for name, (sql_type, _, _) in COLUMNS.items())
    yield "DROP TABLE IF EXISTS sample"
    yield f"CREATE TABLE sample (id int, {columns})"
    if rows:
        literals = (", ".join("NULL" if value is None else f"'{value}'" for value in row) for row in rows)
        yield "INSERT INTO sample VALUES " + ", ".join(f"({number}, {row})" for number, row in enumerate(literals))


@pytest.mark.parametrize("few_rows", [window.FEW_ROWS, 0], ids=["row by row", "in pairs"])
def test_random_windows(postgres_address, few_rows):
    @settings(max_examples=settings().max_examples // 2)
    @given(ROWS, st.lists(window_calls(), min_size=6, max_size=6))
    def check(rows, calls):
        for statement in create_table(rows):
            ours.execute(statement)
            theirs.execute(statement)
        query = f"SELECT {', '.join(f'({call})::text' for call in calls)} FROM sample ORDER BY id"
        assert ours.execute(query).fetchall() == theirs.execute(query).fetchall()

    with (
        closing(minidb.connect(autocommit=True)) as ours,
        psycopg.connect(postgres_address, autocommit=True, options="-c search_path=pg_temp") as theirs,
        patch.object(window, "FEW_ROWS", few_rows),
    ):
        check()


def test_frames_reach_across_batches(db, postgres):
    query = """
        SELECT sum(running), sum(least_near), sum(place), sum(length(joined)), sum(total) FROM (
            SELECT sum(x) OVER (ORDER BY x) AS running,
                   min(x * 7919 % 1000) OVER (ORDER BY x ROWS BETWEEN 40 PRECEDING AND 3 FOLLOWING) AS least_near,
                   rank() OVER (PARTITION BY x % 3 ORDER BY x / 10) AS place,
                   string_agg(x::text, '') OVER (ORDER BY x RANGE 20 PRECEDING) AS joined,
                   count(*) OVER () AS total
            FROM generate_series(1, 40000) AS x
        ) AS windows"""
    assert db.execute(query).fetchall() == postgres.execute(query).fetchall()


def test_a_running_float_sum_rounds_as_in_postgres(db, postgres):
    query = "SELECT sum(1 / x::float8) OVER w, stddev(1 / x::float8) OVER w FROM generate_series(1, 900) AS x"
    query += " WINDOW w AS (ORDER BY x) ORDER BY x"
    assert db.execute(query).fetchall() == postgres.execute(query).fetchall()


def test_sums_do_not_overflow_across_partitions(db):
    query = "SELECT sum((x IN (2001, 2002))::int * 1e308::float8) OVER (PARTITION BY x > 2001 ORDER BY x)"
    assert max(db.execute(f"{query} FROM generate_series(1, 4000) AS x")) == (1e308,)


def test_windows_that_share_an_order_share_a_sort(plan_of):
    calls = "rank() OVER (ORDER BY x % 2), sum(x) OVER (PARTITION BY x % 2 ORDER BY x), count(*) OVER ()"
    assert plan_of(f"SELECT {calls} FROM generate_series(1, 9) AS x").count("Sort Key") == 1
    assert plan_of(f"SELECT {calls}, rank() OVER (ORDER BY x) FROM generate_series(1, 9) AS x").count("Sort Key") == 2


def test_a_volatile_key_is_computed_once(db):
    ranks = db.execute("SELECT DISTINCT dense_rank() OVER (ORDER BY random() < 0.5) FROM generate_series(1, 200)")
    assert sorted(ranks) == [(1,), (2,)]
