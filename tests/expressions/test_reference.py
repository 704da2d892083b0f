"""docs/functions.md names all that is registered, and nothing else."""

import re
from pathlib import Path

import minidb.expressions.functions  # noqa: F401 - registers the built-in functions
from minidb.expressions.registry import OVERLOADS
from minidb.types.names import ALL_TYPES

REFERENCE = (Path(__file__).parents[2] / "docs" / "functions.md").read_text(encoding="utf-8")


def listed_under(heading):
    """What is in backquotes in the first column of the section's tables, without its arguments."""
    section = REFERENCE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"(?m)^\| (.*?) \| ", section)
    return {item.replace("\\|", "|").split("(")[0] for cell in cells for item in re.findall("`(.+?)`", cell)}


def built_in_names():
    """Those with `{}` are forms of SQL's own, such as IS NULL."""
    return {name for name, overloads in OVERLOADS.items() if overloads and "{}" not in name}


def test_types():
    assert listed_under("Types") == {sql_type.short_name for sql_type in ALL_TYPES}


def test_operators():
    assert listed_under("Operators") == {name for name in built_in_names() if not name.isidentifier()}


def test_functions():
    assert listed_under("Functions") == set(filter(str.isidentifier, built_in_names()))
