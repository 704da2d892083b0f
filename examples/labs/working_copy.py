"""Making a student's working copy: the source, the tests and the docs, less one lab's part and every solution."""

import ast
import shutil
import tempfile
from pathlib import Path

from examples.labs.markers import LabError, follow_markers

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]
SOLUTIONS = HERE / "solutions"

REBUILDS = ("zero-copy", "c-locale", "ascii-weights", "direct-send", "insert-shortcut", "btree")
"""The labs whose solution is minidb itself. Comments in the source mark their parts."""
ADDITIONS = ("merge-join", "hash-index", "grouping-sets")
"""The labs that add a feature which minidb lacks."""
LABS = REBUILDS + ADDITIONS

COPIED = (
    "minidb",
    "tests",
    "docs",
    "examples",
    "README.md",
    "LICENSE",
    "pyproject.toml",
    ".ci/hatch_build.py",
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
            _add_feature(name, draft, solved)
        if name in ADDITIONS or not solved:
            is_marked = follow_markers(name, draft, (draft / "LAB.md").read_text("utf-8"))
            if name in REBUILDS and not is_marked:
                raise LabError(f"the source has no markers for {name}. Is this a starter for that lab already?")
        folder.mkdir(exist_ok=True)
        for part in draft.iterdir():
            part.rename(folder / part.name)


def _copy_project(folder: Path) -> None:
    for part in COPIED:
        if (source := CHECKOUT / part).is_dir():
            shutil.copytree(source, folder / part, ignore=_left_out)
        elif source.exists():
            (folder / part).parent.mkdir(exist_ok=True)
            shutil.copy(source, folder / part)


def _add_feature(name: str, folder: Path, solved: bool) -> None:
    """Put the lab's feature into its folder, and its name at the end of `FEATURES`."""
    feature = name.replace("-", "_")
    if solved and not (SOLUTIONS / feature).exists():
        raise LabError(f"this copy of minidb comes without the solution to {name}")
    features = folder / "minidb/features"
    shutil.copytree(HERE / "skeletons" / feature, features / feature, ignore=_left_out)
    if solved:
        shutil.copytree(SOLUTIONS / feature, features / feature, ignore=_left_out, dirs_exist_ok=True)
    list_feature(feature, features / "__init__.py")


def list_feature(feature: str, listing: Path) -> None:
    source = listing.read_text("utf-8")
    assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    last_line = next(node.end_lineno for node in assignments if ast.unparse(node.targets[0]) == "FEATURES")
    lines = source.splitlines(keepends=True)
    lines.insert((last_line or 0) - 1, f'    "{feature}",\n')
    listing.write_text("".join(lines), "utf-8")
