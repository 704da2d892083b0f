"""A view is bound anew each time that it is read. Thirty that each read the one before twice make a billion."""

from attrs import define

from minidb.kernel.expressions.limits import MAX_NODES, check_size
from minidb.kernel.parser import ast
from minidb.kernel.parser.limits import nodes_in

MAX_READINGS = 2_000


@define
class Repeats:
    """How much one statement has bound beyond its own text."""

    nodes: int = 0

    def add(self, query: ast.Query) -> None:
        """Even the shortest query counts for a share of the limit, as planning it is the greater cost."""
        self.nodes += max(sum(1 for _ in nodes_in(query)), MAX_NODES // MAX_READINGS)
        check_size(self.nodes)
