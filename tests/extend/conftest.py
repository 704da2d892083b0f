import sys
from pathlib import Path
from textwrap import dedent

import pytest

import minidb
from minidb.kernel.catalog.index import INDEX_KINDS
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.on_demand import load_offered
from minidb.kernel.planner.rules import RULES
from minidb.kernel.types.collation import ADDED_COLLATIONS
from minidb.kernel.types.names import TYPES_BY_NAME, TYPES_BY_OID
from minidb.tools.loading import load_file

EXAMPLES = Path(__file__).parents[2] / "examples" / "extensions"


@pytest.fixture(autouse=True)
def forgetting_extensions(monkeypatch):
    """An extension lasts as long as its process, and other tests must not meet these."""
    load_offered()
    monkeypatch.setattr(sys, "path", [*sys.path])
    rules, modules = [*RULES], {*sys.modules}
    overloads = {name: [*items] for name, items in OVERLOADS.items()}
    saved = [(each, {**each}) for each in (INDEX_KINDS, ADDED_COLLATIONS, TYPES_BY_NAME, TYPES_BY_OID)]
    yield
    RULES[:] = rules
    for registry, content in [*saved, (OVERLOADS, overloads)]:
        registry.clear()
        registry.update(content)
    for name in {*sys.modules} - modules:
        if name.startswith("student") or (EXAMPLES / f"{name}.py").exists():
            del sys.modules[name]


@pytest.fixture
def sql(db):
    def run(text, *parameters):
        cursor = db.execute(text, parameters)
        return cursor.fetchall() if cursor.description else None

    return run


@pytest.fixture
def plan(sql):
    return lambda text: "\n".join(line for (line,) in sql(f"EXPLAIN (COSTS off) {text}"))


@pytest.fixture
def failure(sql):
    """The error of a statement, as a person would see it."""

    def run(text):
        with pytest.raises(minidb.Error) as caught:
            sql(text)
        return str(caught.value).removeprefix("ERROR ").replace(":", "", 1)

    return run


@pytest.fixture
def example():
    return lambda *names: [load_file(str(EXAMPLES / f"{name}.py")) for name in names]


@pytest.fixture
def student(tmp_path):
    """Loads a student's file, whose own text starts on line 2, and gives the module."""

    def load(source, name="student"):
        path = tmp_path / f"{name}.py"
        path.write_text("from minidb.extend import *" + dedent(source))
        sys.modules.pop(name, None)
        load_file(str(path))
        return sys.modules[name]

    return load
