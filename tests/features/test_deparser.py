"""What the printer writes parses to the tree that it was given."""

from contextlib import suppress

import pytest
from attrs import evolve, frozen

import minidb
from minidb.features.deparser import printer
from minidb.features.deparser.printer import query_text
from minidb.features.deparser.trees import map_nodes
from minidb.kernel.binder.expressions import add_binder
from minidb.kernel.errors import SqlError
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse
from minidb.kernel.session.session import Session
from tests.golden_scripts import FOLDER, read_script

SCRIPTS = ["common_tables", "grouping", "select", "set_operations", "subqueries", "syntax", "windows"]


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_queries_of_golden_scripts(script):
    queries = []
    for step in read_script(FOLDER / f"{script}.txt"):
        with suppress(SqlError):
            queries += [] if step.expected[0].startswith("ERROR") else parse(step.sql)
    queries = [query for query in queries if isinstance(query, ast.Query)]
    assert queries
    for query in queries:
        assert parse(query_text(query)) == [query], query_text(query)


DEFINITIONS = [
    "CREATE VIEW v AS SELECT {}",
    "CREATE TABLE t (a int DEFAULT {})",
    "CREATE TABLE t (a int CHECK (a > {}))",
]


@frozen
class Twice(ast.Expression):
    """New syntax, which a student has taught the binder but not the printer."""

    operand: ast.Expression


@add_binder(Twice)
def bind_twice(node: Twice, binder):
    return binder.bind(ast.Operation("+", (node.operand, node.operand), span=node.span))


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_a_node_that_nothing_prints_is_not_stored(database, definition):
    (tree,) = parse(definition.format(7))
    tree = map_nodes(tree, lambda node: Twice(node, span=node.span) if isinstance(node, ast.Number) else node)
    with pytest.raises(SqlError, match="nothing prints a Twice"):
        Session(database).execute(tree)


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_a_field_that_the_printer_forgets_is_not_stored(db, monkeypatch, definition):
    print_call = printer._call
    monkeypatch.setattr(printer, "_call", lambda node: print_call(evolve(node, arguments=node.arguments[:1])))
    with pytest.raises(minidb.NotSupportedError, match='loses the field "arguments" of Call'):
        db.execute(definition.format("round(1.25, 1)"))
    db.execute(definition.format("round(1.25)"))


def test_a_clause_that_the_printer_forgets_is_not_stored(db, monkeypatch):
    monkeypatch.setattr(printer, "_added_clauses", lambda clauses: ([], []))
    with pytest.raises(minidb.NotSupportedError, match='loses the field "clauses" of Select'):
        db.execute("CREATE VIEW v AS SELECT * FROM (SELECT DISTINCT ON (n % 2) n FROM generate_series(1, 9) n) AS s")


def test_text_that_does_not_parse_is_not_stored(db, monkeypatch):
    monkeypatch.setattr(printer, "order_text", lambda items: "SORT ON 1" if items else "")
    with pytest.raises(minidb.NotSupportedError, match="its text does not parse"):
        db.execute("CREATE VIEW v AS SELECT 1 AS a ORDER BY 1")


def test_another_spelling_of_a_type_is_no_loss(db):
    db.execute("CREATE VIEW v AS SELECT 2::decimal(3) AS a, 1 = ANY ('{1}'::_int4) AS b, 'x'::char AS c")
    assert db.execute("TABLE v").fetchall() == [(2, True, "x")]
