"""The syntax of USING and NATURAL."""

from attrs import evolve, frozen

from minidb.features.deparser.printer import join_text, node_text, quote_names
from minidb.features.deparser.restating import QueryHistory, restate_join
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Located, rule

add_precedence("NATURAL", same_as="JOIN")

Kind = Located[ast.JoinKind] | None


@frozen
class UsingJoin(ast.Join):
    using: Names = ()
    """It is empty for a NATURAL join."""


@rule("join: from_item join_kind from_item USING column_list")
def using_join(span: Span, left: ast.FromItem, kind: Kind, right: ast.FromItem, names: Names) -> UsingJoin:
    return UsingJoin(kind.value if kind else "inner", left, right, using=names, span=span)


@rule("join: from_item NATURAL join_kind from_item %prec JOIN")
def natural_join(span: Span, left: ast.FromItem, kind: Kind, right: ast.FromItem) -> UsingJoin:
    return UsingJoin(kind.value if kind else "inner", left, right, span=span)


@node_text.register
def _join_text(node: UsingJoin) -> str:
    if node.using:
        return join_text(node, "", "USING" + quote_names(name.text for name in node.using))
    return join_text(node, "NATURAL", "")


@restate_join.register
def _spell_out_natural(node: UsingJoin, history: QueryHistory) -> ast.Join:
    """A view's NATURAL join must not start to match on a column that was added to its tables later."""
    if node.using:
        return node
    shared = tuple(ast.Name(name, span=node.span) for name in history.matched_columns(node))
    if shared:
        return evolve(node, using=shared)
    return ast.Join(node.kind, node.left, node.right, ast.Keyword(True, span=node.span), node.alias, span=node.span)
