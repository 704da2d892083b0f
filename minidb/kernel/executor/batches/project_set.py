"""ProjectSet: call functions that return many rows, such as generate_series.

Each input row is repeated beside the rows that the functions give for it. Several functions advance in step, and one
that ends early gives NULLs. This is `SELECT n, generate_series(1, n), generate_series(7, 8)` for an input row n = 3:

    3   1   7
    3   2   8
    3   3   NULL

A function in FROM is the same operator, over a single input row that has no columns.
"""

from collections.abc import Iterable, Iterator
from functools import singledispatch
from itertools import zip_longest
from typing import Any

import numpy as np
from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.calls import TableCall
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Beside, Columns, stacked


@frozen(eq=False)
class ProjectSet(Operator):
    child: Operator
    calls: tuple[TableCall, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            # One input row may give very few rows, so outputs are saved until they make a batch of a useful size.
            input_rows: list[int] = []
            outputs: list[Batch] = []
            count = 0
            for row, output in self.outputs_by_row(batch, context):
                input_rows.append(row)
                outputs.append(output.materialize())
                count += len(output)
                if count >= BATCH_ROWS // 2:
                    yield _beside_inputs(batch, input_rows, outputs)
                    input_rows, outputs, count = [], [], 0
            if outputs:
                yield _beside_inputs(batch, input_rows, outputs)

    def outputs_by_row(self, batch: Batch, context: Context) -> Iterator[tuple[int, Batch]]:
        """Call the functions for each input row. Yield the row's position with each batch of their results."""
        arguments = [[item.evaluate(batch, context).to_list() for item in call.arguments] for call in self.calls]
        for row in interruptible(range(len(batch))):
            streams = []
            for call, argument_columns in zip(self.calls, arguments, strict=True):
                streams.append(call_results(call, [column[row] for column in argument_columns], context))
            for pieces in zip_longest(*streams):  # the next column of results from each function, or None
                check_interrupts()
                if length := max(len(piece or ()) for piece in pieces):
                    padded = [_padded(call, piece, length) for call, piece in zip(self.calls, pieces, strict=True)]
                    yield row, Columns(padded, length)

    def explain(self) -> list[str]:
        return [f"ProjectSet: {', '.join(map(str, self.calls))}"]


@singledispatch
def call_results(call: TableCall, values: list[Any], context: Context) -> Iterable[Column]:
    """Extension point: return the results of one call. A built-in function gives none if an argument is NULL."""
    return () if any(value is None for value in values) else call.function.body(*values)


def _padded(call: TableCall, piece: Column | None, length: int) -> Column:
    """Add NULLs to the end of a function's results, until there are `length` of them."""
    piece = piece or call.type.column([])
    return piece if len(piece) == length else piece.spread(np.arange(length) < len(piece))


def _beside_inputs(batch: Batch, input_rows: list[int], outputs: list[Batch]) -> Batch:
    """Repeat each input row once for every row of its output."""
    repeated = batch[np.repeat(input_rows, [len(output) for output in outputs])]
    return Beside(repeated, stacked(outputs))
