"""Binding WITHIN GROUP. It becomes an ordinary aggregate with ORDER BY, under a name that only this syntax uses:

percentile_disc(0.5) WITHIN GROUP (ORDER BY x)    becomes    "percentile_disc WITHIN GROUP"(x, 0.5 ORDER BY x)
"""

from attrs import evolve

from minidb.features.aggregate_clauses import with_clauses
from minidb.features.arrays.types import array_of
from minidb.features.conditionals.nodes import Case
from minidb.features.deparser.printer import join_words, node_text, order_text
from minidb.features.statistical_aggregates.grammar import WithinGroup
from minidb.features.statistical_aggregates.ordered_sets import DOUBLES, SUFFIX
from minidb.kernel.binder.coercion import MISSING_CALL_HOOKS, call, unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.select import own_name
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.calls import AggregateCall, Direction
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.planner.conditions import is_volatile
from minidb.kernel.types.base import SqlType


@add_binder(WithinGroup)
def bind_within_group(node: WithinGroup, binder: ExpressionBinder) -> Expression:
    written = node.call
    if written.name in ("rank", "dense_rank", "percent_rank", "cume_dist"):
        raise unsupported(f"{written.name} with WITHIN GROUP", hint="Use OVER.")
    fractions = [binder.bind(argument) for argument in written.arguments]
    keys = [unknown_as_text(binder.bind(item.expression)) for item in written.order_by]
    if written.name + SUFFIX not in OVERLOADS:
        call(written.name, *fractions, *keys)  # for its error
        message = f"{written.name} is not an ordered-set aggregate, so it cannot have WITHIN GROUP"
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
    bound = call(written.name + SUFFIX, *keys, *fractions)
    assert isinstance(bound, AggregateCall)
    if len(keys) > 1:
        raise SqlError(SqlState.UNDEFINED_FUNCTION, f"{written.name} takes one key in WITHIN GROUP")
    if is_volatile(keys[0]):  # it is computed once to be sorted by, and once as the value
        raise unsupported("a volatile key in WITHIN GROUP", hint="Compute it in a subquery.")

    (item,), value_type = written.order_by, bound.arguments[0].type.unmodified
    condition = ExpressionBinder(binder.scope, "FILTER").condition(written.filter) if written.filter else None
    result_type = array_of(value_type) if DOUBLES in bound.function.parameters else value_type
    ordered = with_clauses(evolve(bound, type=result_type), keys, [Direction(item.descending)], condition)
    result = binder.aggregate(evolve(written, star=True), ordered)  # `mode()` needs no star
    if not fractions:
        return result
    # The fraction must have one value for each group. Reading it outside the aggregate too makes GROUP BY check that.
    is_valid = call("is a fraction", bound.arguments[1])
    return Case(result.type, arguments=(is_valid, result, Constant(result.type, None)))


def _need_within_group(name: str, types: tuple[SqlType, ...]) -> None:
    if any(len(overload.parameters) == len(types) for overload in OVERLOADS.get(name + SUFFIX, ())):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"WITHIN GROUP is required for ordered-set aggregate {name}")


MISSING_CALL_HOOKS.insert(0, _need_within_group)


@own_name.register
def _within_group_name(node: WithinGroup, scope: Scope) -> str:
    return node.call.name


@node_text.register
def _within_group_text(node: WithinGroup) -> str:
    call_text = node_text(evolve(node.call, order_by=(), filter=None))
    condition = f"FILTER (WHERE {node_text(node.call.filter)})" if node.call.filter else ""
    return join_words(call_text, f"WITHIN GROUP ({order_text(node.call.order_by)})", condition)
