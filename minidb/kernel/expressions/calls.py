"""Calls that do not give one value for each row: those of aggregates and of table functions.

No expression can evaluate such a call, because it changes the number of rows. So the binder *lifts* it out into an
operator of the plan, and leaves a reference to that operator's output in its place:

    SELECT max(year) + 1 FROM film         Project: max(year) + 1
                                             ->  Aggregate: max(year)
                                                   ->  Seq Scan on film
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Aggregate, Groups, TableFunction
from minidb.kernel.types.column import Column


class Direction(NamedTuple):
    """How one sort key is ordered. By default NULL counts as greater than every value."""

    descending: bool = False
    nulls_first: bool = False

    def __str__(self) -> str:
        text = " DESC" if self.descending else ""
        if self.nulls_first != self.descending:
            text += " NULLS FIRST" if self.nulls_first else " NULLS LAST"
        return text


@frozen(slots=False)
class Lifted(Expression):
    """An expression that an operator or the planner replaces before the plan runs."""


@frozen(slots=False)
class TableCall(Lifted):
    function: TableFunction

    def __str__(self) -> str:
        arguments = ", ".join(map(str, self.arguments))
        return f"{self.function.name}({arguments})"


@frozen(slots=False)
class AggregateCall(Lifted):
    """A call such as `sum(DISTINCT a ORDER BY a) FILTER (WHERE b)`.

    All its expressions are in `arguments`, so that a walk finds them: first the function's inputs, then a sort key for
    each direction, and then the condition of FILTER.
    """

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
        no_rows = [item.type.column([]) for item in self.inputs]
        return self.function.start(Groups(np.zeros(0, np.intp), 1), *no_rows)

    def __str__(self) -> str:
        inputs = ", ".join(map(str, self.inputs)) or "*"
        if self.distinct:
            inputs = f"DISTINCT {inputs}"
        if self.directions:
            keys = zip(self.order_by, self.directions, strict=True)
            inputs += " ORDER BY " + ", ".join(f"{key}{direction}" for key, direction in keys)
        text = f"{self.function.name}({inputs})"
        return f"{text} FILTER (WHERE {self.condition})" if self.condition else text
