"""A call of an aggregate with clauses: `string_agg(a, ',' ORDER BY b) FILTER (WHERE c)`.

Each clause changes which rows the aggregate is given, or their order. So the node overrides `AggregateCall.rows_used`.
The feature `aggregates` has the syntax.
"""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from minidb.kernel.executor.batches.sort import SortKey, sort_order
from minidb.kernel.expressions.calls import AggregateCall, Direction
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Context
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, Columns


@frozen(slots=False)
class CallWithClauses(AggregateCall):
    """All its expressions are in `arguments`, so that a walk finds them.

    First come the function's inputs, then a sort key for each direction, and then the condition of FILTER.
    """

    directions: tuple[Direction, ...] = ()
    has_filter: bool = False

    @property
    def inputs(self) -> tuple[Expression, ...]:
        return self.arguments[: len(self.arguments) - len(self.directions) - self.has_filter]

    @property
    def order_by(self) -> tuple[Expression, ...]:
        return self.arguments[len(self.inputs) :][: len(self.directions)]

    @property
    def can_merge(self) -> bool:
        """Two sorted lists cannot be joined end to end."""
        return super().can_merge and not self.directions

    def rows_used(self, batch: Batch, context: Context) -> Array | None:
        rows = None
        if self.has_filter:
            rows = np.flatnonzero(is_true(self.arguments[-1].evaluate(batch, context)))
            batch = batch[rows]
        if not (self.directions and len(batch)):
            return rows
        values = Columns([key.evaluate(batch, context) for key in self.order_by], len(batch))
        order = sort_order(values, [SortKey(position, *each) for position, each in enumerate(self.directions)])
        return order if rows is None else rows[order]

    def __str__(self) -> str:
        text = super().__str__()
        if self.directions:
            keys = [f"{key}{direction}" for key, direction in zip(self.order_by, self.directions, strict=True)]
            text = f"{text.removesuffix(')')} ORDER BY {', '.join(keys)})"
        return f"{text} FILTER (WHERE {self.arguments[-1]})" if self.has_filter else text


def with_clauses(
    call: Expression, keys: Sequence[Expression], directions: Sequence[Direction], condition: Expression | None
) -> AggregateCall:
    """Add ORDER BY, which may have no keys, and FILTER, which may have no condition, to a call of an aggregate."""
    assert isinstance(call, AggregateCall)
    arguments = (*call.arguments, *keys, *filter(None, [condition]))
    fields = call.type, call.function, call.distinct, tuple(directions), bool(condition)
    return CallWithClauses(*fields, arguments=arguments, span=call.span)
