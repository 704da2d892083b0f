"""Grouping Sets: several GROUP BYs in one pass over the input.

Each batch is offered once for each set, with the set's number as one more key and NULL for the keys that it leaves
out. One ordinary aggregate then groups them all.
"""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from attrs import frozen

from minidb.features.rollup import SET_PLANNERS, Grouping, grouping_bits
from minidb.kernel.executor.batches.aggregate import HashAggregate
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Batch, Beside, Columns
from minidb.kernel.types.collated import uncollated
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
    """The number of the child's columns."""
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


@frozen(eq=False, slots=False)
class GroupBySets(logical.Unary):
    """The logical node. If it were an Aggregate, a condition on a key would move below it, where no key is left out."""

    keys: tuple[logical.Definition, ...]
    calls: tuple[logical.Definition, ...]
    groupings: tuple[logical.Definition, ...]
    sets: tuple[GroupingSet, ...]

    combines_rows = True

    @property
    def outputs(self) -> tuple[logical.Variable, ...]:
        return logical.variables(self.keys + self.calls + self.groupings)


def plan_in_one_pass(aggregate: logical.Aggregate, left_out: Sequence[Set[Expression]]) -> logical.Plan:
    groupings = tuple(item for item in aggregate.calls if isinstance(item.expression, Grouping))
    calls = tuple(item for item in aggregate.calls if not isinstance(item.expression, Grouping))
    sets = []
    for absent in left_out:
        has_key = tuple(key not in absent for _, key in aggregate.keys)
        sets.append(GroupingSet(has_key, tuple(grouping_bits(call, absent) for _, call in groupings)))
    groups = GroupBySets(aggregate.child, aggregate.keys, calls, groupings, tuple(sets))
    return logical.Project(groups, logical.passed_on(aggregate.outputs))  # which puts the columns back in order


SET_PLANNERS.append(plan_in_one_pass)


@make_operator.register
def _make_grouping_sets(plan: GroupBySets, planner: Planner) -> Planned:
    child, inputs = planner.choose(plan.child)
    keys = planner.place_all(planner.collator.for_grouping(key for _, key in plan.keys), inputs, plan.child)
    calls = planner.place_calls(plan.calls, AggregateCall, inputs, plan.child)
    return Planned(GroupingSets(child, len(inputs), keys, calls, plan.sets), plan.outputs)
