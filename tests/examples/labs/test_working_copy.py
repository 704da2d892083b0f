"""Making a working copy, and what must stay out of it."""

import ast
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from examples.labs.editing import Source
from examples.labs.markers import LabError, follow_markers
from examples.labs.working_copy import CHECKOUT, HERE, LABS, SOLUTIONS, start


@pytest.mark.slow
def test_the_instructors_page_names_what_exists():
    page = (CHECKOUT / "docs/instructors.md").read_text()
    assert set(re.findall(r"handouts/([\w-]+)\.md", page)) == set(LABS)
    paths = re.findall(r"(?:examples|tests)/[\w/.-]*\w", page)
    assert {path for path in paths if not (CHECKOUT / path).exists()} <= {"examples/labs/solutions"}


@pytest.mark.slow
def test_a_starter_and_a_package_have_the_licence_and_no_solution(tmp_path):
    start("merge-join", starter := tmp_path / "starter")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-d", tmp_path], cwd=CHECKOUT, check=True)
    with tarfile.open(*tmp_path.glob("*.tar.gz")) as sdist, zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        copies = [
            {str(path.relative_to(starter)): path.read_bytes() for path in starter.rglob("*") if path.is_file()},
            {member.name: sdist.extractfile(member).read() for member in sdist if member.isfile()},
            {name: wheel.read(name) for name in wheel.namelist()},
        ]
    assert not (starter / "tests/examples/labs").exists()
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
