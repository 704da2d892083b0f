"""Binding these comparisons. Each of them takes rows as well as single values."""

from itertools import groupby

from minidb.features.comparisons.grammar import IsDistinct, Quantified, SymmetricBetween
from minidb.features.conditionals.nodes import Case
from minidb.features.conditionals.syntax import evaluate_once, search_among
from minidb.features.row_values import BoundRow, between, bind_row, compare, paired
from minidb.features.scalar_functions.special_forms import special_form
from minidb.kernel.binder.coercion import argument_of, call, same_family
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.lifting import define, stand_in
from minidb.kernel.binder.subqueries import SubqueryBinder, cast_for_equality
from minidb.kernel.expressions.conditional import SHORT_LIST
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.conditions import any_of, equated
from minidb.kernel.planner.logical import Plan, SubqueryKind
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import UNKNOWN


@add_binder(IsDistinct)
def _bind_is_distinct(node: IsDistinct, binder: ExpressionBinder) -> Expression:
    return is_distinct(bind_row(node.left, binder), bind_row(node.right, binder))


def is_distinct(left: BoundRow, right: BoundRow) -> Expression:
    return any_of([call("{} IS DISTINCT FROM {}", *cast_for_equality(*pair)) for pair in paired(left, right)])


@add_binder(ast.Is)
def _bind_truth_test(node: ast.Is, binder: ExpressionBinder) -> Expression | None:
    """`a IS TRUE` is `NOT (a IS DISTINCT FROM true)`. The kernel binds IS NULL."""
    if node.test == "null":
        return None
    operand = binder.condition(node.operand, f"IS {node.test.upper()}")
    wanted = Constant(BOOLEAN, {"true": True, "false": False, "unknown": None}[node.test])
    return call("NOT {}", call("{} IS DISTINCT FROM {}", operand, wanted))


@add_binder(SymmetricBetween)
def _bind_between(node: SymmetricBetween, binder: ExpressionBinder) -> Expression:
    row, first, second = (bind_row(part, binder) for part in (node.operand, node.first, node.second))
    return any_of([between(row, first, second), between(row, second, first)])


@add_binder(Quantified)
def _bind_quantified(node: Quantified, binder: ExpressionBinder) -> Expression:
    row, query = bind_row(node.operand, binder), node.source
    assert isinstance(query, ast.Query)  # the feature that adds any other source binds it too
    inner = binder.subquery(node)
    return compare_with_rows(node, row, inner.bind(query, len(row)).plan, inner)


def compare_with_rows(node: Quantified, row: BoundRow, plan: Plan, inner: SubqueryBinder) -> Expression:
    """A test holds for ALL rows if there is not ANY row for which it fails. So `<> ALL` is NOT IN."""
    if node.operator == ("<>" if node.is_all else "="):
        found = inner.is_among(row, plan)
    else:
        operands = [define(item) for item in row if item.type != UNKNOWN]  # a literal must stay free to take a type
        variables = map(stand_in, operands)
        left = [item if item.type == UNKNOWN else next(variables) for item in row]
        test = argument_of("ANY or ALL", compare(node.operator, left, plan.outputs), BOOLEAN)
        found = inner.finish(SubqueryKind.ANY, plan, operands, call("NOT {}", test) if node.is_all else test)
    return call("NOT {}", found) if node.is_all else found


@add_binder(ast.Logical)
def _bind_long_or(node: ast.Logical, binder: ExpressionBinder) -> Expression | None:
    """Each long run of tests that compare one value with constants becomes one search."""
    if node.operator != "or" or len(node.operands) <= SHORT_LIST:
        return None
    alternatives: list[Expression] = []
    for value, run in groupby([binder.condition(operand, "OR") for operand in node.operands], _compared_value):
        tests = list(run)
        search = value and len(tests) > SHORT_LIST and search_among(value, [test.arguments[1] for test in tests])
        alternatives += [search] if search else tests
    return any_of(alternatives)


def _compared_value(test: Expression) -> Expression | None:
    """Return the `x` of `x = constant`, or None for any other test."""
    sides = equated(test)
    return sides[0] if sides and isinstance(sides[1], Constant) else None


@special_form("nullif")
def _null_if(value: Expression, other: Expression) -> Expression:
    """The result has the type in which the two are compared, unless that is only a wider one of the same kind."""
    compared, _ = call("=", value, other).arguments
    if not same_family(value.type, compared.type):
        value = compared
    null = Constant(value.type, None)
    return evaluate_once(value, lambda subject: Case(value.type, arguments=(call("=", subject, other), null, subject)))
