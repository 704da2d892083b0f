"""The rule that splits the conditions of filters and joins into as many conjuncts as it can."""

from attrs import evolve

from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.conditional import Logical
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.planner.conditions import all_of, any_of, conjuncts, is_volatile
from minidb.kernel.planner.logical import Filter, Join, Plan
from minidb.kernel.planner.rules import Rule, add_rule, push_down_predicates
from minidb.kernel.types.boolean import BOOLEAN


def split_conditions(plan: Plan, context: Context) -> Plan:
    plan = plan.map_children(lambda child: split_conditions(child, context))
    if not isinstance(plan, Filter | Join):
        return plan
    parts = [part for part in conjuncts(*map(_normalized, plan.conditions)) if part != Constant(BOOLEAN, True)]
    return evolve(plan, conditions=tuple(factor for part in parts for factor in _factored(part)))


add_rule(Rule(split_conditions, "enable_predicate_pushdown"), before=push_down_predicates)


def _normalized(condition: Expression) -> Expression:
    """Move each NOT inward by De Morgan's laws. `NOT (a OR b)` becomes `NOT a AND NOT b`, which has two conjuncts.

    A filter rejects NULL as it rejects false, so this function may turn the one into the other.
    """
    match condition:
        case Logical():
            parts = tuple(map(_normalized, condition.arguments))
            if not condition.is_or and any(isinstance(part, Constant) and not part.value for part in parts):
                return Constant(BOOLEAN, False)
            return evolve(condition, arguments=parts)
        case FunctionCall(arguments=(inner,)) if condition.function.name == "NOT {}":
            if isinstance(inner, Logical):
                opposites = tuple(evolve(condition, arguments=(part,)) for part in inner.arguments)
                return _normalized(Logical(BOOLEAN, not inner.is_or, arguments=opposites))
            if isinstance(inner, Constant):
                return Constant(BOOLEAN, inner.value is False)
            if isinstance(inner, FunctionCall) and inner.function is condition.function:
                return _normalized(inner.arguments[0])
    return condition


def _factored(condition: Expression) -> list[Expression]:
    """`(a AND b) OR (a AND c)` is `a AND (b OR c)`. This matters because `a` may be the key of a join."""
    first, *others = choices = alternatives(condition)
    if not others:
        return [condition]
    shared = {part for part in set(first).intersection(*others) if not is_volatile(part)}
    if not shared:
        return [condition]
    common = [part for part in first if part in shared]
    rests = [[part for part in choice if part not in shared] for choice in choices]
    return [*common, any_of([all_of(rest) for rest in rests])] if all(rests) else common


def alternatives(condition: Expression) -> list[list[Expression]]:
    """Return the conjuncts of each part of an OR. For `(a AND b) OR c`, that is [[a, b], [c]]."""
    if isinstance(condition, Logical) and condition.is_or:
        return [part for argument in condition.arguments for part in alternatives(argument)]
    return [conjuncts(condition)]
