"""The syntax of DISTINCT ON."""

from attrs import frozen

from minidb.features.deparser.printer import list_text, node_text
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule


@frozen
class DistinctOn(ast.Clause):
    keys: tuple[ast.Expression, ...]

    is_leading = True


@rule("select_list: SELECT DISTINCT ON '(' expression,... ')' target,...")
def select_distinct_on(span: Span, keys: tuple[ast.Expression, ...], targets: tuple[ast.Target, ...]) -> ast.Select:
    return ast.Select(targets, clauses=(DistinctOn(keys, span=span),), span=span)


@node_text.register
def _distinct_on_text(clause: DistinctOn) -> str:
    return f"DISTINCT ON ({list_text(clause.keys)})"
