"""The syntax of RETURNING."""

from attrs import frozen

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule


@frozen
class Returning(ast.Clause):
    targets: tuple[ast.Target, ...]


@rule("returning: RETURNING target,...")
def returning(span: Span, targets: tuple[ast.Target, ...]) -> Returning:
    return Returning(targets, span=span)
