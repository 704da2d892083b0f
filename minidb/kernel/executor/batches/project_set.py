"""ProjectSet: repeat each input row beside the rows that functions such as generate_series give for it.

Several functions advance in step, and those that end early give NULLs. A function in FROM is the same operator over
a single input row.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.calls import TableCall
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Beside, Columns, stacked
from minidb.kernel.types.column import Column


@frozen(eq=False)
class ProjectSet(Operator):
    child: Operator
    calls: tuple[TableCall, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            # One row may give very few, so outputs are saved up until they make a batch that is worth passing on.
            sources: list[int] = []
            outputs: list[Batch] = []
            saved = 0
            for row, output in self.outputs_by_row(batch, context):
                sources.append(row)
                outputs.append(output.materialize())
                saved += len(output)
                if saved >= BATCH_ROWS // 2:
                    yield _beside_sources(batch, sources, outputs)
                    sources, outputs, saved = [], [], 0
            if outputs:
                yield _beside_sources(batch, sources, outputs)

    def outputs_by_row(self, batch: Batch, context: Context) -> Iterator[tuple[int, Batch]]:
        """Pieces of output, each with the input row that it comes from."""
        arguments = [[item.evaluate(batch, context).to_list() for item in call.arguments] for call in self.calls]
        for row in interruptible(range(len(batch))):
            streams = [
                _run(call, [values[row] for values in its]) for call, its in zip(self.calls, arguments, strict=True)
            ]
            for pieces in zip_longest(*streams):
                check_interrupts()
                if length := max(len(piece or ()) for piece in pieces):
                    padded = [_padded(*pair, length) for pair in zip(self.calls, pieces, strict=True)]
                    yield row, Columns(padded, length)

    def explain(self) -> list[str]:
        return [f"ProjectSet: {', '.join(map(str, self.calls))}"]


def _run(call: TableCall, arguments: list[Any]) -> Iterator[Column]:
    return iter(()) if any(argument is None for argument in arguments) else call.function.body(*arguments)


def _padded(call: TableCall, piece: Column | None, length: int) -> Column:
    piece = piece or call.type.column([])
    return piece if len(piece) == length else piece.spread(np.arange(length) < len(piece))


def _beside_sources(batch: Batch, sources: list[int], outputs: list[Batch]) -> Batch:
    repeated = batch[np.repeat(sources, [len(output) for output in outputs])]
    return Beside(repeated, stacked(outputs))
