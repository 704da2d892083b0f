"""Values: rows written out in the statement. A SELECT without FROM reads one row of no columns from here."""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from minidb.executor.operator import Context, Operator
from minidb.expressions.nodes import Constant, Expression
from minidb.types.batch import BATCH_ROWS, ONE_ROW, Batch, Columns


@frozen(eq=False)
class Values(Operator):
    rows: tuple[tuple[Expression, ...], ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for start in range(0, len(self.rows), BATCH_ROWS):
            context.check_interrupts()
            rows = self.rows[start : start + BATCH_ROWS]
            values = [[single_value(cell, context) for cell in row] for row in rows]
            columns = zip(rows[0], zip(*values, strict=True), strict=True)
            yield Columns([first_cell.type.column(column) for first_cell, column in columns], len(rows))

    def explain(self) -> list[str]:
        return ["Result" if len(self.rows) == 1 else "Values Scan"]


def single_value(expression: Expression, context: Context) -> Any:
    """The value of an expression that reads no columns."""
    return expression.value if isinstance(expression, Constant) else expression.evaluate(ONE_ROW, context).to_list()[0]
