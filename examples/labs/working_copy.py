"""Making a student's working copy: the source, the tests and the docs, less one lab's part and every solution."""

import shutil
import tempfile
from importlib import import_module
from pathlib import Path

from examples.labs.markers import LabError, follow_markers
from examples.labs.starters import ADDITIONS

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]
SOLUTIONS = HERE / "solutions"

COPIED = (
    "minidb",
    "tests",
    "docs",
    "examples",
    "README.md",
    "LICENSE",
    "pyproject.toml",
    "hatch_build.py",
    ".gitignore",
)
"""Only what is named here is copied, so neither .git, which remembers the solutions, nor a build of the project is."""
_left_out = shutil.ignore_patterns("solutions*", "test_labs.py", "lab_attempts.py", "__pycache__", "*.pyc", ".*")


def start(name: str, folder: Path, solved: bool = False) -> None:
    """The copy is made beside its place and then moved in, so a failure leaves nothing behind."""
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise LabError(f"{folder} is not an empty folder, and your work may be in it. Name a new one.")
    if any(folder.is_relative_to(CHECKOUT.resolve() / part) for part in COPIED):
        raise LabError(f"{folder} is inside what is to be copied. Name a folder elsewhere.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".lab-", dir=folder.parent) as scratch:
        draft = Path(scratch)
        _copy_project(draft)
        shutil.copy(HERE / "handouts" / f"{name}.md", draft / "LAB.md")
        if name in ADDITIONS:
            ADDITIONS[name](draft)
        elif not solved:
            follow_markers(name, draft, (draft / "LAB.md").read_text("utf-8"))
        if solved and name in ADDITIONS:
            _solve(name, draft)
        folder.mkdir(exist_ok=True)
        for part in draft.iterdir():
            part.rename(folder / part.name)


def _copy_project(folder: Path) -> None:
    for part in COPIED:
        if (source := CHECKOUT / part).is_dir():
            shutil.copytree(source, folder / part, ignore=_left_out)
        elif source.exists():
            shutil.copy(source, folder)


def _solve(name: str, folder: Path) -> None:
    module = name.replace("-", "_")
    if not (SOLUTIONS / f"{module}.py").exists():
        raise LabError(f"this copy of minidb comes without the solution to {name}")
    import_module(f"examples.labs.solutions.{module}").solve(folder)
