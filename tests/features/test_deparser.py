"""What the printer writes parses to the tree that it was given."""

from contextlib import suppress

import pytest

from minidb.features.deparser.printer import query_text
from minidb.kernel.errors import SqlError
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse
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
