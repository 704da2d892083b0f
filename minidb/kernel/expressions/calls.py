"""Calls that do not give one value for each row. The binder lifts them out of expressions, into operators."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.expressions.context import Context
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Aggregate, Groups, TableFunction
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.column import Column


class Direction(NamedTuple):
    descending: bool = False
    nulls_first: bool = False

    def __str__(self) -> str:
        nulls = "" if self.nulls_first == self.descending else " NULLS FIRST" if self.nulls_first else " NULLS LAST"
        return " DESC" * self.descending + nulls


@frozen(slots=False)
class Lifted(Expression):
    """An expression that an operator or the planner replaces before the plan runs."""

    def evaluate(self, batch: Batch, context: Context) -> Column:
        raise AssertionError(f"{self} was left in a plan")


@frozen(slots=False)
class TableCall(Lifted):
    function: TableFunction

    def __str__(self) -> str:
        arguments = ", ".join(map(str, self.arguments))
        return f"{self.function.name}({arguments})"


@frozen(slots=False)
class AggregateCall(Lifted):
    """Its arguments are the function's inputs, then a sort key for each direction, then FILTER's condition."""

    function: Aggregate
    distinct: bool = False
    has_filter: bool = False
    directions: tuple[Direction, ...] = ()

    @property
    def inputs(self) -> tuple[Expression, ...]:
        return self.arguments[: len(self.arguments) - len(self.directions) - self.has_filter]

    @property
    def order_by(self) -> tuple[Expression, ...]:
        return self.arguments[len(self.inputs) :][: len(self.directions)]

    @property
    def condition(self) -> Expression | None:
        return self.arguments[-1] if self.has_filter else None

    @cached_property
    def empty_state(self) -> Sequence[Column]:
        """The state of one group without rows."""
        return self.function.start(Groups(np.zeros(0, np.intp), 1), *(item.type.column([]) for item in self.inputs))

    def __str__(self) -> str:
        inputs = ", ".join(map(str, self.inputs)) or "*"
        order = ", ".join(f"{key}{way}" for key, way in zip(self.order_by, self.directions, strict=True))
        text = f"{self.function.name}({'DISTINCT ' if self.distinct else ''}{inputs}{order and ' ORDER BY '}{order})"
        return f"{text} FILTER (WHERE {self.condition})" if self.condition else text
