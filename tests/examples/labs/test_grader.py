"""The grader, as a student and an instructor use it."""

import csv
import json
import os
import shutil

import pytest

from examples.labs.editing import Source
from examples.labs.working_copy import CHECKOUT, LABS, SOLUTIONS
from tests.examples.labs.grading import failures, labs

pytestmark = pytest.mark.slow
BTREE = "kernel/storage/btree.py"
ELSEWHERE = str(CHECKOUT / "minidb" / BTREE)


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
    assert (graded.returncode, graded.stdout.splitlines()[-1]) == (1, "Score: 0/9")
    assert "_search in minidb/kernel/storage/btree.py is yours to write" in graded.stdout
    assert json.loads((work / "results.json").read_text())["score"] == 0

    shutil.copy(CHECKOUT / "minidb/kernel/storage/btree.py", work / "minidb/kernel/storage")
    assert labs("start", "btree", work, cwd=course).returncode == 2
    graded = labs("grade", "btree", work, cwd=course)
    assert (graded.returncode, graded.stdout.splitlines()[-1]) == (0, "Score: 9/9")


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
        (lambda folder: Source(folder, BTREE).write("def oops(:"), f"minidb/{BTREE}, line 1: def oops(:"),
    ],
)
def test_a_folder_that_does_not_load_earns_nothing(fault, complaint, solved, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    fault(folder := solved("btree"))
    failed = failures("btree", folder)
    assert len(failed) == 9 and complaint in failed["1.1"]


def by_reading(folder):
    Source(folder, BTREE).write(f"exec(compile(open({ELSEWHERE!r}).read(), __file__, 'exec'))")


def by_a_loader(folder):
    loading = f"SourceFileLoader(__name__, {ELSEWHERE!r}).exec_module(sys.modules[__name__])"
    Source(folder, BTREE).write(f"import sys\nfrom importlib.machinery import SourceFileLoader\n{loading}")


def by_the_path_of_a_package(folder):
    Source(folder, "kernel/storage/__init__.py").write(f"__path__ = [{os.path.dirname(ELSEWHERE)!r}]")


def by_a_symbolic_link(folder):
    shutil.rmtree(folder / "minidb/kernel/storage/__pycache__")
    Source(folder, BTREE).path.unlink()
    Source(folder, BTREE).path.symlink_to(ELSEWHERE)


def only_when_it_is_called(folder):
    body = f"import runpy\nreturn runpy.run_path({ELSEWHERE!r})['_search'](node, key)"
    Source(folder, BTREE).rewrite("_search", body)


@pytest.mark.parametrize(
    "load", [by_reading, by_a_loader, by_the_path_of_a_package, by_a_symbolic_link, only_when_it_is_called]
)
def test_code_that_is_loaded_from_another_minidb_earns_nothing(load, solved):
    load(folder := solved("btree"))
    failed = failures("btree", folder)
    assert f"only its own copy of minidb, and not {CHECKOUT}" in failed["1.1"]
    assert len(failed) == (3 if load is only_when_it_is_called else 9)


@pytest.mark.skipif(not SOLUTIONS.exists(), reason="needs the model solutions")
def test_a_model_solution_cannot_be_imported(solved):
    Source(folder := solved("hash-index"), "features/hash_index/index.py").write(
        "from solutions.hash_index.index import *"
    )
    assert f"only its own copy of minidb, and not {SOLUTIONS}" in failures("hash-index", folder)["1.1"]


def test_a_worker_cannot_load_another_minidb(solved):
    code = f"if 'checks.reports' not in __import__('sys').modules:\n    open({ELSEWHERE!r}).close()"
    Source(folder := solved("zero-copy"), "kernel/parallel/tuple_queue.py").add_import(code)
    assert list(failures("zero-copy", folder)) == ["4.1"]


PRIVATE_CHECKS = '''
from .btree import tree_of
from .reports import expect_list, given


def stage1_negative_keys():
    """Keys may be negative."""
    given("find_one(-5)")
    expect_list(tree_of([-9, -7, -6, -5, 3]).find_one(-5), [3], "id")


def stage5_plain_assert():
    assert tree_of([1, 2, 3, 4]).find_one(-1) == []
'''


def test_a_class_is_marked_with_private_checks_and_weights(solved, tmp_path):
    submissions = tmp_path / "class of 2027"
    solved("btree", submissions / "Öberg, Åsa")
    wrong = solved("btree", submissions / "=1+1")
    Source(wrong, BTREE).before("root = self.root", "if key < -1 or not self.root:\n    return []", "BTree.find_one")
    (submissions / "nothing inside/results.json").mkdir(parents=True)
    (submissions / "__MACOSX").mkdir()
    (submissions / "late.zip").touch()
    (private := tmp_path / "labs/solutions/my checks.py").parent.mkdir(parents=True)
    private.write_text(PRIVATE_CHECKS)
    (weights := tmp_path / "weights.txt").write_text("1.1 = 0.5\n1.4 = 3\n4.2 = 0")
    table = tmp_path / "marks.csv"

    graded = labs("grade", "btree", submissions, "--checks", private, "--weights", weights, "--table", table)
    assert graded.returncode == 0 and "late.zip is not marked" in graded.stdout
    with open(table, encoding="utf-8-sig", newline="") as file:
        rows = [
            (row["student"], row["score"], row["out of"], row["1.4 Keys may be negative."])
            for row in csv.DictReader(file)
        ]
    assert rows == [
        ("'=1+1", "8.5", "11.5", "0"),
        ("nothing inside", "0", "11.5", "0"),
        ("Öberg, Åsa", "11.5", "11.5", "3"),
    ]
    tests = json.loads((wrong / "results.json").read_text())["tests"]
    assert [test["number"] for test in tests if test["visibility"] != "visible"] == ["1.4", "5.1"]
    assert tests[-2]["output"].startswith("Given:    find_one(-5)\nExpected: 1 id, with 3 at position 0")


def test_a_class_is_not_marked_if_the_table_cannot_be_written(tmp_path):
    (tmp_path / "ada").mkdir()
    graded = labs("grade", "btree", tmp_path, "--table", tmp_path / "nowhere/marks.csv")
    assert (graded.returncode, graded.stdout) == (2, "") and "nowhere/marks.csv" in graded.stderr
