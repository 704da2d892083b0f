"""Hash Join: put the right side in a hash table by its keys, and look up each left row there."""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.executor.joins.hash_table import HashTable
from minidb.kernel.executor.joins.join import FindPairs, Join, Pairs
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class HashJoin(Join):
    right: Operator
    left_keys: tuple[Expression, ...]
    right_keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        def build(right: Batch) -> FindPairs:
            table = HashTable([key.evaluate(right, context) for key in self.right_keys])

            def probe(left: Batch) -> Iterator[Pairs]:
                for left_rows, right_rows in table.matches([key.evaluate(left, context) for key in self.left_keys]):
                    yield Pairs(left_rows, right, right_rows)

            return probe

        yield from self.join_with_all(self.right.collect(context), build, context)

    def explain(self) -> list[str]:
        keys = " AND ".join(f"({left} = {right})" for left, right in zip(self.left_keys, self.right_keys, strict=True))
        return [f"Hash {self.kind.value}Join", f"Hash Cond: {keys}", *self.explain_conditions()]
