"""The grammar of a write inside WITH."""

from minidb.features.common_tables.grammar import CommonTable
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import rule
from minidb.kernel.records import syntax_node


@syntax_node
class WritingTable(CommonTable):
    """Its `query` is an INSERT, an UPDATE or a DELETE."""


@rule("common_table: name [column_list] AS [[NOT] MATERIALIZED] '(' change ')'")
def writing_table(span: Span, name: ast.Name, columns: Names | None, write: ast.Query) -> WritingTable:
    return WritingTable(name, columns or (), write, span=span)
