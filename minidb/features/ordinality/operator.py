"""A ProjectSet that numbers the rows which its functions give. The numbers start again at 1 for each input row."""

from collections.abc import Iterator

import numpy as np

from minidb.kernel.executor.batches.project_set import ProjectSet
from minidb.kernel.executor.operator import Context
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.column import Column
from minidb.kernel.types.integers import BIGINT


class NumberingProjectSet(ProjectSet):
    def outputs_by_row(self, batch: Batch, context: Context) -> Iterator[tuple[int, Batch]]:
        current_row, done = -1, 0
        for row, output in super().outputs_by_row(batch, context):
            if row != current_row:
                current_row, done = row, 0
            numbers = Column(BIGINT, np.arange(done + 1, done + 1 + len(output), dtype=np.int64))
            done += len(output)
            yield row, Columns([*output.columns, numbers], len(output))

    def explain(self) -> list[str]:
        return [f"ProjectSet: {', '.join(map(str, self.calls))}, ordinality"]
