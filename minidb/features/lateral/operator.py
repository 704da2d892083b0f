"""Apply: a join that finds its pairs by running a subquery.

The left rows of a batch are grouped into cases, by the values that the subquery reads. Each row of the subquery belongs
to one case, and is paired with every left row of that case:

    left rows      0  1  2  3                   left_rows    1  0  2  3
    their cases    0  1  0  0        ->         right_rows   0  1  1  1
    right rows     0  1
    their cases    1  0
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import frozen

from minidb.features.any_subqueries import sort_by_case
from minidb.kernel.executor.batches.hashing import in_rounds
from minidb.kernel.executor.batches.joins import Join, Pairs
from minidb.kernel.executor.batches.subqueries import SubPlan
from minidb.kernel.executor.operator import Context
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, Columns


@frozen(eq=False)
class Apply(Join):
    subplan: SubPlan

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join(partial(self._run_subplan, context=context), context)

    def _run_subplan(self, left: Batch, settled: Array | None, context: Context) -> Iterator[Pairs]:
        subplan = self.subplan
        outer_values = Columns([argument.evaluate(left, context) for argument in subplan.arguments], len(left))
        case_of_row, cases = subplan.cases(outer_values)
        left_rows, starts, sizes = sort_by_case(case_of_row, len(cases))
        for of_right, right in subplan.runner.run(subplan, cases, context):
            for right_rows, entries in in_rounds(np.arange(len(right)), starts[of_right], sizes[of_right]):
                yield Pairs(left_rows[entries], right, right_rows)

    def explain(self) -> list[str]:
        return ["Apply" + (self.kind.value and f" {self.kind.value}Join"), *self.explain_conditions()]
