"""The logical node of a semi join, and how its right side can go first.

`a WHERE a.x IN (SELECT y FROM b)` has the same rows as `a JOIN (SELECT DISTINCT y FROM b) ON a.x = y`, since a row of
`a` then has at most one partner. An inner join can be done in either direction. So if `b` is small, each `y` can be
looked up in an index of `a`. The search for the join order tries both forms, and takes the cheaper.
"""

from attrs import field, frozen

from minidb.features.condition_rewrites.columns import as_column
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import avoids, equated
from minidb.kernel.planner.logical import Plan, Variable, passed_on


@frozen(eq=False, slots=False)
class SemiJoin(logical.Join):
    collator: Collator = field(kw_only=True)

    def distinct_right(self) -> Plan | None:
        keys = [self._right_key(condition) for condition in self.conditions]
        columns = [key for key in keys if key is not None]
        if not keys or len(columns) < len(keys):
            return None
        return logical.Aggregate(self.right, passed_on(dict.fromkeys(columns)))

    def _right_key(self, condition: Expression) -> Variable | None:
        """Return the right side's column, if the condition holds for at most one of that column's distinct values."""
        sides = equated(condition) or ()
        for own, other in zip(sides, reversed(sides), strict=True):
            column = as_column(own)
            if column and column in self.right.outputs and avoids(other, self.right.outputs):
                return column if all(map(self.collator.is_exact, sides)) else None
        return None
