"""Binding the syntax of arrays, and printing it. Each form becomes a call, such as `{}[{}]` for a subscript."""

from collections.abc import Sequence

from attrs import evolve

from minidb.features.arrays.functions import MOST_ITEMS
from minidb.features.arrays.grammar import ArrayList, ArrayQuery, ChangedItem, Subscript
from minidb.features.arrays.types import OTHER_SHAPES, array_of
from minidb.features.conditionals.nodes import Coalesce
from minidb.features.deparser.printer import list_text, node_text, query_text
from minidb.features.strings.collations import need_exact_characters
from minidb.kernel.binder.coercion import CALL_HOOKS, argument_of, call, coerce, unify
from minidb.kernel.binder.expressions import TYPE_FINDERS, ExpressionBinder, add_binder, bind_type
from minidb.kernel.binder.lifting import define
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.select import own_name
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import OVERLOADS, Signature
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import required_collation
from minidb.kernel.planner.logical import SubqueryKind
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.integers import INTEGER


def _find_array_type(node: ast.TypeName, names: Namespace | None) -> SqlType | None:
    if not node.is_array:
        return None
    element = bind_type(evolve(node, is_array=False), names)
    if element.domain:
        raise unsupported("arrays of a domain", hint=f"Use {element}[].")
    return array_of(element)


TYPE_FINDERS.insert(0, _find_array_type)


# Making arrays


@add_binder(ArrayList)
def _bind_list(node: ArrayList, binder: ExpressionBinder) -> Expression:
    if not node.items:
        hint = "Explicitly cast to the desired type, for example ARRAY[]::integer[]."
        raise SqlError(SqlState.INDETERMINATE_DATATYPE, "cannot determine type of empty array", hint=hint)
    return call("array", *bind_items(node.items, binder))


@add_binder(ast.Cast)
def _bind_cast_of_list(node: ast.Cast, binder: ExpressionBinder) -> Expression | None:
    items = listed_items(node)
    if items is None:
        return None
    array_type = bind_type(node.type, binder.scope.names)
    return coerce(call("array", *bind_items(items, binder)), array_type) if items else Constant(array_type, ())


def bind_items(items: Sequence[ast.Expression], binder: ExpressionBinder) -> Sequence[Expression]:
    return unify("ARRAY", [binder.bind(item) for item in items])[1]


def listed_items(node: ast.Node) -> Sequence[ast.Expression] | None:
    """Return the items of `ARRAY[...]`, or None for any other node. A cast of the whole is a cast of each item."""
    match node:
        case ArrayList(items):
            return items
        case ast.Cast(operand, ast.TypeName(is_array=True)) if (inner := listed_items(operand)) is not None:
            return [ast.Cast(item, evolve(node.type, is_array=False), span=item.span) for item in inner]
    return None


@add_binder(ArrayQuery)
def _bind_array_query(node: ArrayQuery, binder: ExpressionBinder) -> Expression:
    """`ARRAY(query)` is the array_agg of the query's rows, or an empty array if there are none."""
    inner = binder.subquery(node)
    plan = inner.bind(node.query, width=1).plan
    gathered = define(call("array_agg", *plan.outputs))
    found = inner.finish(SubqueryKind.SCALAR, logical.Aggregate(plan, (), (gathered,)))
    return Coalesce(found.type, arguments=(found, Constant(found.type, ())))


def _refuse_collated_items(function: Signature, arguments: Sequence[Expression]) -> None:
    """The items of an array would lose their collation."""
    if function.returns.element and function.returns.element.category is Category.STRING:
        parameters = function.parameters_for(len(arguments)) or ()
        collation = required_collation(map(coerce, arguments, parameters))
        if not (collation.is_c or collation.is_default):
            raise unsupported("arrays of text with a collation", hint='Add COLLATE "C" to the text.')


CALL_HOOKS[Category.ARRAY] = _refuse_collated_items
need_exact_characters("searches in arrays", "array_position", "array_positions")


# Subscripts


@add_binder(Subscript)
def _bind_subscript(node: Subscript, binder: ExpressionBinder) -> Expression:
    def bound(index: ast.Expression | None, missing: int) -> Expression:
        return argument_of("a subscript", binder.bind(index), INTEGER) if index else Constant(INTEGER, missing)

    array = binder.bind(node.array)
    is_array = array.type.element is not None
    if node.index and not (is_array or node.is_slice) and _has_subscripts(array.type):
        return call("{}[{}]", array, binder.bind(node.index))
    if node.is_chained:
        raise unsupported(OTHER_SHAPES)
    if not is_array:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"cannot subscript type {array.type.name}", array.span)
    if node.is_slice:
        return call("{}[{}:{}]", array, bound(node.index, 0), bound(node.end, MOST_ITEMS))
    return call("{}[{}]", array, bound(node.index, 0))


def _has_subscripts(sql_type: SqlType) -> bool:
    """Some types that are not arrays have them too, such as jsonb."""
    return any(each.parameters[:1] == (sql_type,) for each in OVERLOADS["{}[{}]"])


@add_binder(ChangedItem)
def _bind_changed_item(node: ChangedItem, binder: ExpressionBinder) -> Expression:
    changed_table = binder.scope.sources[0].name
    array = binder.bind(ast.ColumnName(node.column, changed_table, span=node.span))
    if _has_subscripts(array.type):
        raise unsupported(f"assigning to a part of a {array.type}")
    if array.type.element is None:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"cannot subscript type {array.type.name}")
    index = argument_of("a subscript", binder.bind(node.index), INTEGER)
    return call("array_set", array, index, argument_of("SET", binder.bind(node.value), array.type.element))


# The names of result columns, and the text of each node


@own_name.register
def _array_name(node: ArrayList | ArrayQuery, scope: Scope) -> str:
    return "array"


@own_name.register
def _item_name(node: Subscript, scope: Scope) -> str | None:
    return own_name(node.array, scope)


@node_text.register
def _list_text(node: ArrayList) -> str:
    return f"ARRAY[{list_text(node.items)}]"


@node_text.register
def _query_text(node: ArrayQuery) -> str:
    return f"ARRAY({query_text(node.query)})"


@node_text.register
def _subscript_text(node: Subscript) -> str:
    index, end = (node_text(bound) if bound else "" for bound in (node.index, node.end))
    return f"({node_text(node.array)})[{index}{':' * node.is_slice}{end}]"
