"""The labs, as a student and an instructor use them."""

import ast
import builtins
import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from functools import cache
from importlib import import_module
from inspect import getmembers, isfunction
from pathlib import Path

import numpy as np
import pytest

import minidb
from examples.labs import grader
from examples.labs.editing import Source
from examples.labs.markers import LabError, follow_markers
from examples.labs.working_copy import ADDITIONS, CHECKOUT, HERE, LABS, SOLUTIONS, start
from minidb.kernel.parser.grammar import GRAMMAR
from minidb.kernel.parser.tables import cached_tables, file_contents, file_name
from minidb.kernel.types.collation import load_icu
from tests.examples import lab_attempts

pytestmark = pytest.mark.slow
SOLVABLE = [name for name in LABS if name not in ADDITIONS or SOLUTIONS.exists()]
ATTEMPTS = [
    pytest.param(lab, attempt, id=name)
    for module in [lab_attempts, *([import_module("examples.labs.solutions.attempts")] if SOLUTIONS.exists() else [])]
    for name, attempt in getmembers(module, isfunction)
    for lab in LABS
    if name.startswith(lab.replace("-", "_"))
]


@pytest.fixture(scope="module", autouse=True)
def shared_parser_tables(tmp_path_factory):
    """A working copy has no cache of its own, and would spend seconds on building the same tables."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("XDG_CACHE_HOME", str(home := tmp_path_factory.mktemp("cache")))
        (home / "minidb").mkdir()
        (home / "minidb" / file_name(GRAMMAR)).write_bytes(file_contents(GRAMMAR, cached_tables(GRAMMAR)))
        yield


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Each starter and each solution, made once. They share the bytecode of the files that they have in common."""
    start("btree", whole := tmp_path_factory.mktemp("whole"), solved=True)
    compileall.compile_dir(whole / "minidb", quiet=1)

    @cache
    def make(name, solved=False):
        if solved and name not in ADDITIONS:
            return whole
        start(name, folder := tmp_path_factory.mktemp(name), solved)
        for bytecode in whole.glob("minidb/**/__pycache__"):
            shutil.copytree(bytecode, folder / bytecode.relative_to(whole))
        return folder

    return make


@pytest.fixture
def solved(made, tmp_path):
    """A solution to edit, which comes with whatever bytecode and tables it has by now."""
    return lambda name: shutil.copytree(made(name, solved=True) / "minidb", tmp_path / "minidb").parent


def failures(name, folder, **options):
    has_full_marks = grader.grade(name, folder, **options)
    results = json.loads((folder / "results.json").read_text())
    failed = {test["number"]: test["output"] for test in results["tests"] if test["score"] < test["max_score"]}
    assert results["score"] == len(results["tests"]) - len(failed)
    assert has_full_marks == (not failed)
    return failed


def labs(*arguments, cwd=CHECKOUT):
    command = [sys.executable, "-m", "examples.labs", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", LABS)
def test_a_starter_fails_every_check_for_a_reason_that_it_gives(name, made):
    failed = failures(name, made(name))
    assert len(failed) == len(grader.checks_of(name.replace("-", "_"))) >= 6
    for output in failed.values():
        assert re.match(r"(?s)Given: .*\nExpected: .*\nGot: ", output)
        assert "NameError" not in output and "XX000" not in output


@pytest.mark.parametrize("name", SOLVABLE)
def test_a_solution_gets_full_marks(name, made):
    assert failures(name, made(name, solved=True)) == {}


@pytest.mark.parametrize(("name", "attempt"), ATTEMPTS)
def test_another_attempt_fails_just_where_it_is_wrong(name, attempt, solved):
    wrong = attempt(folder := solved(name))
    assert list(failures(name, folder)) == wrong.split()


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
    assert set(re.findall(r"(?m)^(\d)\. \*\*", handout)) == {
        check.number[0] for check in grader.checks_of(name.replace("-", "_"))
    }


def test_the_instructors_page_names_what_exists():
    page = (CHECKOUT / "docs/instructors.md").read_text()
    assert set(re.findall(r"handouts/([\w-]+)\.md", page)) == set(LABS)
    paths = re.findall(r"(?:examples|tests)/[\w/.-]*\w", page)
    assert {path for path in paths if not (CHECKOUT / path).exists()} <= {"examples/labs/solutions"}


def test_the_commands_without_the_solutions(made, tmp_path):
    """A starter is a checkout from which they have been deleted."""
    course, work = made("btree", solved=True), tmp_path / "my work"
    assert labs("list", cwd=course).stdout.split() == list(LABS)
    assert labs("start", "merge-join", work, "--solved", cwd=course).returncode == 2
    assert not list(tmp_path.iterdir())
    assert labs("start", "btree", work, cwd=course).returncode == 0

    (work / "examples/labs/checks/btree.py").write_text('def stage1_easy():\n    """Easy."""')
    (work / "conftest.py").write_text("import os; os._exit(0)")
    (work / "results.json").write_text('{"score": 100}')
    graded = labs("grade", "btree", work, cwd=course)
    assert (graded.returncode, graded.stdout.splitlines()[-1]) == (1, "Score: 0/8")
    assert "_descend in minidb/kernel/storage/btree.py is yours to write" in graded.stdout
    assert json.loads((work / "results.json").read_text())["score"] == 0

    shutil.copy(CHECKOUT / "minidb/kernel/storage/btree.py", work / "minidb/kernel/storage")
    assert labs("start", "btree", work, cwd=course).returncode == 2
    graded = labs("grade", "btree", work, cwd=course)
    assert (graded.returncode, graded.stdout.splitlines()[-1]) == (0, "Score: 8/8")


def test_the_grader_outlives_a_solution_that_prints_exits_crashes_and_hangs(solved):
    folder = solved("insert-shortcut")
    misbehaviour = r"""
        import os, signal
        print('{"failure": null}\x1b[2J')
        if "Photo(id)" in sql:
            os._exit(0)
        if sql == "INSERT":
            os.kill(os.getpid(), signal.SIGSEGV)
        if "nextval" in sql:
            raise SystemExit(0)
        while len(sql) > 100_000:
            print("and on " * 1000)
    """
    Source(folder, "tools/routing.py").before("Lexer(", misbehaviour, within="inserted_table")
    failed = failures("insert-shortcut", folder, patience=4)
    assert "the process exited, with status 0" in failed["1.1"] and "Photo(id)" in failed["1.1"]
    assert "a crash" in failed["1.2"] and "in inserted_table" in failed["1.2"]
    assert "SystemExit" in failed["2.1"]
    assert "it hangs" in failed["2.2"] and "in inserted_table" in failed["2.2"]
    assert "2.3" not in failed and "\x1b" not in "".join(failed.values())


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (lambda folder: (folder / "minidb").replace(folder / "elsewhere"), "with the package minidb at its top"),
        (lambda folder: os.renames(folder / "minidb", folder / "my work/minidb"), "There is one in my work."),
        (
            lambda folder: Source(folder, "__init__.py").add_import(f"__file__ = {minidb.__file__!r}"),
            "import minidb, in the leader",
        ),
        (
            lambda folder: Source(folder, "kernel/parallel/pool.py").before(
                "ours, theirs =", f"sys.path[:] = [*sys.path[:1], {str(CHECKOUT)!r}, *sys.path[1:]]"
            ),
            "import minidb, in a worker",
        ),
        (
            lambda folder: Source(folder, "kernel/storage/btree.py").write("def oops(:"),
            "minidb/kernel/storage/btree.py, line 1: def oops(:",
        ),
    ],
)
def test_another_minidb_earns_nothing(fault, complaint, solved, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    fault(folder := solved("btree"))
    failed = failures("btree", folder)
    assert len(failed) == 8 and complaint in failed["1.1"]


def test_a_starter_and_a_package_have_the_licence_and_no_solution(tmp_path):
    start("merge-join", starter := tmp_path / "starter")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-d", tmp_path], cwd=CHECKOUT, check=True)
    with tarfile.open(*tmp_path.glob("*.tar.gz")) as sdist, zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        copies = [
            {str(path.relative_to(starter)): path.read_bytes() for path in starter.rglob("*") if path.is_file()},
            {member.name: sdist.extractfile(member).read() for member in sdist if member.isfile()},
            {name: wheel.read(name) for name in wheel.namelist()},
        ]
    docstrings = [ast.get_docstring(ast.parse(path.read_text())) for path in SOLUTIONS.rglob("*.py")]
    licence = (CHECKOUT / "LICENSE").read_bytes()
    for files in copies:
        assert [files[name] for name in files if Path(name).name == "LICENSE"] == [licence]
        assert any(name.endswith("minidb/kernel/storage/btree.py") for name in files)
        assert not [name for name in files if {"solutions", ".git", "__pycache__"} & set(Path(name).parts)]
        assert not [name for name in files for telling in docstrings if telling.encode() in files[name]]


def test_start_refuses_to_copy_into_itself():
    with pytest.raises(LabError, match="inside"):
        start("btree", HERE / "work")


def test_an_edit_follows_its_code_and_never_guesses(tmp_path):
    (tmp_path / "minidb").mkdir()
    source = Source(tmp_path, "a.py")
    source.write('class A:\n    def f(self):\n        """Doc."""\n        # how\n        return g(\n  1)\n\nx = g(1)\n')
    with pytest.raises(LabError, match="exactly one"):
        source.replace("g(1)", "2")
    with pytest.raises(LabError, match=r"A\.g"):
        source.rewrite("A.g", "pass")
    source.before("1)", "y = 3", within="A.f")
    source.replace("g(1)", "y", within="A.f")
    assert source.code_of("A.f")[-2:] == ["        y = 3", "        return y"]
    source.rewrite("A.f", "raise NotImplementedError")
    assert [line.split("(")[0].strip() for line in source.code_of("A.f")] == [
        "def f",
        '"""Doc."""',
        "raise NotImplementedError",
    ]
    assert source.text.endswith("\nx = g(1)\n")


def test_markers_take_out_a_block_and_the_helpers_that_only_it_used(tmp_path):
    (tmp_path / "minidb").mkdir()
    (path := tmp_path / "minidb/a.py").write_text(
        "# In the toy lab, this default is 0.\nWORKERS = 2\n\n"
        "def any_name(x):\n    if x:\n        # In the toy lab, students write the rest of this block.\n"
        "        x = _secret(_given(x))\n\n        x += 1\n    return _shared(x)\n\n"
        + "".join(f"def _{name}(x):\n    return x\n\n" for name in ("secret", "given", "shared"))
    )
    assert not follow_markers("other", tmp_path, "")
    assert follow_markers("toy", tmp_path, "Use `_given`.")
    exec(path.read_text(), names := {})
    assert (names["WORKERS"], names["any_name"](0), "_given" in names, "_secret" in names) == (0, 0, True, False)
    with pytest.raises(NotImplementedError, match=r"any_name in minidb/a\.py is yours"):
        names["any_name"](1)
    path.write_text("def f():\n    # In the toy lab, students wrote this.\n    pass\n")
    with pytest.raises(LabError, match="line 2"):
        follow_markers("toy", tmp_path, "")
