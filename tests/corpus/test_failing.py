"""The cases of failing.json. Each must give PostgreSQL's answer."""

import json
from pathlib import Path

import pytest

from tests.corpus.test_cases import as_text
from tests.differential.engines import Failure, new_minidb

FILE = Path(__file__).parents[3] / "shared" / "failing.json"
CASES = json.loads(FILE.read_text(encoding="utf-8")) if FILE.exists() else []


def cases(for_mysql):
    chosen = [case for case in CASES if (case["client"] == "mysql") == for_mysql]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["query"][:50])


def as_texts(rows):
    return [tuple(map(as_text, row)) for row in rows]


def test_there_are_cases(shared):
    assert CASES


@cases(for_mysql=False)
def test_case(case):
    with new_minidb() as engine:
        for statement in case["setup"]:
            assert not isinstance(outcome := engine.run(statement), Failure), outcome
        outcome = engine.run(case["query"])
    if isinstance(outcome, Failure):
        assert outcome.state == case.get("expected_sqlstate"), outcome
    else:
        assert outcome.rows == as_texts(case["expected_rows"])
