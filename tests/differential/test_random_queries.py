"""Random queries on random tables give PostgreSQL's answers, however they are planned.

HYPOTHESIS_PROFILE=long tries many more, and other ones each time.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.differential.engines import Answer, Failure, difference
from tests.differential.plans import PLANS, planning
from tests.differential.queries import queries
from tests.differential.schemas import ANY_CASE, TABLES, schemas

pytestmark = [pytest.mark.timeout(0), pytest.mark.slow]
HALF_AS_MANY = settings(max_examples=settings().max_examples // 2)


def load(schema, *engines):
    for engine in engines:
        engine.must(f"DROP TABLE IF EXISTS {', '.join(TABLES)}; {schema}")


def answer(engine, sql, schema):
    """Without trailing zeros, since DISTINCT or min may keep either of 1.0 and 1.00. So it is with 'b' and 'B'."""
    outcome = engine.run(sql)
    if isinstance(outcome, Failure):
        return outcome

    def trimmed(text, column):
        text = text.lower() if text and ANY_CASE in schema else text
        return text.rstrip("0").rstrip(".") if text and column[1] == "numeric" and "." in text else text

    return outcome._replace(rows=[tuple(map(trimmed, row, outcome.columns)) for row in outcome.rows])


@given(schemas(), st.lists(queries(), min_size=3, max_size=3))
def test_minidb_agrees_with_postgres(engine, oracle, schema, cases):
    load(schema, engine, oracle)
    for sql, ordered in cases:
        expected = answer(oracle, sql, schema)
        if isinstance(expected, Failure):  # PostgreSQL cannot plan every FULL JOIN, nor LIKE without case
            assert expected.state == "0A000", f"{sql}\n{expected}"
        else:
            fault = difference(expected, answer(engine, sql, schema), ordered)
            assert not fault, f"{sql}\n{fault}"


@HALF_AS_MANY
@given(schemas(), queries())
def test_every_plan_agrees_with_the_naive_one(engine, schema, case):
    load(schema, engine)
    sql, ordered = case
    answers = {}
    for name, switches in PLANS.items():
        with planning(engine, switches):
            answers[name] = answer(engine, sql, schema)
    assert isinstance(answers["naive"], Answer), f"{sql}\n{answers['naive']}"
    for name, got in answers.items():
        fault = difference(answers["naive"], got, ordered)
        assert not fault, f"{sql}\nplanned as {name}: {fault}"
