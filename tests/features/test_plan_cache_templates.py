"""Statements that differ only in their literals share a plan, and that changes no answer and no error."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.kernel.errors import SqlError
from minidb.kernel.session import session
from minidb.kernel.session.database import Database
from tests.features.test_plan_cache import TABLES
from tests.kernel.session.sessions import connect

NUMBERS = [
    "0",
    "1",
    "2",
    "5",
    "-1",
    "-0",
    "007",
    "40000",
    "2147483647",
    "2147483648",
    "-2147483648",
    "1.5",
    "2.00",
    "1e1",
    "'3'",
    "'x'",
    "99999999999999999999",
]
WORDS = ["'a'", "'b'", "''", "'it''s'", "'long word'", "E'a'", "'a'\n'b'", "'é'", "'a\\'", "1", "'-- 1'"]
DAYS = ["'2024-01-05'", "'2024-01-05 12:00'", "'today'", "'never'", "date '2024-01-09'"]
STATEMENTS = {
    "SELECT * FROM t WHERE id = {}": [NUMBERS],
    "SELECT id FROM t WHERE id < {} AND nosuch = 1": [NUMBERS],
    "SELECT id, {} FROM t WHERE small BETWEEN {} AND {} ORDER BY 1": [NUMBERS] * 3,
    "SELECT id, small FROM t WHERE id < {} ORDER BY {}, 1 LIMIT {}": [NUMBERS, ["1", "2", "3"], ["1", "2"]],
    "SELECT id FROM t WHERE word = {} OR day < {} -- {}": [WORDS, DAYS, ["1", "'a'"]],
    "SELECT id FROM t /* {} */ WHERE amount >= {} AND id > (SELECT id FROM t)": [WORDS, NUMBERS],
    "INSERT INTO t (id, word, day, amount) VALUES ({}, {}, {}, {}) RETURNING *": [NUMBERS, WORDS, DAYS, NUMBERS],
    "UPDATE t SET small = small-{}, word = {} WHERE id = {} RETURNING *": [NUMBERS, WORDS, NUMBERS],
    "UPDATE t SET small = small + {}, amount = {} WHERE id = -5": [NUMBERS, NUMBERS],
    "DELETE FROM t WHERE small = {} RETURNING id": [NUMBERS],
}


def outcome(run, sql):
    try:
        return sorted(map(repr, run(sql)))
    except SqlError as error:
        return error.state, error.message, error.span and sql[error.span.start : error.span.end]


@pytest.mark.parametrize("text", STATEMENTS)
@settings(max_examples=settings().max_examples // 20)
@given(data=st.data())
def test_the_cache_changes_no_outcome(text, data):
    fillings = data.draw(st.lists(st.tuples(*map(st.sampled_from, STATEMENTS[text])), min_size=5, max_size=10))
    with closing(Database()) as one, closing(Database()) as other:
        cached, plain = connect(one), connect(other, enable_plan_cache="off")
        cached(TABLES), plain(TABLES)
        for literals in [fillings[0]] * 3 + fillings:
            sql = text.format(*literals)
            assert outcome(cached, sql) == outcome(plain, sql), sql


@pytest.mark.parametrize(("setting", "most", "least"), [("on", 3, 1), ("off", 20, 20)])
def test_a_repeated_lookup_is_parsed_and_bound_only_a_few_times(database, monkeypatch, setting, most, least):
    run, calls = connect(database, enable_plan_cache=setting), []
    run(TABLES)
    for name in "parse", "bind_statement":
        step = getattr(session, name)
        monkeypatch.setattr(session, name, lambda *given, step=step: calls.append(step) or step(*given))
    assert [run(f"SELECT small FROM t WHERE id = {key}") for key in range(1, 21)] == [[key % 7] for key in range(1, 21)]
    assert len(set(calls)) == 2
    assert all(least <= calls.count(step) <= most for step in set(calls))
