"""The clauses in a call of an aggregate. GREATEST and LEAST are keywords, so they need a rule too."""

from attrs import evolve

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions, Ordering, keyword_call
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
