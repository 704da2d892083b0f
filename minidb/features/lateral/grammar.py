"""The syntax of LATERAL."""

from minidb.features.deparser.printer import node_text, query_text
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import passing, rule


class LateralQuery(ast.FromQuery):
    """`LATERAL (query) AS alias`."""


LATERAL_FUNCTION = passing("from_item: LATERAL from_function")


@rule("from_item: LATERAL derived_table")
def lateral_query(span: Span, table: ast.FromQuery) -> LateralQuery:
    return LateralQuery(table.query, table.alias, span=span)


@node_text.register
def _lateral_text(node: LateralQuery) -> str:
    return f"LATERAL ({query_text(node.query)})"
