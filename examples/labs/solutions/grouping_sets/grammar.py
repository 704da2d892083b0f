"""Two keywords, two rules and their nodes."""

from minidb.features.deparser.printer import list_text, node_text
from minidb.features.rollup import SeveralSets
from minidb.kernel.errors import Span
from minidb.kernel.parser.grammar import add_keywords, add_precedence
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.rules import rule

add_keywords("CUBE SETS")
add_precedence("CUBE", same_as="ROLLUP")


class Cube(SeveralSets):
    """Its items are expressions."""


class GroupingSets(SeveralSets):
    """Its items are whatever GROUP BY can hold."""


@rule("group_item: CUBE '(' expression,... ')'")
def cube(span: Span, items: Expressions) -> Cube:
    return Cube(items, span=span)


@rule("group_item: GROUPING SETS '(' group_item,... ')'")
def grouping_sets(span: Span, items: Expressions) -> GroupingSets:
    return GroupingSets(items, span=span)


@node_text.register
def _cube_text(node: Cube) -> str:
    return f"CUBE ({list_text(node.items)})"


@node_text.register
def _grouping_sets_text(node: GroupingSets) -> str:
    return f"GROUPING SETS ({list_text(node.items)})"
