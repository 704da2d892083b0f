"""The grammar of a generated column."""

from attrs import frozen

from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.rules import building

add_keywords("STORED")


@frozen
class GeneratedClause(ast.Clause):
    value: ast.Expression


GENERATED = building(GeneratedClause, "property: GENERATED ALWAYS AS '(' expression ')' STORED")
