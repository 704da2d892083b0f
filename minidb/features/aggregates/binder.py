"""Binding GREATEST and LEAST. Like the branches of a CASE, their arguments are first given one type."""

from functools import partial

from attrs import evolve

from minidb.features.scalar_functions.special_forms import special_form
from minidb.kernel.binder.coercion import unify
from minidb.kernel.binder.overloads import call
from minidb.kernel.expressions.nodes import Expression


def _extreme(name: str, first: Expression, *rest: Expression) -> Expression:
    result_type, unified = unify(name.upper(), [first, *rest])
    return evolve(call(name, *unified), type=result_type)


special_form("greatest")(partial(_extreme, "greatest"))
special_form("least")(partial(_extreme, "least"))
