"""The row operators that do not touch a table: Values, Filter, Project, Limit and the nested loop joins.

Each one pulls rows from its children and yields rows to its parent. An operator keeps no state of its own. Whatever
changes during a run is a local variable of the generator, so one plan can be run any number of times.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from attrs import frozen

from minidb.kernel.executor.batches.operators import checked_bounds
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.rows.expressions import RowFunction
from minidb.kernel.expressions.trees import Tree
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.batch import Row


class RowOperator(Tree, ABC):
    @abstractmethod
    def rows(self, context: Context) -> Iterator[Row]:
        """Yield the operator's rows. The context has the statement's snapshot, transaction and parameters."""


class Source(RowOperator):
    """An operator with no children, where rows enter the plan."""

    @abstractmethod
    def most_rows(self, context: Context) -> int:
        """Return an upper bound on the rows that a run would read now."""


@frozen(eq=False)
class Values(Source):
    """Yield rows that are written out in the statement. A SELECT without FROM reads one empty row from here."""

    lines: tuple[tuple[RowFunction, ...], ...]

    def rows(self, context: Context) -> Iterator[Row]:
        for line in self.lines:
            yield tuple([compute((), context) for compute in line])

    def most_rows(self, context: Context) -> int:
        return len(self.lines)


@frozen(eq=False)
class Filter(RowOperator):
    """Yield the rows for which the condition is true. A condition that is NULL rejects the row, as false does."""

    child: RowOperator
    condition: RowFunction

    def rows(self, context: Context) -> Iterator[Row]:
        for row in self.child.rows(context):
            if self.condition(row, context):
                yield row


@frozen(eq=False)
class Project(RowOperator):
    """Compute an output row from each input row."""

    child: RowOperator
    columns: tuple[RowFunction, ...]

    def rows(self, context: Context) -> Iterator[Row]:
        for row in self.child.rows(context):
            yield tuple([compute(row, context) for compute in self.columns])


@frozen(eq=False)
class Limit(RowOperator):
    """Skip `offset` rows, yield `count` rows, and then stop asking the child for more."""

    child: RowOperator
    offset: RowFunction
    count: RowFunction

    def rows(self, context: Context) -> Iterator[Row]:
        start, stop = checked_bounds(self.offset((), context), self.count((), context))
        if start == stop:
            return
        for number, row in enumerate(self.child.rows(context), 1):
            if number > start:
                yield row
            if number == stop:
                return


@frozen(eq=False)
class Join(RowOperator):
    """What the nested loop joins share. A joined row is an outer row followed by an inner row."""

    outer: RowOperator
    condition: RowFunction
    padding: Row | None
    """For a LEFT JOIN, the NULLs that follow an outer row which has no match. It is None for an inner join."""

    def join(self, outer_row: Row, inner_rows: Iterable[Row], context: Context) -> Iterator[Row]:
        check_interrupts()
        has_match = False
        for inner_row in inner_rows:
            row = outer_row + inner_row
            if self.condition(row, context):
                has_match = True
                yield row
        if not has_match and self.padding is not None:
            yield outer_row + self.padding


@frozen(eq=False)
class NestedLoop(Join):
    """Try every outer row with every inner row. The inner rows are read once and kept in a list."""

    inner: RowOperator

    def rows(self, context: Context) -> Iterator[Row]:
        inner_rows = list(self.inner.rows(context))
        if not inner_rows and self.padding is None:
            return
        for outer_row in self.outer.rows(context):
            yield from self.join(outer_row, inner_rows, context)
