"""Values: rows written out in the statement. A SELECT without FROM reads one row of no columns from here."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.guard import paced
from minidb.kernel.types.batch import ONE_ROW, Batch, Columns, stacked


@frozen(eq=False)
class Values(Operator):
    rows: tuple[tuple[Expression, ...] | Batch, ...]
    """A batch is a run of literals that are in columns already."""

    def batches(self, context: Context) -> Iterator[Batch]:
        parts: list[Batch] = []
        for _, alike in groupby(self.rows, type):
            run = list(alike)
            parts += [part for part in run if isinstance(part, Batch)]
            if rows := [row for row in run if isinstance(row, tuple)]:
                values = [[single_value(cell, context) for cell in row] for row in paced(rows, 64)]
                columns = zip(rows[0], zip(*values, strict=True), strict=True)
                parts.append(Columns([first_cell.type.column(column) for first_cell, column in columns], len(rows)))
        for batch in stacked(parts).split():
            context.check_interrupts()
            yield batch

    def explain(self) -> list[str]:
        if ready := sum(len(part) for part in self.rows if isinstance(part, Batch)):
            return ["Values Scan", f"Rows Read As Columns: {ready}"]
        return ["Result" if len(self.rows) == 1 else "Values Scan"]


def single_value(expression: Expression, context: Context) -> Any:
    """The value of an expression that reads no columns."""
    return expression.value if isinstance(expression, Constant) else expression.evaluate(ONE_ROW, context).to_list()[0]
