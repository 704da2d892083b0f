"""Grouping Sets: several GROUP BYs in one pass over the input.

Each batch is offered once for each set, with the set's number as one more key and NULL for the keys that it leaves
out. One ordinary aggregate then groups them all.
"""

from collections.abc import Iterator
from typing import NamedTuple

from attrs import frozen

from minidb.kernel.executor.batches.aggregate import HashAggregate
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.batch import Batch, Beside, Columns
from minidb.kernel.types.collated import uncollated
from minidb.kernel.types.column import Column
from minidb.kernel.types.integers import INTEGER


class GroupingSet(NamedTuple):
    has_key: tuple[bool, ...]
    groupings: tuple[int, ...]
    """The value of each call of GROUPING."""


@frozen(eq=False)
class GroupingSets(Operator):
    """Its columns are the keys, the aggregates, and the calls of GROUPING."""

    child: Operator
    width: int
    """The child's."""
    keys: tuple[Expression, ...]
    calls: tuple[AggregateCall, ...]
    sets: tuple[GroupingSet, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        types = [INTEGER, *(key.type for key in self.keys)]
        keys = tuple(InputColumn(sql_type, self.width + at, "") for at, sql_type in enumerate(types))
        marks = [INTEGER.column(values) for values in zip(*(item.groupings for item in self.sets), strict=True)]
        is_empty = True
        for groups in HashAggregate(_Expand(self), keys, self.calls).batches(context):
            numbers, *columns = groups.columns
            is_empty = False
            yield Columns(columns + [mark[numbers.values] for mark in marks], len(groups))
        for number, item in enumerate(self.sets if is_empty else ()):
            if not any(item.has_key):  # even no rows have a count
                results = [call.function.finish(*call.empty_state) for call in self.calls]
                nulls = [uncollated(key.type.column([None])) for key in self.keys]
                yield Columns(nulls + results + [mark[number : number + 1] for mark in marks], 1)

    def explain(self) -> list[str]:
        sets = ([str(key) for key, has in zip(self.keys, item.has_key, strict=True) if has] for item in self.sets)
        return ["Grouping Sets", *(f"Group Key: ({', '.join(keys)})" for keys in sets)]


@frozen(eq=False)
class _Expand(Operator):
    owner: GroupingSets

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.owner.child.batches(context):
            keys = [key.evaluate(batch, context) for key in self.owner.keys]
            for number, item in enumerate(self.owner.sets):
                check_interrupts()
                shown = [key if has else _nulls(key) for key, has in zip(keys, item.has_key, strict=True)]
                yield Beside(batch, Columns([INTEGER.column([number]).repeat(len(batch)), *shown], len(batch)))


def _nulls(like: Column) -> Column:
    return like.type.column([None]).repeat(len(like))
