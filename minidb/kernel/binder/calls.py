"""Binding `name(arguments)`. The name may be one of three things, which are tried in this order:

int4(x)           a type, so the call is a cast
coalesce(x, 0)    a special form, which only looks like a function
max(x)            a function or an aggregate, for which `overloads.call` chooses an overload
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from inspect import signature

from attrs import evolve

from minidb.kernel.binder.coercion import coerce, unify, unknown_as_text
from minidb.kernel.binder.lifting import refuse
from minidb.kernel.binder.overloads import call
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import AggregateCall, Direction, TableCall
from minidb.kernel.expressions.conditional import Coalesce
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.on_demand import load_offered
from minidb.kernel.parser import ast
from minidb.kernel.types.names import BUILT_IN_TYPES, find_type

SpecialForm = Callable[..., Expression]

SPECIAL_FORMS: dict[str, SpecialForm] = {}
"""A special form takes bound arguments and returns a bound expression. So unlike a function, it can skip an argument,
accept any type, or choose an operator by the types that it is given.
"""


def special_form(*names: str) -> Callable[[SpecialForm], SpecialForm]:
    """Extension point: register a special form under some names."""

    def register(form: SpecialForm) -> SpecialForm:
        SPECIAL_FORMS.update(dict.fromkeys(names, form))
        return form

    return register


def bind_function(name: str, arguments: list[Expression]) -> Expression:
    if len(arguments) == 1 and any(sql_type.short_name == name for sql_type in BUILT_IN_TYPES):
        return coerce(arguments[0], find_type(name), explicit=True)
    if name not in SPECIAL_FORMS and name not in OVERLOADS:
        load_offered()
    form = SPECIAL_FORMS.get(name)
    if form and _accepts(form, len(arguments)):
        return form(*arguments)
    return call(name, *arguments)


@lru_cache(maxsize=1024)
def _accepts(form: SpecialForm, count: int) -> bool:
    """Whether the form can be called with that many arguments."""
    try:
        signature(form).bind(*range(count))
    except TypeError:
        return False
    return True


@special_form("coalesce")
def _coalesce(first: Expression, *rest: Expression) -> Expression:
    result_type, unified = unify("COALESCE", [first, *rest])
    return without_sets("COALESCE", Coalesce(result_type, arguments=unified))


def complete_aggregate(
    node: ast.Call, bound: AggregateCall, bind: Callable[[ast.Expression], Expression], condition: Sequence[Expression]
) -> Expression:
    """Add DISTINCT, ORDER BY and the condition of FILTER to a call of an aggregate."""
    if node.name in SPECIAL_FORMS:  # the form has returned one of its arguments, which is complete already
        return bound
    if not node.arguments and not node.star:
        message = f"{node.name}(*) must be used to call a parameterless aggregate function"
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
    keys = [unknown_as_text(bind(item.expression)) for item in node.order_by]
    directions = [Direction(item.descending, item.puts_nulls_first) for item in node.order_by]
    if node.distinct:
        for key in keys:
            if key not in bound.arguments and coerce(key, bound.arguments[0].type) not in bound.arguments:
                message = "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"
                raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message)
        if bound.function.depends_on_order:  # PostgreSQL sorts to find the duplicates, and the result shows that
            keys += bound.arguments
            directions += [Direction()] * len(bound.arguments)
    arguments = *bound.arguments, *keys, *condition
    refuse(TableCall, arguments, SqlState.FEATURE_NOT_SUPPORTED, "an aggregate cannot contain set-returning functions")
    refuse(AggregateCall, arguments, SqlState.GROUPING_ERROR, "aggregate function calls cannot be nested")
    bound = evolve(bound, arguments=arguments, directions=tuple(directions))
    return evolve(bound, distinct=node.distinct, has_filter=bool(condition))


def without_sets(construct: str, expression: Expression) -> Expression:
    """A construct that may skip an argument cannot have a table function in it, because that is always called."""
    message = f"set-returning functions are not allowed in {construct}"
    refuse(TableCall, [expression], SqlState.FEATURE_NOT_SUPPORTED, message)
    return expression
