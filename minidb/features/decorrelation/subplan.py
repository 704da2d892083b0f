"""Planning and running a subquery that has been decorrelated."""

from collections.abc import Iterator

import numpy as np
from attrs import evolve, field, frozen

from minidb.features.decorrelation.buffer import Buffer
from minidb.kernel.executor.batches.aggregate import HashAggregate
from minidb.kernel.executor.batches.joins import Join
from minidb.kernel.executor.batches.operators import Filter, Project
from minidb.kernel.executor.batches.subqueries import Piece, Runner, SubPlan
from minidb.kernel.executor.explain import subplans
from minidb.kernel.executor.operator import Context, Operator, TableParameter
from minidb.kernel.planner.logical import Plan, Subquery, SubqueryKind
from minidb.kernel.planner.physical import PHYSICAL_RULES, Planner, make_subplan, subplan_of
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Batch, Beside, Columns, Picked
from minidb.kernel.types.integers import BIGINT

WASTEFUL_ROWS = 32
"""If an EXISTS has given this many rows for each case, it is worth starting it again for the cases that have none."""


@frozen(slots=False)
class DecorrelatedSubquery(Subquery):
    """Its plan reads all the cases from a table parameter. The plan's first column is the number of a case."""

    cases: TableParameter = field(kw_only=True)

    runs_for = "all outer rows at once"


@frozen
class AllAtOnce(Runner):
    note = " (decorrelated)"

    def run(self, subplan: SubPlan, cases: Batch, context: Context) -> Iterator[Piece]:
        numbers = Columns([Column(BIGINT, np.arange(len(cases), dtype=np.int64))], len(cases))
        for batch in subplan.plan.materialized_batches(
            context.with_rows(subplan.table_parameter, [Beside(numbers, cases)])
        ):
            yield batch.column(0).values, Picked(batch, range(1, batch.width))


@frozen
class UntilEachHasOne(AllAtOnce):
    """For EXISTS, a case needs only one row. If most cases have one and rows keep coming, start again with the rest."""

    def run(self, subplan: SubPlan, cases: Batch, context: Context) -> Iterator[Piece]:
        found, rows = np.zeros(len(cases), bool), 0
        for numbers, batch in super().run(subplan, cases, context):
            yield numbers, batch
            found[numbers] = True
            rows += len(batch)
            if rows > WASTEFUL_ROWS * len(cases) and 2 * np.count_nonzero(found) > len(cases):
                rest = np.flatnonzero(~found)
                for numbers_in_rest, more in self.run(subplan, cases[rest], context):
                    yield rest[numbers_in_rest], more
                return


@make_subplan.register
def _make_decorrelated(subquery: DecorrelatedSubquery, below: Plan, planner: Planner) -> SubPlan:
    planner.estimator.table_parameters[subquery.cases] = below  # there are at most as many cases as outer rows
    subplan = subplan_of(subquery, subquery.plan, subquery.plan.outputs[1:], subquery.cases, planner)
    return evolve(subplan, runner=UntilEachHasOne() if subquery.kind is SubqueryKind.EXISTS else AllAtOnce())


def add_buffers(operator: Operator, planner: Planner) -> Operator:
    """Put a Buffer below each filter, projection, aggregate or Apply that evaluates a decorrelated subquery."""
    operator = operator.map_children(lambda child: add_buffers(child, planner))
    if not isinstance(operator, Filter | Project | HashAggregate | Join) or len(operator.children) > 1:
        return operator
    if not any(isinstance(subplan.runner, AllAtOnce) for subplan in subplans(operator)):
        return operator
    (child,) = operator.children
    buffer = Buffer(child, estimate=child.estimate and child.estimate._replace(cost=None))
    return operator.map_children(lambda _: buffer)


PHYSICAL_RULES[DecorrelatedSubquery] = add_buffers
