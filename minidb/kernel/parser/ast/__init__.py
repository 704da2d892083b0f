"""The syntax tree: what a statement says, before anything is known of what its names mean.

The grammar turns SQL's many special forms into a few nodes. For example, `CAST('1' AS int)`, `'1'::int` and `int '1'`
all become the same `Cast`. The nodes of queries and expressions are in queries.py, which is the file to read first.
"""

# ruff: noqa: F403 (every node is known as `ast.Something`, whichever file it is in)
from collections.abc import Iterator
from functools import cache
from typing import Any

from attrs import fields

from minidb.kernel.parser.ast.queries import *
from minidb.kernel.parser.ast.queries import Node, Query, Statement
from minidb.kernel.parser.ast.statements import *
from minidb.kernel.parser.ast.statements import Write


def nodes_in(root: Node) -> Iterator[tuple[Node, int]]:
    """Yield every node of a tree with its depth. This does not recurse, so the tree may be of any depth."""
    waiting: list[tuple[Any, int]] = [(root, 1)]
    while waiting:
        part, depth = waiting.pop()
        if isinstance(part, tuple):
            waiting += [(item, depth) for item in part]
        elif isinstance(part, Node):
            yield part, depth
            node_type: Any = type(part)
            below = depth if isinstance(part, Query) else depth + 1  # a query and its body count as one level
            waiting += [(getattr(part, name), below) for name in _field_names(node_type)]


def is_write(statement: Statement) -> bool:
    """Whether this is an INSERT, an UPDATE or a DELETE, or a query that has one in its WITH."""
    if not isinstance(statement, Query):
        return isinstance(statement, Write)
    return any(isinstance(node, Write) for clause in statement.clauses for node, _ in nodes_in(clause))


@cache
def _field_names(node_type: Any) -> list[str]:
    return [each.name for each in fields(node_type) if each.name != "span"]
