"""What the labs' tests share."""

import json
import subprocess
import sys
from inspect import getmembers, isfunction

import pytest

from examples.labs.grader import grade
from examples.labs.rubric import checks_of
from examples.labs.working_copy import CHECKOUT, LABS


def failures(name, folder, **options):
    """Grade the folder, and return the report of each check that fails, by its number."""
    has_full_marks = grade(checks_of(name), folder, **options)
    results = json.loads((folder / "results.json").read_text())
    failed = {test["number"]: test["output"] for test in results["tests"] if test["score"] < test["max_score"]}
    assert results["score"] == len(results["tests"]) - len(failed)
    assert has_full_marks == (not failed)
    return failed


def labs(*arguments, cwd=CHECKOUT):
    command = [sys.executable, "-m", "examples.labs", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def attempts_in(*modules):
    """An attempt is a function whose name starts with its lab's. It edits a solution, and returns what should fail."""
    return [
        pytest.param(lab, attempt, id=name)
        for module in modules
        for name, attempt in getmembers(module, isfunction)
        for lab in LABS
        if name.startswith(lab.replace("-", "_"))
    ]
