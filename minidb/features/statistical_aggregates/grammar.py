"""The syntax of WITHIN GROUP."""

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.expressions import Ordering
from minidb.kernel.parser.rules import passing, rule
from minidb.kernel.records import syntax_node

add_keywords("WITHIN")


@syntax_node
class WithinGroup(ast.Expression):
    """The call holds the ORDER BY and the FILTER."""

    call: ast.Call


PRIMARY = passing("primary: within_group")


@rule("within_group: call WITHIN GROUP '(' order_by ')' [FILTER '(' WHERE expression ')']")
def within_group(span: Span, call: ast.Call, order_by: Ordering, condition: ast.Expression | None) -> WithinGroup:
    if call.order_by or call.distinct:
        clause = "DISTINCT" if call.distinct else "multiple ORDER BY clauses"
        raise SqlError(SqlState.SYNTAX_ERROR, f"cannot use {clause} with WITHIN GROUP", span)
    return WithinGroup(evolve(call, order_by=order_by, filter=condition), span=call.span)
