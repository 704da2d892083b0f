"""The syntax of CASE, COALESCE and IN, and how they are bound."""

from collections.abc import Callable, Sequence

from attrs import evolve

from minidb.features.conditionals.nodes import Case, Coalesce, Subject, WithSubject
from minidb.features.scalar_functions.special_forms import special_form
from minidb.kernel.binder.coercion import call, coerce, unify, unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.lifting import refuse
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.select import own_name
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.expressions.calls import TableCall
from minidb.kernel.expressions.conditional import InConstants
from minidb.kernel.expressions.nodes import Collate, Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions, negated_if
from minidb.kernel.parser.rules import Lexeme, building, passing, rule
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.conditions import any_of, is_volatile
from minidb.kernel.records import syntax_node
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import UNKNOWN

# The syntax


@syntax_node
class InList(ast.Expression):
    """`operand IN (items)`."""

    operand: ast.Expression
    items: tuple[ast.Expression, ...]


@syntax_node
class CaseWhen(ast.Expression):
    """`CASE operand WHEN a THEN b ... ELSE otherwise END`. Without an operand, each WHEN is a condition."""

    column_name = "case"

    operand: ast.Expression | None
    branches: tuple[tuple[ast.Expression, ast.Expression], ...]
    otherwise: ast.Expression | None


BRANCH = passing("branch: WHEN expression THEN expression")
CASE = building(CaseWhen, "primary: CASE [expression] branch... [ELSE expression] END")


@rule("expression: expression [@NOT] IN '(' expression,... ')'")
def in_items(span: Span, operand: ast.Expression, negation: Lexeme | None, items: Expressions) -> ast.Expression:
    return negated_if(negation, InList(operand, items, span=span))


@rule("special_call: @COALESCE '(' expression,... ')'")
def keyword_call(span: Span, word: Lexeme, arguments: Expressions) -> ast.Call:
    return ast.Call(word.value, arguments, span=word.span)


# Binding CASE and COALESCE


@add_binder(CaseWhen)
def _bind_case(node: CaseWhen, binder: ExpressionBinder) -> Expression:
    def compared_with(operand: Expression) -> Expression:
        return _branches(node, [call("=", operand, binder.bind(value)) for value, _ in node.branches], binder)

    if node.operand:
        return evaluate_once(unknown_as_text(binder.bind(node.operand)), compared_with)
    return _branches(node, [binder.condition(condition, "CASE/WHEN") for condition, _ in node.branches], binder)


def _branches(node: CaseWhen, conditions: list[Expression], binder: ExpressionBinder) -> Expression:
    """All the results of a CASE are cast to one type. Without ELSE, the last result is NULL."""
    results = [binder.bind(result) for _, result in node.branches]
    otherwise = binder.bind(node.otherwise) if node.otherwise else Constant(UNKNOWN, None)
    result_type, (otherwise, *results) = unify("CASE", [otherwise, *results])
    branches = [part for branch in zip(conditions, results, strict=True) for part in branch]
    return _without_sets("CASE", Case(result_type, arguments=(*branches, otherwise)))


@own_name.register
def _case_name(node: CaseWhen, scope: Scope) -> str | None:
    return own_name(node.otherwise, scope)


@special_form("coalesce")
def _coalesce(first: Expression, *others: Expression) -> Expression:
    result_type, arguments = unify("COALESCE", [first, *others])
    return _without_sets("COALESCE", Coalesce(result_type, arguments=arguments))


def _without_sets(construct: str, expression: Expression) -> Expression:
    """A construct that may skip an argument cannot have a table function in it, because that is always called."""
    message = f"set-returning functions are not allowed in {construct}"
    refuse(TableCall, [expression], SqlState.FEATURE_NOT_SUPPORTED, message)
    return expression


# Comparing one value with several others


@add_binder(InList)
def _bind_in_list(node: InList, binder: ExpressionBinder) -> Expression:
    return in_list(binder.bind(node.operand), [binder.bind(item) for item in node.items])


def evaluate_once(value: Expression, use: Callable[[Expression], Expression]) -> Expression:
    """Return `use(value)`, in a form that computes `value` only once however often it is mentioned."""
    if not value.arguments and not is_volatile(value):
        return use(value)
    collation, is_explicit = derive([value])
    subject: Expression = Subject(value.type, collation)
    if collation and is_explicit:
        subject = Collate(value.type, collation, arguments=(subject,))
    body = use(subject)
    return WithSubject(body.type, arguments=(value, body))


def in_list(value: Expression, items: Sequence[Expression]) -> Expression:
    items = _sharing_collation(items)
    search = search_among(value, [item for item in items if isinstance(item, Constant)])
    others = [item for item in items if not (search and isinstance(item, Constant))]
    if search and not others:
        return search

    def chain(subject: Expression) -> Expression:
        tests = [call("=", subject, item) for item in others]
        if search:
            tests.insert(0, evolve(search, arguments=(coerce(subject, search.arguments[0].type),)))
        return any_of(tests)

    return evaluate_once(value, chain)


def search_among(value: Expression, items: Sequence[Expression]) -> InConstants | None:
    """Return a search for `value`, if the items are several constants that can all be given its type."""
    if len(items) < 2:
        return None
    try:
        _, (searched, *unified) = unify("IN", [value, *items])
    except SqlError:  # each comparison may still find an operator of its own
        return None
    constants = tuple(item for item in unified if isinstance(item, Constant))
    return InConstants(BOOLEAN, constants, arguments=(searched,)) if len(constants) == len(items) else None


def _sharing_collation(items: Sequence[Expression]) -> Sequence[Expression]:
    """In `x IN ('a' COLLATE c, 'b')`, the COLLATE applies to all the constants, as it does in PostgreSQL."""
    for marked in items:
        if isinstance(marked, Collate) and isinstance(marked.arguments[0], Constant):
            return [_collated(item, marked) if isinstance(item, Constant) else item for item in items]
    return items


def _collated(constant: Expression, model: Collate) -> Expression:
    text = unknown_as_text(constant)
    return Collate(text.type, model.collation, arguments=(text,))
