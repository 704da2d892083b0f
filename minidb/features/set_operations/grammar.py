"""The syntax of set operations. INTERSECT binds more tightly than UNION and EXCEPT, as * does than + and -."""

from typing import Literal

from attrs import frozen

from minidb.features.deparser.printer import body_text, join_words, query_text
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.rules import Lexeme, Located, rule

add_precedence("left UNION EXCEPT", tighter_than="SET")
add_precedence("left INTERSECT", tighter_than="UNION")

SetOperator = Literal["union", "intersect", "except"]


@frozen
class SetOperation(ast.QueryBody):
    operator: SetOperator
    left: ast.Query
    right: ast.Query
    keeps_duplicates: bool = False


@rule(
    "simple_query: query_term @(UNION | EXCEPT) [@ALL | DISTINCT] query_term %prec UNION",
    "simple_query: query_term @INTERSECT [@ALL | DISTINCT] query_term %prec INTERSECT",
)
def set_operation(
    span: Span, left: ast.Query, word: Located[SetOperator], keeps_duplicates: Lexeme | None, right: ast.Query
) -> ast.Query:
    return ast.Query(SetOperation(word.value, left, right, bool(keeps_duplicates), span=word.span), span=span)


@body_text.register
def _set_operation_text(node: SetOperation, between: str) -> str:
    operator = join_words(node.operator.upper(), "ALL" * node.keeps_duplicates)
    return between.join([_side_text(node.left, between), operator, _side_text(node.right, between)])


def _side_text(query: ast.Query, between: str) -> str:
    """A side needs parentheses if it is a set operation itself, or has a clause such as ORDER BY."""
    is_bare = not isinstance(query.body, SetOperation) and query == ast.Query(query.body, span=query.span)
    text = query_text(query, between)
    return text if is_bare else f"({text})"
