"""The limit that views and WITH share, on how often one statement may bind their queries. It uses `Scope.counters`.

A view is bound again each time that it is read, and so is a WITH query that is inlined. If thirty views each read the
one before twice, then reading the last one would bind the first a billion times.
"""

from minidb.kernel.binder.scope import Scope
from minidb.kernel.expressions.nodes import MAX_NODES, check_size
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in

MAX_READINGS = 2_000


def count_reading(query: ast.Query, scope: Scope) -> None:
    """Even the shortest query counts for a share of the limit, because planning it costs more than binding it."""
    node_count = sum(1 for _ in nodes_in(query))
    scope.counters["repeated nodes"] += max(node_count, MAX_NODES // MAX_READINGS)
    check_size(scope.counters["repeated nodes"])
