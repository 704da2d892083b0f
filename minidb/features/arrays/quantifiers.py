"""`x = ANY (array)` and `x < ALL (array)`. The binder has three ways, by when the items become known.

the items are known         example                 it becomes
now                         x = ANY ('{1,2}')       x IN (1, 2), which an index can serve
once for the statement      x = ANY ($1)            x IN (SELECT unnest($1)), which can be a join
for each row                'a' = ANY (tags)        the expression `AnyItem`
"""

from minidb.features.arrays.any_item import AnyItem
from minidb.features.arrays.binder import bind_items, listed_items
from minidb.features.arrays.types import array_of
from minidb.features.comparisons.binder import compare_with_rows
from minidb.features.comparisons.grammar import Quantified
from minidb.features.conditionals.nodes import Case
from minidb.features.conditionals.syntax import in_list
from minidb.features.row_values import bind_row, paired
from minidb.kernel.binder.coercion import argument_of, call, coerce, unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.lifting import define, lift_sets, stand_in
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import Lifted
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import all_of, any_of, is_volatile
from minidb.kernel.settings import Settings
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import UNKNOWN


@add_binder(Quantified)
def _bind_any_or_all(node: Quantified, binder: ExpressionBinder) -> Expression | None:
    if isinstance(node.source, ast.Query):
        return None
    row = bind_row(node.operand, binder)
    if listed := listed_items(node.source):
        items = bind_items(listed, binder)
    else:
        array = _as_array(binder.bind(node.source), row[0])
        if not (isinstance(array, Constant) and array.value and array.type.element):
            ((value, _),) = paired(row, [array])
            return _compare_later(node, value, array, binder)
        items = [Constant(array.type.element, item) for item in array.value]

    ((value, _),) = paired(row, items[:1])
    if (node.operator, node.is_all) == ("=", False):
        return in_list(value, items)
    if (node.operator, node.is_all) == ("<>", True):
        return call("NOT {}", in_list(value, items))
    tests = [_test(node, value, item) for item in items]
    return all_of(tests) if node.is_all else any_of(tests)


def _as_array(value: Expression, item: Expression) -> Expression:
    """Check the right side of `item = ANY (value)`. A quoted literal is read as an array of the item's type."""
    if value.type == UNKNOWN:
        return coerce(value, array_of(unknown_as_text(item).type.unmodified))
    if value.type.element is None:
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side", value.span)
    return value


def _test(node: Quantified, value: Expression, item: Expression) -> Expression:
    return argument_of("ANY or ALL", call(node.operator, value, item), BOOLEAN)


def _compare_later(node: Quantified, value: Expression, array: Expression, binder: ExpressionBinder) -> Expression:
    reads_row = any(isinstance(part, Lifted) and not isinstance(part, logical.Subquery) for part in array.walk())
    if reads_row or is_volatile(array) or binder.scope.bind_query is None:  # a CHECK may have no subquery
        return _compare_for_each_row(node, value, array, binder)
    plan, _ = lift_sets(logical.ONE_ROW, [call("unnest", array)])
    found = compare_with_rows(node, [value], plan, binder.subquery(node))
    return Case(BOOLEAN, arguments=(call("{} IS NULL", array), Constant(BOOLEAN, None), found))


def _compare_for_each_row(
    node: Quantified, value: Expression, array: Expression, binder: ExpressionBinder
) -> Expression:
    """A test holds for ALL items if there is not ANY item for which it fails."""
    assert array.type.element is not None
    item = logical.Variable(array.type.element, "item")
    if value.type == UNKNOWN:
        value = coerce(value, call(node.operator, value, item).arguments[0].type)
    left = define(value)
    test = _test(node, stand_in(left), item)
    test = call("NOT {}", test) if node.is_all else test
    test = Collator(binder.scope.names.catalog.collation, Settings()).apply(test)
    found = AnyItem(BOOLEAN, logical.by_position(test, [left.variable, item]), arguments=(value, array))
    return call("NOT {}", found) if node.is_all else found
