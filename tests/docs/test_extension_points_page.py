"""The table of extension points lists exactly those that the source marks, each with a feature that uses it."""

import re

from docs.mkdocs_hooks import ROOT, definitions

PACKAGE = ROOT / "minidb"
PAGE = (ROOT / "docs" / "extension-points.md").read_text("utf-8")
ROWS = re.findall(r"^\| \[`([\w.]+)`\]\(\.\./(\S+)\) \|.*\| (?:`(\S+)`|No feature) \|$", PAGE, re.MULTILINE)


def marked_points():
    """A mark is in a docstring, so it belongs to the last name that is defined above it."""
    for path in PACKAGE.rglob("*.py"):
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            if "Extension point" in line:
                _, name = max((start, name) for name, start in definitions(path).items() if start < number)
                yield name, path.relative_to(ROOT).as_posix()


def test_the_table_lists_each_marked_point_once():
    assert sorted((name, path) for name, path, _ in ROWS) == sorted(marked_points())


def test_each_example_uses_its_point():
    for name, _, user in ROWS:
        if user and name != "add_rules":  # the loader calls that one
            place = PACKAGE / user if "/" in user else PACKAGE / "features" / user
            files = [*place.rglob("*.py"), *place.parent.glob(f"{place.stem}.py")]
            code = "".join(re.sub(r'(?s)""".*?"""', "", file.read_text("utf-8")) for file in files)
            assert re.search(rf"\b{name.rpartition('.')[2]}\b", code), f"{user} lacks {name}"
