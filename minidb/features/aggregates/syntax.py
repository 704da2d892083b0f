"""The clauses in a call of an aggregate. GREATEST and LEAST are keywords, so they need a rule too."""

from functools import partial

from attrs import evolve

from minidb.features.aggregate_clauses import with_clauses
from minidb.features.conditionals.syntax import keyword_call
from minidb.features.scalar_functions.special_forms import special_form
from minidb.kernel.binder.coercion import call, coerce, unify, unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.expressions.calls import AggregateCall, Direction
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions, Ordering
from minidb.kernel.parser.rules import Lexeme, Rule, rule

GREATEST_OR_LEAST = Rule(("special_call: @(GREATEST | LEAST) '(' expression,... ')'",), keyword_call.build)


@rule("call: function_path '(' [ALL | @DISTINCT] argument,... order_by ')'")
def ordered_call(
    span: Span, name: ast.Name, distinct: Lexeme | None, arguments: Expressions, order_by: Ordering
) -> ast.Call:
    return ast.Call(name.text, arguments, distinct=bool(distinct), order_by=order_by, span=name.span)


@rule("filtered_call: call FILTER '(' WHERE expression ')'")
def filtered_call(span: Span, aggregate: ast.Call, condition: ast.Expression) -> ast.Call:
    return evolve(aggregate, filter=condition)


# Binding GREATEST and LEAST, and the clauses that a call of an aggregate may have: FILTER and ORDER BY.


def _extreme(name: str, first: Expression, *rest: Expression) -> Expression:
    """Like the branches of a CASE, the arguments are first given one type."""
    result_type, unified = unify(name.upper(), [first, *rest])
    return evolve(call(name, *unified), type=result_type)


special_form("greatest")(partial(_extreme, "greatest"))
special_form("least")(partial(_extreme, "least"))


@add_binder(ast.Call)
def _bind_with_clauses(node: ast.Call, binder: ExpressionBinder) -> Expression | None:
    """Any call that is not of an aggregate is left to the kernel, which refuses the clauses."""
    if not (node.filter or node.order_by or node.distinct):
        return None
    inputs = [binder.bind(argument) for argument in node.arguments]
    try:
        bound = call(node.name, *inputs)
    except SqlError:
        return None
    if not isinstance(bound, AggregateCall):
        return None

    condition = ExpressionBinder(binder.scope, "FILTER").condition(node.filter) if node.filter else None
    keys = [unknown_as_text(binder.bind(item.expression)) for item in node.order_by]
    directions = [Direction(item.descending, item.puts_nulls_first) for item in node.order_by]
    if node.distinct:
        for key in keys:
            if key not in bound.arguments and coerce(key, bound.arguments[0].type) not in bound.arguments:
                message = "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"
                raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message)
        if bound.function.depends_on_order:  # PostgreSQL sorts to find the duplicates, and the result shows that
            keys += bound.arguments
            directions += [Direction()] * len(bound.arguments)
    return binder.aggregate(node, with_clauses(bound, keys, directions, condition))
