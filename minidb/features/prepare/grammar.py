"""The syntax of PREPARE and EXECUTE."""

from attrs import evolve

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.commands import Options
from minidb.kernel.parser.parser import StatementWithText
from minidb.kernel.parser.rules import building, passing, rule
from minidb.kernel.records import syntax_node

add_keywords("EXECUTE")


@syntax_node
class Prepare(StatementWithText):
    name: ast.Name
    types: tuple[ast.TypeName, ...]
    statement: ast.Plannable


@syntax_node
class Execute(ast.Statement):
    name: ast.Name
    arguments: tuple[ast.Expression, ...]
    explain_options: Options | None = None
    """None unless it is EXPLAIN EXECUTE."""


PREPARE = building(Prepare, "statement: PREPARE name ['(' type,... ')'] AS plannable")
EXECUTE = building(Execute, "execute_prepared: EXECUTE name ['(' expression,... ')']")
STATEMENT = passing("statement: execute_prepared")


@rule("statement: EXPLAIN [explain_options] execute_prepared")
def explain_execute(span: Span, options: Options | None, execute: Execute) -> Execute:
    return evolve(execute, explain_options=options or ())
