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
from minidb.kernel.expressions.registry import Aggregate, Context, Groups, TableFunction
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import Batch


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
    """A call such as `sum(a)` or `count(DISTINCT a)`. The feature `aggregate_clauses` adds FILTER and ORDER BY."""

    function: Aggregate
    distinct: bool = False

    @property
    def inputs(self) -> tuple[Expression, ...]:
        """The arguments that the function is given. Any others belong to a feature's clause."""
        return self.arguments

    @property
    def can_merge(self) -> bool:
        """Whether batches can be reduced one by one. Two counts of distinct values cannot be added up."""
        return not self.distinct

    def rows_used(self, batch: Batch, context: Context) -> Array | None:
        """Extension point: return the positions of the rows that the function is given, or None for all in turn."""
        return None

    @cached_property
    def empty_state(self) -> Sequence[Column]:
        """The state of one group without rows."""
        no_rows = [item.type.column([]) for item in self.inputs]
        return self.function.start(Groups(np.zeros(0, np.intp), 1), *no_rows)

    def __str__(self) -> str:
        inputs = ", ".join(map(str, self.inputs)) or "*"
        return f"{self.function.name}({'DISTINCT ' if self.distinct else ''}{inputs})"
