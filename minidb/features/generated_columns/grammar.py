"""The grammar of a generated column."""

from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.rules import building
from minidb.kernel.records import syntax_node

add_keywords("STORED")


@syntax_node
class GeneratedClause(ast.Clause):
    value: ast.Expression


GENERATED = building(GeneratedClause, "property: GENERATED ALWAYS AS '(' expression ')' STORED")
