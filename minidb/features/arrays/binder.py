"""The syntax of arrays, spelled out as calls. The types and the functions come from an extension."""

from collections.abc import Sequence

from minidb.kernel.binder.coercion import coerce, known, unify
from minidb.kernel.binder.overloads import call
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.names import array_of
from minidb.kernel.types.text import UNKNOWN


def listed_items(node: ast.Expression) -> Sequence[ast.Expression] | None:
    """The items of `ARRAY[...]`. A cast of the whole is a cast of each."""
    match node:
        case ast.ArrayList(items):
            return items
        case ast.Cast(operand, ast.TypeName(name, modifiers, True)) if (inner := listed_items(operand)) is not None:
            return [ast.Cast(item, ast.TypeName(name, modifiers, span=node.span), span=item.span) for item in inner]
    return None


def build_array(items: Sequence[Expression], array_type: SqlType | None = None) -> Expression:
    if items:
        return call("array", *unify("ARRAY", items)[1])
    if array_type is None:
        hint = "Explicitly cast to the desired type, for example ARRAY[]::integer[]."
        raise SqlError(SqlState.INDETERMINATE_DATATYPE, "cannot determine type of empty array", hint=hint)
    return Constant(array_type, ())


def as_array(value: Expression, element: Expression) -> Expression:
    """The right side of `element = ANY (value)`."""
    if value.type == UNKNOWN:
        return coerce(value, array_of(known(element).type))
    if value.type.element is None:
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side", value.span)
    return value


def subscript(array: Expression, index: Expression) -> Expression:
    if array.type.element is None:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"cannot subscript type {array.type.name}", array.span)
    return call("{}[{}]", array, index)


def operation(operator: str, operands: Sequence[Expression]) -> Expression:
    """`||` takes text beside any type, so overloads alone cannot tell when it is meant for an array."""
    if operator == "||" and len(operands) == 2 and any(operand.type.element for operand in operands):
        left, right = (operand.type == UNKNOWN or operand.type.element for operand in operands)
        operator = "array_cat" if left and right else "array_append" if left else "array_prepend"
    return call(operator, *operands)
