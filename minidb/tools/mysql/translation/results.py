"""Two steps of binding a query that need the types of its result columns, and so cannot be forms."""

from minidb.features.set_operations import SetOperation, bind_set_operation
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.binder.select import SelectState, add_stage, bind_having
from minidb.kernel.binder.statements import bind_body
from minidb.kernel.expressions.nodes import Collate, Expression
from minidb.kernel.planner.collations import derive
from minidb.kernel.types.base import Category
from minidb.kernel.types.collation import DEFAULT
from minidb.kernel.types.floats import REAL
from minidb.kernel.types.integers import SMALLINT
from minidb.tools.mysql.databases import MysqlNamespace
from minidb.tools.mysql.translation.conversions import CONNECTION_COLLATION, NUMBERS, as_double, kinds_of, sort_key


@add_stage(before=bind_having)
def sort_enums_by_position(state: SelectState) -> None:
    """The position becomes a column that is sorted by but not selected."""
    if isinstance(state.scope.names, MysqlNamespace):
        for number, value in enumerate(state.key_columns("ORDER BY")):
            if (key := sort_key(value)) is not value:
                state.keys["ORDER BY"][number] = len(state.columns)
                state.columns.append(key)


@bind_body.register
def bind_sides(node: SetOperation, scope: Scope) -> Bound:
    left, right = scope.query(node.left), scope.query(node.right)
    if isinstance(scope.names, MysqlNamespace):
        left, right = _fitted(left, right), _fitted(right, left)
    return bind_set_operation(node, left, right)


def _fitted(side: Bound, other: Bound) -> Bound:
    values = map(_beside, side.values, other.values)
    return side._replace(as_written=dict(zip(side.plan.outputs, values, strict=False)))


def _beside(value: Expression, other: Expression) -> Expression:
    """A FLOAT beside a wider number becomes a DOUBLE, and a literal takes the collation of the column beside it."""
    if value.type == REAL and kinds_of([other]) & NUMBERS and other.type not in (REAL, SMALLINT):
        return as_double(value)
    is_literal = isinstance(value, Collate) and value.collation is CONNECTION_COLLATION.get()
    if is_literal and other.type.category is Category.STRING:
        collation = derive([other]).collation
        if collation and collation != DEFAULT:
            return Collate(value.type, collation, arguments=value.arguments)
    return value
