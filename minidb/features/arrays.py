"""The syntax of arrays: `ARRAY[1, 2]`, `ARRAY(query)`, `a[1]`, `a || b` and `x = ANY (a)`.

The binder spells each of these out as calls. The array types and their functions are in the feature pg_catalog, which
is their main user. `x = ANY (a)` matters to drivers too, because it lets one parameter hold a whole list.

The feature uses `add_binder`, `own_name` and `node_text`.
"""

from collections.abc import Sequence

from attrs import evolve, frozen

from minidb.features.comparisons.binder import compare_with_rows
from minidb.features.comparisons.grammar import Quantified
from minidb.features.deparser.printer import list_text, node_text, query_text
from minidb.features.row_values import bind_row, paired
from minidb.features.strings.collations import need_exact_characters
from minidb.kernel.binder.coercion import argument_of, coerce, unify, unknown_as_text
from minidb.kernel.binder.comparisons import evaluate_once, in_list
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder, bind_type
from minidb.kernel.binder.lifting import define, lift_sets
from minidb.kernel.binder.overloads import CALL_HOOKS, MISSING_CALL_HOOKS, call
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.subqueries import SubqueryBinder
from minidb.kernel.binder.targets import own_name
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.expressions.calls import Lifted
from minidb.kernel.expressions.conditional import Case, Coalesce
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import Signature
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.rules import passing, rule
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import required_collation
from minidb.kernel.planner.conditions import all_of, any_of, is_volatile
from minidb.kernel.planner.logical import Subquery, SubqueryKind
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.names import array_of
from minidb.kernel.types.text import UNKNOWN

NEEDS = ("comparisons", "deparser", "row_values", "strings")


# The syntax


@frozen
class ArrayList(ast.Expression):
    """`ARRAY[1, 2]`."""

    items: Expressions


@frozen
class ArrayQuery(ast.Expression):
    """`ARRAY(SELECT ...)`."""

    query: ast.Query


@frozen
class Subscript(ast.Expression):
    array: ast.Expression
    index: ast.Expression


PARTS = passing(
    "quantifier: (ANY | SOME | @ALL) '(' expression ')'",
    "subscripted: (column | '(' expression ')' | parenthesised_query)",
)


@rule("primary: ARRAY '[' [expression,...] ']'")
def array_list(span: Span, items: Expressions) -> ArrayList:
    return ArrayList(items, span=span)


@rule("primary: ARRAY parenthesised_query")
def array_query(span: Span, query: ast.Query) -> ArrayQuery:
    return ArrayQuery(query, span=span)


@rule("primary: subscripted '[' expression ']'")
def subscript(span: Span, value: ast.Expression | ast.Query, index: ast.Expression) -> Subscript:
    if isinstance(value, ast.Query):
        value = ast.Subquery(value, span=value.span)
    return Subscript(value, index, span=span)


@node_text.register
def _list_text(node: ArrayList) -> str:
    return f"ARRAY[{list_text(node.items)}]"


@node_text.register
def _query_text(node: ArrayQuery) -> str:
    return f"ARRAY({query_text(node.query)})"


@node_text.register
def _subscript_text(node: Subscript) -> str:
    return f"({node_text(node.array)})[{node_text(node.index)}]"


@rule("type: type '[' ']'")
def array_type(span: Span, element: ast.TypeName) -> ast.TypeName:
    return evolve(element, is_array=True, span=span)


# Making arrays, and taking them apart


@add_binder(ArrayList)
def _bind_list(node: ArrayList, binder: ExpressionBinder) -> Expression:
    if not node.items:
        hint = "Explicitly cast to the desired type, for example ARRAY[]::integer[]."
        raise SqlError(SqlState.INDETERMINATE_DATATYPE, "cannot determine type of empty array", hint=hint)
    return call("array", *_bind_items(node.items, binder))


@add_binder(ast.Cast)
def _bind_cast_of_list(node: ast.Cast, binder: ExpressionBinder) -> Expression | None:
    items = _listed_items(node)
    if items is None:
        return None
    array_type = bind_type(node.type)
    return call("array", *_bind_items(items, binder)) if items else Constant(array_type, ())


def _bind_items(items: Sequence[ast.Expression], binder: ExpressionBinder) -> Sequence[Expression]:
    return unify("ARRAY", [binder.bind(item) for item in items])[1]


def _listed_items(node: ast.Node) -> Sequence[ast.Expression] | None:
    """Return the items of `ARRAY[...]`, or None for any other node. A cast of the whole is a cast of each item."""
    match node:
        case ArrayList(items):
            return items
        case ast.Cast(operand, ast.TypeName(name, modifiers, True)) if (inner := _listed_items(operand)) is not None:
            return [ast.Cast(item, ast.TypeName(name, modifiers, span=node.span), span=item.span) for item in inner]
    return None


@add_binder(ArrayQuery)
def _bind_array_query(node: ArrayQuery, binder: ExpressionBinder) -> Expression:
    """`ARRAY(query)` is the array_agg of the query's rows, or an empty array if there are none."""
    inner = binder.subquery(node)
    plan = inner.bind(node.query, width=1).plan
    gathered = define(call("array_agg", *plan.outputs))
    found = inner.finish(SubqueryKind.SCALAR, logical.Aggregate(plan, (), (gathered,)))
    return Coalesce(found.type, arguments=(found, Constant(found.type, ())))


@add_binder(Subscript)
def _bind_subscript(node: Subscript, binder: ExpressionBinder) -> Expression:
    array = binder.bind(node.array)
    index = argument_of("a subscript", binder.bind(node.index), INTEGER)
    if array.type.element is None:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"cannot subscript type {array.type.name}", array.span)
    return call("{}[{}]", array, index)


@add_binder(ast.Operation)
def _bind_concatenation(node: ast.Operation, binder: ExpressionBinder) -> Expression | None:
    """`||` takes text beside any type, so its overloads alone cannot tell when it is meant for an array."""
    if node.operator != "||" or len(node.operands) != 2:
        return None
    operands = [binder.bind(operand) for operand in node.operands]
    if not any(operand.type.element for operand in operands):
        return call("||", *operands)
    left, right = (operand.type == UNKNOWN or operand.type.element for operand in operands)
    return call("array_cat" if left and right else "array_append" if left else "array_prepend", *operands)


@add_binder(ast.Call)
def _refuse_unnest_of_several(node: ast.Call, binder: ExpressionBinder) -> None:
    """In PostgreSQL this is syntax rather than a function, and it is valid only in FROM."""
    if node.name == "unnest" and len(node.arguments) > 1 and binder.clause == "functions in FROM":
        raise unsupported("unnest of several arrays")


@own_name.register
def _array_name(node: ArrayList | ArrayQuery, scope: Scope) -> str:
    return "array"


@own_name.register
def _element_name(node: Subscript, scope: Scope) -> str | None:
    return own_name(node.array, scope)


# ANY and ALL


@add_binder(Quantified)
def _bind_any_or_all(node: Quantified, binder: ExpressionBinder) -> Expression | None:
    """If the elements are known now, the comparisons are spelled out. Otherwise a subquery unnests the array."""
    if isinstance(node.source, ast.Query):
        return None
    row = bind_row(node.operand, binder)
    if listed := _listed_items(node.source):  # these may be of any type, since no array is made
        items = _bind_items(listed, binder)
    else:
        array = _as_array(binder.bind(node.source), row[0])
        if not (isinstance(array, Constant) and array.value and array.type.element):
            ((value, _),) = paired(row, [array])
            return _compare_with_unnested(node, value, array, binder.subquery(node))
        items = [Constant(array.type.element, element) for element in array.value]

    ((value, _),) = paired(row, items[:1])
    if (node.operator, node.is_all) == ("=", False):
        return in_list(value, items)
    if (node.operator, node.is_all) == ("<>", True):
        return call("NOT {}", in_list(value, items))
    tests = [argument_of("ANY or ALL", call(node.operator, value, item), BOOLEAN) for item in items]
    return all_of(tests) if node.is_all else any_of(tests)


def _as_array(value: Expression, element: Expression) -> Expression:
    """Check the right side of `element = ANY (value)`. A quoted literal is read as an array of the element's type."""
    if value.type == UNKNOWN:
        return coerce(value, array_of(unknown_as_text(element).type))
    if value.type.element is None:
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side", value.span)
    return value


def _compare_with_unnested(node: Quantified, value: Expression, array: Expression, inner: SubqueryBinder) -> Expression:
    """`x = ANY (array)` is `x = ANY (SELECT unnest(array))`, except that it is NULL if the array is."""
    inner.check_allowed()

    def test(array_outside: Expression, array_inside: Expression) -> Expression:
        plan, _ = lift_sets(logical.ONE_ROW, [call("unnest", array_inside)])
        found = compare_with_rows(node, [value], plan, inner)
        return Case(BOOLEAN, arguments=(call("{} IS NULL", array_outside), Constant(BOOLEAN, None), found))

    reads_row = any(isinstance(part, Lifted) and not isinstance(part, Subquery) for part in array.walk())
    if reads_row or is_volatile(array):
        return evaluate_once(array, lambda subject: test(subject, inner.pass_in(subject)))
    return test(array, array)  # it is the same for all rows, so it is unnested only once


# The calls that would make an array which minidb cannot have.


def _refuse_collated_items(function: Signature, arguments: Sequence[Expression]) -> None:
    """The items of an array would lose their collation."""
    if function.returns.element:
        parameters = function.parameters_for(len(arguments)) or ()
        collation = required_collation(map(coerce, arguments, parameters))
        if not (collation.is_c or collation.is_default):
            raise unsupported("arrays of text with a collation")


def _refuse_other_items(name: str, types: tuple[SqlType, ...]) -> None:
    if name in ("array", "array_agg") and types:
        raise unsupported(f"arrays of {types[0].name}")


CALL_HOOKS[Category.ARRAY] = _refuse_collated_items
MISSING_CALL_HOOKS.append(_refuse_other_items)


need_exact_characters("array_position", "array_position")
