"""With `enable_insert_shortcut` on and off, an INSERT stores the same rows or gives the very same error."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.kernel.errors import SqlError
from minidb.kernel.session.database import Database
from tests.kernel.session.sessions import connect

INTEGERS = ["0", "7", "-12", "007", "-0", "32767"]
LARGE = ["40000", "2147483648", "-9223372036854775808", "9223372036854775808", "16777217", "1" + "0" * 40]
DECIMALS = ["1.5", "2.50", "-0.0", "3.", "1e3", "1.5E-2", "0.1234567890123456789012"]
STRINGS = ["''", "'a'", "' b '", "'it''s'", "''''", "'), ('", "'å\\'", "'null'", "'x\ny'", f"'{'é' * 200}'"]
WORDS = ["true", "FALSE"]
SUITED = {
    "smallint": INTEGERS + DECIMALS + ["' 5'"],
    "bigint": INTEGERS + LARGE[:3],
    "numeric": INTEGERS + LARGE + DECIMALS + ["'NaN'"],
    "numeric(7, 1)": INTEGERS + DECIMALS,
    "real": INTEGERS + LARGE[:5] + DECIMALS + ["'-inf'"],
    "float8": INTEGERS + LARGE + DECIMALS,
    "text NOT NULL": STRINGS + INTEGERS + LARGE + DECIMALS + WORDS,
    "varchar(4)": STRINGS[:5],
    "char(5)": STRINGS[:5] + INTEGERS,
    "boolean": [*WORDS, "'yes'"],
    "bytea": ["'\\x00ff00'", "'a'", "''"],
    "date": ["'2024-02-29'", "'Jan 2 1999'", "'infinity'"],
    "timestamptz": ["'2024-01-02 03:04:05+02'", "'2024-01-02'"],
    "interval": ["'1 day'", "'2:03'"],
}
OTHERS = ["DEFAULT", "1 + 1", "- 3", ".5", "E'a\\n'", "'a'\n'b'", "1 /* , */", "(1)", "1x", "nullx", "1, 2", "'", ""]
ANYTHING = st.sampled_from(OTHERS + [literal for literals in SUITED.values() for literal in literals])


@pytest.fixture(scope="module")
def sessions():
    with closing(Database()) as database:
        yield [connect(database, enable_insert_shortcut=state, timezone="Asia/Tokyo") for state in ("on", "off")]


def outcome(run, types, insert):
    try:
        run(f"BEGIN; CREATE TABLE t ({', '.join(f'c{n} {name}' for n, name in enumerate(types))})")
        return repr(run(insert)), repr(run("TABLE t"))
    except SqlError as error:
        return error.render(insert)
    finally:
        run("ROLLBACK")


@settings(max_examples=2 * settings().max_examples)
@given(st.lists(st.sampled_from(list(SUITED)), min_size=1, max_size=3), st.data())
def test_on_and_off_agree(sessions, types, data):
    choices = [data.draw(st.lists(st.sampled_from([*SUITED[name], "NULL"]), min_size=1, max_size=4)) for name in types]
    rows = [[each[row % len(each)] for each in choices] for row in range(data.draw(st.integers(8, 30)))]
    for row, column, literal in data.draw(
        st.lists(st.tuples(st.integers(0, 29), st.integers(0, 2), ANYTHING), max_size=2)
    ):
        rows[row % len(rows)][column % len(types)] = literal
    gap = data.draw(st.sampled_from([",", ", ", " ,\n\t"]))
    ending = data.draw(
        st.sampled_from(["", " RETURNING (c0), (1), (2)", " ON CONFLICT DO NOTHING", " LIMIT 9", ",", " x"])
    )
    insert = "INSERT INTO t VALUES " + gap.join(f"({gap.join(row)})" for row in rows) + ending
    insert = insert.replace(f"){gap}(", ") (", data.draw(st.sampled_from([0] * 9 + [1])))
    on, off = (outcome(run, types, insert) for run in sessions)
    assert on == off


def test_a_column_named_values_begins_no_rows(sessions):
    insert = "INSERT INTO t VALUES (7) RETURNING c0 AS values" + ", (1)" * 8
    assert [outcome(run, ["int"], insert)[0] for run in sessions] == [repr([(7, *[1] * 8)])] * 2


def test_runs_go_on_past_a_window_and_past_a_row_that_needs_the_grammar(sessions):
    rows = [f"({n}, 'word {n}')" for n in range(30_000)]
    rows[20_000] = "(20000, 'word ' || 20000)"
    run = sessions[0]
    plan = run(f"BEGIN; CREATE TABLE t (n int, word text); EXPLAIN ANALYZE INSERT INTO t VALUES {', '.join(rows)}")
    assert any("Rows Read As Columns: 29999" in line for line in plan)
    assert run("TABLE t") == [(n, f"word {n}") for n in range(30_000)]
    run("ROLLBACK")
