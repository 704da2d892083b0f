"""The logical nodes With and RecursiveUnion, and what the planner does with them."""

from collections.abc import Set
from typing import ClassVar

from attrs import evolve, frozen

from minidb.features.common_tables import operators
from minidb.kernel.executor.operator import TableParameter
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.estimates import Estimator, estimate_rows
from minidb.kernel.planner.logical import Limit, Plan, Source, Unary, Variable
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules import prune, prune_to, push_down

GUESSED_ROUNDS = 10


@frozen(eq=False, slots=False)
class With(Unary):
    """The rows of `definition` are put in a table parameter, from which the ParameterScans in `child` read them."""

    definition: Plan
    table_parameter: TableParameter
    may_inline: bool = False

    always_runs: ClassVar[bool] = False
    """Whether the definition must run even if nobody reads it."""

    def describe(self) -> str:
        return f"{type(self).__name__}: {self.table_parameter.title}"


@make_operator.register
def _make_with(plan: With, planner: Planner) -> Planned:
    planner.estimator.table_parameters[plan.table_parameter] = plan.definition
    child = planner.choose(plan.child)
    return Planned(
        operators.With(planner.choose_exact(plan.definition), child.operator, plan.table_parameter), child.outputs
    )


@estimate_rows.register
def _estimate_with(plan: With, estimator: Estimator) -> float:
    estimator.table_parameters[plan.table_parameter] = plan.definition
    return estimator.rows(plan.child)


@push_down.register
def _push_below_with(plan: With, conditions: list[Expression], collator: Collator) -> Plan:
    child = push_down(plan.child, conditions, collator)
    return evolve(plan, child=child, definition=push_down(plan.definition, [], collator))


@prune.register
def _prune_with(plan: With, needed: Set[Variable]) -> Plan:
    """The definition keeps all its columns, because its readers know them by position."""
    definition = prune_to(plan.definition, plan.definition.outputs)
    return evolve(plan, child=prune(plan.child, needed), definition=definition)


@frozen(eq=False, slots=False)
class RecursiveUnion(Source):
    """The outputs of `start` and `step` line up with the columns by position. `step` reads the last round's rows."""

    start: Plan
    step: Plan
    table_parameter: TableParameter
    distinct: bool


@make_operator.register
def _make_recursive_union(plan: RecursiveUnion, planner: Planner) -> Planned:
    planner.estimator.table_parameters[plan.table_parameter] = plan.start
    keys = None
    if plan.distinct:
        keys = planner.place_all(planner.collator.for_grouping(plan.columns), plan.columns, plan)
    start, step = planner.choose_exact(plan.start), planner.choose_exact(plan.step)
    types = [column.type for column in plan.columns]
    operator = operators.RecursiveUnion(start, step, plan.table_parameter, keys, types, _may_run_ahead(plan, keys))
    return Planned(operator, plan.outputs)


def _may_run_ahead(plan: RecursiveUnion, keys: tuple[Expression, ...] | None) -> bool:
    """Rounds that run ahead have their duplicates removed only afterwards, so the step may be given a row twice.

    That is harmless if the step treats each row alone, because the second copy then gives only more duplicates.
    """
    if plan.step.volatility >= Volatility.VOLATILE:
        return False
    if keys is None:
        return True
    are_copies = all(isinstance(key, InputColumn) and key.type.equal_means_identical for key in keys)
    return are_copies and Limit not in plan.step.kinds


@estimate_rows.register
def _estimate_recursive_union(plan: RecursiveUnion, estimator: Estimator) -> float:
    return estimator.rows(plan.start) * GUESSED_ROUNDS
