"""The syntax of sequences and identity columns."""

from typing import Literal

from attrs import frozen

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Located, rule


@frozen
class Overriding(ast.Clause):
    kind: Literal["system", "user"]


@rule("overriding: OVERRIDING @(SYSTEM | USER) VALUE")
def overriding(span: Span, kind: Located[Literal["system", "user"]]) -> Overriding:
    return Overriding(kind.value, span=span)
