"""The club database of pgexercises loads unchanged, and all its answers give what they give on PostgreSQL."""

import csv
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "pgexercises"
INDEX = FOLDER / "index.tsv"
EXERCISES = list(csv.DictReader(INDEX.read_text().splitlines(), delimiter="\t")) if INDEX.exists() else []


def name_of(exercise):
    path = Path(exercise["answer"])
    return f"{path.parent.name}-{path.stem.partition('-')[2]}"


@pytest.fixture(scope="module")
def club(shared, loaded):
    with loaded(FOLDER / "clubdata.sql", "exercises") as pair:
        yield pair


def test_every_answer_is_listed(shared):
    assert len(EXERCISES) == 71


@pytest.mark.parametrize("exercise", EXERCISES, ids=name_of)
def test_answer(club, exercise):
    sql = (FOLDER / exercise["answer"]).read_text()
    with club.rolled_back():
        club.check(sql, exercise["sorted"] == "1")
        if exercise["writeable"] == "1":
            club.check(f"SELECT * FROM {exercise['returntable']} ORDER BY 1")
