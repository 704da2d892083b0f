"""The bound expressions of CASE and COALESCE.

They work as the kernel's AND and OR do. Each argument is evaluated only for the rows that are still undecided, and the
pieces are then put back in the order of the rows:

    x                    2      0       5
    WHEN x <> 0          true   false   true
    THEN 10 / x          5              2         evaluated for rows 0 and 2
    ELSE -1                     -1                evaluated for row 1
    result               5      -1      2
"""

import numpy as np
from attrs import frozen

from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Context
from minidb.kernel.types.base import Array, Column, concatenate
from minidb.kernel.types.batch import Batch, Beside, Columns
from minidb.kernel.types.collation import Collation


@frozen(slots=False)
class Case(Expression):
    """The arguments are condition, result, condition, result and so on, and last the result for ELSE."""

    def evaluate(self, batch: Batch, context: Context) -> Column:
        undecided = np.arange(len(batch))
        pieces = []
        for condition, result in self._branches():
            chosen = is_true(condition.evaluate(batch[undecided], context))
            if chosen.any():
                rows = undecided[chosen]
                pieces.append((rows, result.evaluate(batch[rows], context)))
                undecided = undecided[~chosen]
            if not len(undecided):
                return _interleave(pieces)
        rest = self.arguments[-1].evaluate(batch[undecided], context)
        return _interleave([*pieces, (undecided, rest)])

    def _branches(self) -> list[tuple[Expression, Expression]]:
        return list(zip(self.arguments[:-1:2], self.arguments[1::2], strict=True))

    def __str__(self) -> str:
        branches = "".join(f"WHEN {condition} THEN {result} " for condition, result in self._branches())
        return f"CASE {branches}ELSE {self.arguments[-1]} END"


@frozen(slots=False)
class Coalesce(Expression):
    """The first argument that is not NULL."""

    def evaluate(self, batch: Batch, context: Context) -> Column:
        undecided = np.arange(len(batch))
        pieces: list[tuple[Array, Column]] = []
        for argument in self.arguments[:-1]:
            column = argument.evaluate(batch[undecided], context)
            nulls = column.null_mask()
            if not nulls.any():
                return _interleave([*pieces, (undecided, column)])
            pieces.append((undecided[~nulls], column[np.flatnonzero(~nulls)]))
            undecided = undecided[nulls]
        rest = self.arguments[-1].evaluate(batch[undecided], context)
        return _interleave([*pieces, (undecided, rest)])

    def __str__(self) -> str:
        return f"COALESCE({', '.join(map(str, self.arguments))})"


@frozen(slots=False)
class WithSubject(Expression):
    """Evaluate the first argument once, and let the second use it many times, as `CASE x + 1 WHEN ...` does.

    The value is added to the batch as one more column.
    """

    def evaluate(self, batch: Batch, context: Context) -> Column:
        subject, body = self.arguments
        extra = Columns([subject.evaluate(batch, context)], len(batch))
        return body.evaluate(Beside(batch, extra), context)

    def __str__(self) -> str:
        return f"({self.arguments[1]} WHERE it = {self.arguments[0]})"


@frozen(slots=False)
class Subject(Expression):
    """The value that the nearest `WithSubject` put at the end of the batch."""

    collation: Collation | None

    def evaluate(self, batch: Batch, context: Context) -> Column:
        return batch.column(batch.width - 1)

    def __str__(self) -> str:
        return "it"


def _interleave(pieces: list[tuple[Array, Column]]) -> Column:
    """Make one column from pieces, each of which comes with the positions of its rows.

    >>> from minidb.kernel.types.text import TEXT
    >>> _interleave([(np.array([0, 2]), TEXT.column(["a", "c"])), (np.array([1]), TEXT.column(["b"]))]).to_list()
    ['a', 'b', 'c']
    """
    if len(pieces) == 1:
        return pieces[0][1]
    rows = np.concatenate([rows for rows, _ in pieces])
    source = np.empty_like(rows)
    source[rows] = np.arange(len(rows))
    return concatenate([column for _, column in pieces])[source]
