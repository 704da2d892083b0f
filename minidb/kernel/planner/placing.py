"""Making an expression ready to run: variables become positions in the batch, and text gets its collation keys."""

from collections.abc import Callable, Sequence

from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.logical import Subquery, Variable


def placed(
    expression: Expression,
    inputs: Sequence[Variable],
    collator: Collator,
    elsewhere: Callable[[Variable | Subquery], Expression] | None = None,
) -> Expression:
    """`elsewhere` stands in for what is not in the batch: subqueries, and the variables of an outer query."""

    def place(node: Expression) -> Expression:
        if isinstance(node, Variable) and node in inputs:
            return InputColumn(node.type, inputs.index(node), node.name)
        node = node.map_arguments(place)
        return elsewhere(node) if elsewhere and isinstance(node, Variable | Subquery) else node

    return place(collator.apply(expression))
