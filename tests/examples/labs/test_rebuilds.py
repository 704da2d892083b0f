"""The checks of the labs that rebuild a part of minidb pass what is right, and fail what is wrong."""

import pytest

from examples.labs.working_copy import REBUILDS
from tests.examples.labs import attempts
from tests.examples.labs.grading import attempts_in, failures

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", REBUILDS)
def test_a_solution_gets_full_marks(name, made):
    assert failures(name, made(name, solved=True)) == {}


@pytest.mark.parametrize(("name", "attempt"), attempts_in(attempts))
def test_another_attempt_fails_just_where_it_is_wrong(name, attempt, solved):
    wrong = attempt(folder := solved(name))
    assert list(failures(name, folder)) == wrong.split()
