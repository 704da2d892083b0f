"""Working copies for the labs' tests. Each file needs other copies, so the files can run side by side."""

import compileall
import shutil
from functools import cache

import pytest

from examples.labs.working_copy import CHECKOUT, REBUILDS, start
from minidb.kernel.parser.grammar import GRAMMAR
from minidb.kernel.parser.tables import cached_tables, file_contents, file_name


@pytest.fixture(scope="session")
def cache_home(tmp_path_factory):
    """A working copy has no cache of its own, and would spend seconds on building the same parser tables."""
    (folder := tmp_path_factory.mktemp("cache") / "minidb").mkdir()
    (folder / file_name(GRAMMAR)).write_bytes(file_contents(GRAMMAR, cached_tables(GRAMMAR)))
    return folder.parent


@pytest.fixture(scope="session")
def copies(tmp_path_factory):
    """Each starter and each solution, made once. It gets the checkout's bytecode, so only edited files are compiled."""
    compileall.compile_dir(CHECKOUT / "minidb", quiet=1)

    @cache
    def make(name, solved=False):
        if solved and name in REBUILDS[1:]:
            return make(REBUILDS[0], solved=True)  # the solution to each of these labs is minidb itself
        start(name, folder := tmp_path_factory.mktemp(name), solved)
        for bytecode in CHECKOUT.glob("minidb/**/__pycache__"):
            shutil.copytree(bytecode, folder / bytecode.relative_to(CHECKOUT))
        return folder

    return make


@pytest.fixture
def made(copies, cache_home, monkeypatch):
    """The copies, in an environment in which they find the parser tables and save their bytecode."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_home))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return copies


@pytest.fixture
def solved(made, tmp_path):
    """A solution to edit, which comes with whatever bytecode and tables it has by now."""

    def copy(name, folder=tmp_path):
        return shutil.copytree(made(name, solved=True) / "minidb", folder / "minidb").parent

    return copy
