"""Each experiment runs at a tiny size. That shows that it works, and nothing about speed."""

import argparse
import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from examples.data import read_words
from examples.experiments import pictures
from examples.experiments.lab import Lab
from examples.timing import Contestant, race

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
TINY = ["--scale=0.01", "--rounds=2"]


def python(*arguments, cwd=ROOT):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "races"),
    [
        ("zero_copy", 2),
        ("c_locale", 2),
        ("ascii_weights", 9),
        ("direct_send", 2),
        ("insert_shortcut", 2),
        ("row_executor", 3),
    ],
)
def test_each_runs_on_an_awkward_list_of_words(name, races, tmp_path):
    words = tmp_path / "words.txt"
    words.write_text('o\'clock\n"quoted"\na,b\nback\\slash\n\\.\nNULL\nÅngström\n東京\n' + "long" * 100, "utf-8")
    done = python("-m", f"examples.experiments.{name}", *TINY, f"--words={words}")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The rows are equal") == done.stdout.count("  original ") == races


def test_a_script_runs_as_a_file_from_anywhere_and_saves_a_plot(tmp_path):
    done = python("-I", ROOT / "examples/experiments/c_locale.py", *TINY, "--plot=times.svg", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "enable_c_locale_shortcut" in (tmp_path / "times.svg").read_text()


def test_flame_graphs_include_child_processes(tmp_path):
    script = tmp_path / "script.py"
    busy = "import time\ndef spin_{}():\n    while time.process_time() < 0.4: pass\nspin_{}()"
    script.write_text(
        f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {busy!r}.replace('{{}}', sys.argv[-1])])"
    )
    try:
        pictures.save_flames([str(script)], tmp_path / "flame.svg")
    except SystemExit as refusal:  # some systems let no process read another's memory
        if "Permission" not in str(refusal):
            raise
        pytest.skip("needs permission to trace another process")
    assert "spin_on" in (tmp_path / "flame.svg").read_text()
    assert "spin_off" in (tmp_path / "flame-off.svg").read_text()


def test_a_py_spy_that_is_missing_or_refused_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "_find_py_spy", lambda: None)
    with pytest.raises(argparse.ArgumentTypeError, match=r"\[experiments\]"):
        pictures.flame_path("flame.svg")
    refused = tmp_path / "py-spy"
    refused.write_text("#!/bin/sh\necho Permission denied >&2; exit 1")
    refused.chmod(0o755)
    monkeypatch.setattr(pictures, "_find_py_spy", lambda: refused)
    with pytest.raises(SystemExit, match=r"(?s)Permission denied.*SYS_PTRACE"):
        pictures.save_flames(["script.py"], tmp_path / "flame.svg")


def test_sides_that_disagree_are_not_timed():
    sides = {"on": Contestant(pytest.fail, lambda: [1]), "off": Contestant(pytest.fail, lambda: [2])}
    with pytest.raises(SystemExit, match="the rows of on and off differ"):
        Lab(argparse.Namespace(profile=None)).compare("A race", sides, "none")


def test_a_setting_is_flipped_before_each_run_and_nobody_always_goes_first(db):
    seen = []

    def look():
        seen.append(db.execute("SHOW enable_zero_copy").fetchone()[0])

    Lab(argparse.Namespace(profile=None, rounds=2)).flip("A race", db, "enable_zero_copy", look, list, "none")
    assert seen == ["on", "off", "off", "on"]


def test_speeds_pair_the_rounds():
    result = race({"a": iter([1, 2, 4]).__next__, "b": iter([3, 2, 8]).__next__}, rounds=3)
    assert result.speed("a", "b") == (2, 1, 3)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain", "école\ncat\n".encode()),
        ("windows", " école \r\n\r\ncat".encode("utf-8-sig")),
        ("notepad", "école\r\ncat\r\n".encode("utf-16")),
        ("list.gz", gzip.compress("école\ncat\n".encode(), mtime=0)),
    ],
)
def test_word_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert sorted(read_words(tmp_path / name)) == ["cat", "école"]


@pytest.mark.parametrize(("content", "message"), [(b"cat\n\xe9cole\n", "line 2.*as UTF-8"), (b" \n", "has no words")])
def test_word_lists_that_cannot_be_used(tmp_path, content, message):
    (tmp_path / "words").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_words(tmp_path / "words")
