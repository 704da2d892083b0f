"""The code of docs/changing.md, applied to a copy of the package, does what the page says."""

import re
import shutil
import subprocess
import sys

import pytest

from docs.mkdocs_hooks import ROOT
from examples.labs.working_copy import list_feature

PAGE = (ROOT / "docs/changing.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", PAGE)


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(ROOT / "minidb", tmp_path / "minidb")
    for code in blocks("python"):
        path = tmp_path / code.splitlines()[0].removeprefix("# ").removesuffix(", continued")
        if not path.exists():
            list_feature(path.stem, tmp_path / "minidb/features/__init__.py")
        with path.open("a") as file:
            file.write(code)
    return tmp_path


def run(folder, *scripts):
    command = [sys.executable, "-m", "minidb", "--csv", *(f"--command={script}" for script in scripts)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_features_give_the_results_that_the_page_shows(copy):
    ran = run(copy, *blocks("sql"), "EXPLAIN SELECT * FROM best SAMPLE 1", f"\\dump {copy / 'dump.sql'}")
    shown = "".join(blocks("text"))
    assert (ran.returncode, ran.stdout[: len(shown)]) == (0, shown), ran.stderr
    assert "Sample: 1" in ran.stdout
    assert "QUALIFY" in (copy / "dump.sql").read_text()


def test_the_conflict_is_reported_as_the_page_shows(copy):
    grammar = copy / "minidb/features/qualify.py"
    grammar.write_text(grammar.read_text().replace(", reserved=True", ""))
    (shown,) = blocks("conflict")
    errors = run(copy, "SELECT 1").stderr
    assert all(part in errors for part in re.split(r"\.\.\.\n\d*", shown)), errors
    assert "bug" not in errors
