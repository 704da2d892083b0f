"""The cases of cases.json that need no parameters from a client. Each is a fault that another engine had."""

import json
from pathlib import Path

import pytest

from tests.corpus.pairs import Pair
from tests.differential.engines import difference, new_minidb, new_postgres

FILE = Path(__file__).parents[3] / "shared" / "cases.json"
ALL_CASES = json.loads(FILE.read_text()) if FILE.exists() else []
CASES = [case for case in ALL_CASES if "params" not in case]


def as_text(value):
    if isinstance(value, bool):
        return "t" if value else "f"
    return None if value is None else str(value)


def test_there_are_cases(shared):
    assert CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["fault"][:50])
def test_case(case, postgres_address):
    with new_minidb() as ours, new_postgres(postgres_address) as theirs:
        pair = Pair(ours, theirs)

        def fails(sql, state):
            expected = theirs.run(sql)
            assert expected.state == state
            assert difference(expected, ours.run(sql)) is None

        for number, statement in enumerate(case["setup"]):
            if state := case.get("setup_errors", {}).get(str(number)):
                fails(statement, state)
            else:
                pair.check(statement)
        if "expected_sqlstate" in case:
            fails(case["query"], case["expected_sqlstate"])
        else:
            rows = [tuple(map(as_text, row)) for row in case["expected_rows"]]
            assert pair.check(case["query"]).rows[: case.get("fetch")] == rows
