"""What a student is given: a starter that fails for clear reasons and otherwise runs, and a handout that fits it."""

import builtins
import re
import subprocess
import sys

import numpy as np
import pytest

from examples.labs.editing import Source
from examples.labs.rubric import checks_of
from examples.labs.working_copy import LABS
from minidb.kernel.types.collation import load_icu
from tests.examples.labs.grading import failures

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", LABS)
def test_a_starter_fails_every_check_for_a_reason_that_it_gives(name, made):
    failed = failures(name, made(name))
    assert len(failed) == len(checks_of(name)) >= 6
    for output in failed.values():
        assert re.match(r"(?s)Given: .*\nExpected: .*\nGot: ", output)
        assert "NameError" not in output and "XX000" not in output


@pytest.mark.parametrize("name", LABS)
def test_the_rest_of_a_starter_runs(name, made):
    script = f"""
        CREATE TABLE t (id integer PRIMARY KEY, word text);
        INSERT INTO t VALUES {", ".join(f"({number}, 'word {number % 3}')" for number in range(10))};
        DELETE FROM t WHERE id = 0; VACUUM;
        SELECT a.word, sum(b.id) * 1.5 FROM t a JOIN t b USING (id) GROUP BY ROLLUP (1) ORDER BY a.word COLLATE "sv_SE";
        SELECT count(*) > 100000 AS large FROM reading
    """
    command = [sys.executable, "-m", "minidb", "--demo", "--csv", "-c", script]
    ran = subprocess.run(command, cwd=made(name), capture_output=True, text=True, check=False)
    assert ran.stdout.splitlines()[1:] == ["word 0,27.0", "word 1,18.0", "word 2,22.5", ",67.5", "large", "t"], (
        ran.stderr
    )


@pytest.mark.parametrize("name", LABS)
def test_a_handout_names_what_exists(name, made):
    folder = made(name)
    handout = (folder / "LAB.md").read_text()
    files = [folder / path for path in re.findall(r"(?:minidb|tests)/[\w/.]*\w", handout)]
    assert all(file.exists() for file in files)
    rows = [re.findall("`(.*?)`", line) for line in handout.splitlines() if line.startswith("| `")]
    lines = sum(len(Source(folder, file[7:]).code_of(item)) for file, *names in rows for item in names)
    assert 100 < lines < 600
    source = "".join(file.read_text() for file in [*files, folder / "minidb/kernel/settings.py"] if file.is_file())
    source += "".join(file.read_text() for file in (folder / "minidb/tools/repl").glob("*.py"))
    known = {*re.findall(r"\w+", source), *dir(builtins), *dir(np), *dir(np.ndarray), *dir(np.dtype), "EXPLAIN"}
    known.update(dir(load_icu().RuleBasedCollator))
    assert set(re.findall(r"\w+", " ".join(re.findall(r"`\\?([\w.]+)`", handout)))) - known == set()
    assert set(re.findall(r"(?m)^(\d)\. \*\*", handout)) == {check.number[0] for check in checks_of(name)}
