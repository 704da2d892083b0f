"""The grammar of an index's expressions, operator classes and predicate."""

from typing import Any

from attrs import evolve

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import create_index
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.records import syntax_node


@syntax_node
class ComputedKey(ast.OrderItem, ast.Clause):
    """A key that is more than a column. It is a clause too, so that the kernel hands the statement to this feature."""

    operator_class: str | None = None


@syntax_node
class Predicate(ast.Clause):
    condition: ast.Expression


PARTS = passing("key_expression: (call | special_call | '(' expression ')')")


@rule("index_key: key_expression [COLLATE collation] [@WORD] index_direction")
def computed_key(
    span: Span, value: ast.Expression, collation: ast.CollationName | None, operators: Lexeme | None, direction: Any
) -> ast.OrderItem:
    value = ast.Collate(value, collation, span=span) if collation else value
    descending, nulls_first = direction
    match value:
        case ast.ColumnName(table=None) | ast.Collate(ast.ColumnName(table=None)) if not operators:
            return ast.OrderItem(value, descending, nulls_first, span=span)
    return ComputedKey(value, descending, nulls_first, operators.value if operators else None, span=span)


@rule("index_key: name [COLLATE collation] @WORD index_direction")
def column_with_class(span: Span, name: ast.Name, *rest: object) -> object:
    return computed_key.build(span, ast.ColumnName(name.text, span=name.span), *rest)


@rule(f"{create_index.productions[0]} WHERE expression")
def partial_index(span: Span, *parts: Any) -> ast.CreateIndex:
    *plain, condition = parts
    statement = create_index.build(span, *plain)
    assert isinstance(statement, ast.CreateIndex)
    return evolve(statement, clauses=(*statement.clauses, Predicate(condition, span=condition.span)))
