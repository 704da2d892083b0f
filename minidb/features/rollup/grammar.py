"""The syntax of ROLLUP and GROUPING, and of `()`, which is the grouping set that has no keys."""

from attrs import frozen

from minidb.features.deparser.printer import list_text, node_text
from minidb.features.row_values.grammar import Row
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.rules import Lexeme, rule

add_precedence("ROLLUP", same_as="SET")  # it loses to the parenthesis after it, so `ROLLUP (` is not a call


@frozen
class SeveralSets(ast.Expression):
    """An item of GROUP BY that stands for several grouping sets. The grammar allows it nowhere else."""

    items: Expressions


class Rollup(SeveralSets):
    """The keys of a `Row` among its items are left out together."""


@frozen
class GroupingCall(ast.Expression):
    """Its span is the word GROUPING alone."""

    keys: Expressions


@rule("group_item: ROLLUP '(' expression,... ')'")
def rollup(span: Span, items: Expressions) -> Rollup:
    return Rollup(items, span=span)


@rule("group_item: '(' ')'")
def empty_set(span: Span) -> Row:
    return Row((), span=span)


@rule("group_by: GROUP BY @DISTINCT group_item,...")
def distinct_group_by(span: Span, word: Lexeme, items: Expressions) -> Expressions:
    """DISTINCT drops repeated grouping sets, and without ROLLUP there is only one."""
    if any(isinstance(item, SeveralSets) for item in items):
        raise unsupported("GROUP BY DISTINCT with ROLLUP", word.span)
    return items


@rule("primary: @GROUPING '(' expression,... ')'")
def grouping(span: Span, word: Lexeme, keys: Expressions) -> GroupingCall:
    return GroupingCall(keys, span=word.span)


@node_text.register
def _rollup_text(node: Rollup) -> str:
    return f"ROLLUP ({list_text(node.items)})"


@node_text.register
def _grouping_text(node: GroupingCall) -> str:
    return f"GROUPING({list_text(node.keys)})"
