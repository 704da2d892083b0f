"""Calls that do not give one value for each row. The binder lifts them out of expressions, into operators."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from attrs import frozen

from minidb.expressions.context import Context
from minidb.expressions.nodes import Expression
from minidb.expressions.registry import Aggregate, Groups, TableFunction
from minidb.types.batch import Batch
from minidb.types.column import Column


@frozen(slots=False)
class Lifted(Expression):
    """An expression that an operator or the planner replaces before the plan runs."""

    def evaluate(self, batch: Batch, context: Context) -> Column:
        raise AssertionError(f"{self} was left in a plan")


@frozen(slots=False)
class TableCall(Lifted):
    function: TableFunction

    def __str__(self) -> str:
        return f"{self.function.name}({', '.join(map(str, self.arguments))})"


@frozen(slots=False)
class AggregateCall(Lifted):
    function: Aggregate
    distinct: bool = False
    has_filter: bool = False
    """If so, its condition is the last argument."""

    @property
    def inputs(self) -> tuple[Expression, ...]:
        return self.arguments[:-1] if self.has_filter else self.arguments

    @property
    def condition(self) -> Expression | None:
        return self.arguments[-1] if self.has_filter else None

    @cached_property
    def empty_state(self) -> Sequence[Column]:
        """The state of one group without rows."""
        return self.function.start(Groups(np.zeros(0, np.intp), 1), *(item.type.column([]) for item in self.inputs))

    def __str__(self) -> str:
        inputs = ", ".join(map(str, self.inputs)) or "*"
        text = f"{self.function.name}({'DISTINCT ' if self.distinct else ''}{inputs})"
        return f"{text} FILTER (WHERE {self.condition})" if self.condition else text
