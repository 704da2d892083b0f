"""What the conditions that arrive at a join say about its kind, and about each of its sides."""

from collections.abc import Collection, Sequence

from attrs import evolve

from minidb.features.condition_rewrites.columns import is_null_with
from minidb.features.condition_rewrites.rule import alternatives
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import all_of, any_of, avoids, may_repeat
from minidb.kernel.planner.logical import Plan, Variable
from minidb.kernel.planner.rules import push_down, push_into_join


@push_down.register
def _simplify_and_push(join: logical.Join, conditions: list[Expression], collator: Collator) -> Plan:
    """Simplify the join and add the implied conditions. The kernel then moves all the conditions as usual."""
    join = evolve(join, kind=_simplest_kind(join, conditions))
    if join.kind is JoinKind.INNER:
        left, right = set(join.left.outputs), set(join.right.outputs)
        linking = [each for each in (*join.conditions, *conditions) if not (avoids(each, left) or avoids(each, right))]
        conditions = conditions + _implied(linking, right) + _implied(linking, left)
    return push_into_join(join, conditions, collator)


def _simplest_kind(join: logical.Join, conditions: list[Expression]) -> JoinKind:
    """An outer join need not pad a side with NULLs if the conditions above it would reject every such row."""

    def rejects_nulls_in(side: Plan) -> bool:
        return any(is_null_with(condition, set(side.outputs)) for condition in conditions)

    kind = join.kind
    if kind is JoinKind.FULL and rejects_nulls_in(join.left):
        kind = JoinKind.LEFT
    if kind is JoinKind.LEFT and rejects_nulls_in(join.right):
        kind = JoinKind.INNER
    return kind


def _implied(conditions: Sequence[Expression], other_side: Collection[Variable]) -> list[Expression]:
    """`(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` needs both sides, but it implies `a.x = 1 OR a.x = 3`."""
    implied = []
    for condition in conditions:
        choices = [[part for part in choice if avoids(part, other_side)] for choice in alternatives(condition)]
        if all(choices) and may_repeat(condition):
            implied.append(any_of([all_of(choice) for choice in choices]))
    return implied
