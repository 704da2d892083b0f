"""Calls that only look like calls of functions.

    int4(x)         has the name of a type, so it is a cast
    nullif(x, 0)    is a *special form*, which another feature registers with `special_form`

A special form takes bound arguments and returns a bound expression. So unlike a function, it can skip an argument,
accept any type, or choose an operator by the types that it is given.
"""

from collections.abc import Callable
from functools import lru_cache
from inspect import signature

from minidb.kernel.binder.coercion import coerce
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder, check_plain_call
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.on_demand import load_offered
from minidb.kernel.parser import ast
from minidb.kernel.types.names import BUILT_IN_TYPES, find_type

SpecialForm = Callable[..., Expression]

SPECIAL_FORMS: dict[str, SpecialForm] = {}

BindCall = Callable[[ast.Call], Expression]
DERIVED_AGGREGATES: list[Callable[[ast.Call, ExpressionBinder, BindCall], Expression | None]] = []
"""Extension point: functions that bind a call before OVER, if it is of an aggregate that is computed from another.

The last argument binds the call of that other aggregate, over the same window.
"""


def special_form(*names: str) -> Callable[[SpecialForm], SpecialForm]:
    """Extension point: register a special form under some names."""

    def register(form: SpecialForm) -> SpecialForm:
        SPECIAL_FORMS.update(dict.fromkeys(names, form))
        return form

    return register


@add_binder(ast.Call)
def _bind_call(node: ast.Call, binder: ExpressionBinder) -> Expression | None:
    form = _find_form(node.name, len(node.arguments))
    if form is None:
        return None
    bound = form(*[binder.bind(argument) for argument in node.arguments])
    check_plain_call(node)
    return bound


def _find_form(name: str, count: int) -> SpecialForm | None:
    """Return the form of this name, if there is one that takes `count` arguments."""
    if count == 1 and any(sql_type.short_name == name for sql_type in BUILT_IN_TYPES):
        return lambda value: coerce(value, find_type(name), explicit=True)
    if name not in SPECIAL_FORMS and name not in OVERLOADS:
        load_offered()
    form = SPECIAL_FORMS.get(name)
    return form if form and _accepts(form, count) else None


@lru_cache(maxsize=1024)
def _accepts(form: SpecialForm, count: int) -> bool:
    """Whether the form can be called with that many arguments."""
    try:
        signature(form).bind(*range(count))
    except TypeError:
        return False
    return True
