"""The grammar of CHECK."""

from minidb.features.checks.ddl import CheckClause
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule


@rule("constraint: CHECK '(' expression ')'", "bare_table_constraint: CHECK '(' expression ')'")
def check(span: Span, condition: ast.Expression) -> CheckClause:
    return CheckClause(None, (), condition, span=span)
