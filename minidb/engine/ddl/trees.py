"""Editing the syntax trees that the catalog keeps: a view's query and a check's condition."""

from collections.abc import Callable
from typing import Any, TypeVar

from attrs import evolve, fields

from minidb.catalog.namespace import Namespace
from minidb.errors import SqlError
from minidb.planner.binder.sequences import sequence_argument
from minidb.sql import ast

Tree = TypeVar("Tree", bound=ast.Node)


def map_nodes(tree: Any, change: Callable[[ast.Node], ast.Node]) -> Any:
    """A copy of a tree, with `change` applied to each node from the leaves up."""
    if isinstance(tree, tuple):
        return tuple(map_nodes(item, change) for item in tree)
    if not isinstance(tree, ast.Node):
        return tree
    parts = {part.name: map_nodes(getattr(tree, part.name), change) for part in fields(type(tree)) if part.eq}
    return change(evolve(tree, **parts))


def pin_sequences(tree: Tree, names: Namespace) -> tuple[Tree, frozenset[int]]:
    """Put oids in place of the names in calls such as `nextval('s')`, and say which they are."""
    oids = set()

    def pin(node: ast.Node) -> ast.Node:
        if not (isinstance(node, ast.Call) and isinstance(name := sequence_argument(node), ast.String)):
            return node
        try:
            oids.add(oid := names.sequence(name.value).oid)
        except SqlError as error:
            raise error.at(name.span) from None
        return evolve(node, arguments=(evolve(name, value=str(oid)), *node.arguments[1:]))

    return map_nodes(tree, pin), frozenset(oids)
