"""docs/functions.md, docs/types.md and docs/catalog.md name all that is registered, and nothing else."""

import re
from pathlib import Path

import minidb.kernel.expressions.functions  # noqa: F401 - registers the built-in functions
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.on_demand import load_offered
from minidb.kernel.types.names import BUILT_IN_TYPES

DOCS = Path(__file__).parents[3] / "docs"


def listed_under(heading, page="functions.md"):
    """What is in backquotes in the first column of the section's tables, without its arguments."""
    section = (DOCS / page).read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"(?m)^\| (.*?) \| ", section)
    return {item.replace("\\|", "|").split("(")[0] for cell in cells for item in re.findall("`(.+?)`", cell)}


def built_in_names():
    """Those with `{}` or a space are forms of SQL's own, or minidb's. Those with `mysql_` only serve that port."""
    load_offered()
    names = {name.removesuffix(" WITHIN GROUP") for name, overloads in OVERLOADS.items() if overloads}
    names = {name for name in names if "{}" not in name and " " not in name}
    return {name for name in names if not name.startswith("mysql_")}


def test_types():
    assert listed_under("Types") == {sql_type.short_name for sql_type in BUILT_IN_TYPES}


def test_operators():
    assert listed_under("Operators") | listed_under("Operators", "types.md") == {
        name for name in built_in_names() if not name[0].isalpha()
    }


def test_functions():
    listed = listed_under("Functions") | listed_under("Functions", "catalog.md") | listed_under("Functions", "types.md")
    assert listed == {name for name in built_in_names() if name[0].isalpha()}
