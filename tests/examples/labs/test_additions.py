"""The checks of the labs that add a feature pass what is right, and fail what is wrong."""

from importlib import import_module

import pytest

from examples.labs.working_copy import ADDITIONS, SOLUTIONS
from tests.examples.labs.grading import attempts_in, failures

pytestmark = pytest.mark.slow
MODULES = [import_module(f"examples.labs.solutions.{file.stem}") for file in sorted(SOLUTIONS.glob("*attempts.py"))]


@pytest.mark.parametrize("name", ADDITIONS if SOLUTIONS.exists() else [])
def test_a_solution_gets_full_marks(name, made):
    assert failures(name, made(name, solved=True)) == {}


@pytest.mark.parametrize(("name", "attempt"), attempts_in(*MODULES))
def test_another_attempt_fails_just_where_it_is_wrong(name, attempt, solved):
    wrong = attempt(folder := solved(name))
    assert list(failures(name, folder)) == wrong.split()
