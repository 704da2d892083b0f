"""The two expressions that see the note on a type: a cast, and pg_typeof."""

from minidb.features.conditionals.nodes import Case
from minidb.features.scalar_functions.special_forms import special_form
from minidb.features.whole_rows.binder import as_type
from minidb.kernel.binder.coercion import call
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder, bind_type
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.types.text import TEXT


@add_binder(ast.Cast)
def _bind_cast(node: ast.Cast, binder: ExpressionBinder) -> Expression | None:
    target = bind_type(node.type, binder.scope.names)
    has_domain = target.domain or any(each.type.domain for each in target.fields)
    return as_type(binder.bind(node.operand), target, explicit=True) if has_domain else None


@special_form("pg_typeof")
def _type_of(value: Expression) -> Expression:
    """The value is still computed, because it may be an aggregate, which changes the number of rows."""
    if not value.type.domain:
        return call("pg_typeof", value)
    name = Constant(TEXT, value.type.domain.name)
    return Case(TEXT, arguments=(call("{} IS NULL", value), name, name))
