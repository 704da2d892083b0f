"""Binding `name(arguments)`: a function, an aggregate, or one of the special forms that only look like a function."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from inspect import signature

from attrs import evolve

from minidb.kernel.binder.coercion import coerce, known, same_family, unify
from minidb.kernel.binder.comparisons import once
from minidb.kernel.binder.lifting import refuse
from minidb.kernel.binder.overloads import call
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import AggregateCall, Direction, TableCall
from minidb.kernel.expressions.conditional import Case, Coalesce
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.on_demand import load_extensions
from minidb.kernel.parser import ast
from minidb.kernel.types.names import BUILT_IN_TYPES, find_type

SpecialForm = Callable[..., Expression]

SPECIAL_FORMS: dict[str, SpecialForm] = {}
"""A special form takes bound arguments and returns a bound expression. So unlike a function, it can skip an argument,
accept any type, or choose an operator by the types that it is given.
"""


def special_form(*names: str) -> Callable[[SpecialForm], SpecialForm]:
    def register(form: SpecialForm) -> SpecialForm:
        SPECIAL_FORMS.update(dict.fromkeys(names, form))
        return form

    return register


def bind_function(name: str, arguments: list[Expression]) -> Expression:
    if len(arguments) == 1 and any(sql_type.short_name == name for sql_type in BUILT_IN_TYPES):
        return coerce(arguments[0], find_type(name), explicit=True)
    if name not in SPECIAL_FORMS and name not in OVERLOADS:
        load_extensions()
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


@special_form("nullif")
def _null_if(value: Expression, other: Expression) -> Expression:
    """The result has the type in which the two are compared, unless that is only a wider one of the same kind."""
    compared, _ = call("=", value, other).arguments
    if not same_family(value.type, compared.type):
        value = compared
    null = Constant(value.type, None)
    return once(value, lambda subject: Case(value.type, arguments=(call("=", subject, other), null, subject)))


def complete_aggregate(
    node: ast.Call, bound: AggregateCall, bind: Callable[[ast.Expression], Expression], condition: Sequence[Expression]
) -> Expression:
    """Add DISTINCT, ORDER BY and FILTER to the call."""
    if node.name in SPECIAL_FORMS:  # it has passed on an argument, which is complete already
        return bound
    if not node.arguments and not node.star:
        message = f"{node.name}(*) must be used to call a parameterless aggregate function"
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
    order = [
        (known(bind(item.expression)), Direction(item.descending, item.puts_nulls_first)) for item in node.order_by
    ]
    if node.distinct:
        if any(
            key not in bound.arguments and coerce(key, bound.arguments[0].type) not in bound.arguments
            for key, _ in order
        ):
            message = "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"
            raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message)
        if node.name in ("string_agg", "array_agg"):  # PostgreSQL sorts to find the duplicates, which shows here
            order += [(argument, Direction()) for argument in bound.arguments]
    arguments = *bound.arguments, *(key for key, _ in order), *condition
    refuse(TableCall, arguments, SqlState.FEATURE_NOT_SUPPORTED, "an aggregate cannot contain set-returning functions")
    refuse(AggregateCall, arguments, SqlState.GROUPING_ERROR, "aggregate function calls cannot be nested")
    directions = tuple(direction for _, direction in order)
    return evolve(bound, arguments=arguments, distinct=node.distinct, has_filter=bool(condition), directions=directions)


def without_sets(construct: str, expression: Expression) -> Expression:
    refuse(
        TableCall,
        [expression],
        SqlState.FEATURE_NOT_SUPPORTED,
        f"set-returning functions are not allowed in {construct}",
    )
    return expression
