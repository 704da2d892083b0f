"""The syntax of WITH ORDINALITY."""

from minidb.features.deparser.printer import node_text
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule


class NumberedFunction(ast.FromFunction):
    """`call WITH ORDINALITY AS alias`."""


@rule("from_function: (call | special_call) SUFFIX_WITH ORDINALITY [alias]")
def numbered_function(span: Span, call: ast.Expression, alias: ast.Alias | None) -> NumberedFunction:
    if not isinstance(call, ast.Call):
        raise unsupported("a cast in FROM", call.span)
    return NumberedFunction(call, alias, span=span)


@node_text.register
def _numbered_text(node: NumberedFunction) -> str:
    return f"{node_text(node.call)} WITH ORDINALITY"
