"""Making a student's working copy: the source, the tests and the docs, less one lab's part and every solution."""

import ast
import shutil
import tempfile
from pathlib import Path

from examples.labs.markers import LabError, follow_markers

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]
SKELETONS = HERE / "skeletons"
SOLUTIONS = HERE / "solutions"

LABS = tuple(sorted(handout.stem for handout in (HERE / "handouts").glob("*.md")))
ADDITIONS = tuple(name for name in LABS if (SKELETONS / name.replace("-", "_") / "__init__.py").exists())
"""The labs that add a feature which minidb lacks. Each has a skeleton."""
REBUILDS = tuple(name for name in LABS if name not in ADDITIONS)
"""The labs whose solution is minidb itself. Comments in the source mark their parts."""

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
_left_out = shutil.ignore_patterns("solutions*", "__pycache__", "*.pyc", "node_modules", ".*")


def start(name: str, folder: Path, solved: bool = False, earlier_work: Path | None = None) -> None:
    """The copy is made beside its place and then moved in, so a failure leaves nothing behind.

    If this lab builds on another, `earlier_work` is the student's working copy of that one.
    """
    if earlier_work and not builds_on(name):
        raise LabError(f"{name} builds on no other lab, so there is nothing to carry over")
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
            for earlier in builds_on(name):
                if earlier_work:
                    _carry_over(earlier, earlier_work, draft)
                else:
                    _add_feature(earlier, draft, solved)
            _add_feature(name, draft, solved)
        if name in ADDITIONS or not solved:
            is_marked = follow_markers(name, draft, (draft / "LAB.md").read_text("utf-8"))
            if name in REBUILDS and not is_marked:
                raise LabError(f"the source has no markers for {name}. Is this a starter for that lab already?")
        folder.mkdir(exist_ok=True)
        for part in draft.iterdir():
            part.rename(folder / part.name)


def builds_on(name: str) -> list[str]:
    """Return the labs whose features this lab's skeleton names in its `NEEDS`."""
    if name not in ADDITIONS:
        return []
    needs = _assignment("NEEDS", (SKELETONS / name.replace("-", "_") / "__init__.py").read_text("utf-8"))
    features = ast.literal_eval(needs.value) if needs else ()
    return [lab for lab in ADDITIONS if lab.replace("-", "_") in features]


def _copy_project(folder: Path) -> None:
    for part in COPIED:
        if (source := CHECKOUT / part).is_dir():
            shutil.copytree(source, folder / part, ignore=_left_out)
        elif source.exists():
            (folder / part).parent.mkdir(exist_ok=True)
            shutil.copy(source, folder / part)
    shutil.rmtree(folder / "tests/examples/labs", ignore_errors=True)  # the labs' own tests have answers in them


def _add_feature(name: str, folder: Path, solved: bool) -> None:
    """Put the lab's feature into its folder, and its name at the end of `FEATURES`."""
    feature = name.replace("-", "_")
    if solved and not (SOLUTIONS / feature).exists():
        raise LabError(f"this copy of minidb comes without the solution to {name}")
    features = folder / "minidb/features"
    if (features / feature).exists():
        raise LabError(f"this copy of minidb has {name} in it already. Run the command in a copy that has not.")
    shutil.copytree(SKELETONS / feature, features / feature, ignore=_left_out)
    if solved:
        shutil.copytree(SOLUTIONS / feature, features / feature, ignore=_left_out, dirs_exist_ok=True)
    list_feature(feature, features / "__init__.py")


def _carry_over(name: str, earlier_work: Path, folder: Path) -> None:
    """Take a lab's feature from a student's own working copy, since no starter may hold a solution."""
    feature = name.replace("-", "_")
    theirs, features = earlier_work / "minidb/features" / feature, folder / "minidb/features"
    if not theirs.is_dir():
        raise LabError(f"{earlier_work} is not a working copy of {name}: it has no minidb/features/{feature}")
    shutil.copytree(theirs, features / feature, ignore=_left_out, dirs_exist_ok=True)
    list_feature(feature, features / "__init__.py")


def list_feature(feature: str, listing: Path) -> None:
    source = listing.read_text("utf-8")
    features = _assignment("FEATURES", source)
    assert features and features.end_lineno
    if feature not in ast.literal_eval(features.value):
        lines = source.splitlines(keepends=True)
        lines.insert(features.end_lineno - 1, f'    "{feature}",\n')
        listing.write_text("".join(lines), "utf-8")


def _assignment(name: str, source: str) -> ast.Assign | None:
    assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    return next((node for node in assignments if ast.unparse(node.targets[0]) == name), None)
