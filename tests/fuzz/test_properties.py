"""The fuzzer's targets under Hypothesis, which needs no atheris and draws the same inputs every time."""

from contextlib import closing
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minidb
from minidb.kernel.errors import SqlError
from tests.fuzz import targets
from tests.fuzz.inputs import mutated, seeds
from tests.fuzz.targets import TARGETS, engine

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=3 * settings().max_examples)
@given(seed=st.integers(0, 2**64), mutations=st.integers(1, 4))
def test_mutated_seeds_give_only_sql_errors(name, seed, mutations):
    dice = Random(seed)
    data = dice.choice(seeds(name))
    for _ in range(mutations):
        data = mutated(name, data, dice)
    try:
        TARGETS[name](data)
    except Exception as error:
        error.add_note(f"The input was {data!r}")
        raise


@pytest.mark.parametrize("name", TARGETS)
@given(data=st.binary() | st.text().map(str.encode))
def test_noise_gives_only_sql_errors(name, data):
    TARGETS[name](data)


def test_the_engine_target_has_rows_for_copy(monkeypatch):
    shown = []
    monkeypatch.setattr(targets, "_show", lambda column: shown.extend(column.to_list()))
    engine(b"COPY two (s) FROM STDIN; SELECT s FROM two WHERE s = '1'")
    assert shown == ["1"]


def test_what_the_fuzzer_has_found():
    with closing(minidb.connect()) as db, pytest.raises(minidb.DataError):
        db.execute("SELECT E'4\\x1e'::xid")


def test_a_fault_in_the_engine_is_noticed(monkeypatch):
    monkeypatch.setattr("minidb.kernel.binder.sources.bind_relation", None)
    with pytest.raises(SqlError, match="internal error"):
        engine(b"SELECT * FROM pairs")
