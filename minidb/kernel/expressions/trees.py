"""What logical and physical plans share: both are trees of attrs nodes, whose fields hold children and expressions.

A new kind of node only declares its fields. The methods here find its children and its expressions by looking at what
the fields hold. For `Filter(child=scan, conditions=(a, b))`, the children are [scan] and the expressions are [a, b].

They look inside a plain tuple, and at the field `expression` of a named tuple. They look inside nothing else.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from operator import is_
from typing import Any, ClassVar, Self

from attrs import evolve

from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.platform import IS_BROWSER
from minidb.kernel.platform.browser_stack import limit_c_stack
from minidb.kernel.platform.memory import stack_bytes
from minidb.kernel.records import NestedRecord

STACK_BYTES = 8 * 2**20
FRAME_BYTES = 1024
"""A generous figure for the C stack that one Python call takes. Running out of that would kill the process."""


class Tree(NestedRecord):
    __slots__ = ()
    __attrs_attrs__: ClassVar[Any]
    """attrs puts the list of a class's fields here."""

    @property
    def children(self) -> list[Self]:
        return self._find(Tree)

    @property
    def expressions(self) -> list[Expression]:
        """The expressions of this node alone, without those of its children."""
        return self._find(Expression)

    def walk(self) -> Iterator[Self]:
        """Yield this node and all the nodes below it, each before its children."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def map_children(self, change: Callable[[Any], Any]) -> Self:
        """Return a copy in which each child is replaced by `change(child)`, or this node itself if none changes."""
        return self._map(Tree, change)

    def map_expressions(self, change: Callable[[Expression], Expression]) -> Self:
        """Like `map_children`, but for the node's own expressions."""
        return self._map(Expression, change)

    def _find(self, kind: type) -> list[Any]:
        check_interrupts()
        return _found([getattr(self, field.name) for field in self.__attrs_attrs__], kind)

    def _map(self, kind: type, change: Callable[[Any], Any]) -> Self:
        check_interrupts()
        changes = {}
        for field in self.__attrs_attrs__:
            old = getattr(self, field.name)
            if isinstance(old, (kind, tuple)):
                new = _changed(old, kind, change)
                if new is not old:
                    changes[field.name] = new
        return evolve(self, **changes) if changes else self  # type: ignore[misc]


def _found(parts: Iterable[Any], kind: type) -> list[Any]:
    found = []
    for part in parts:
        if isinstance(part, kind):
            found.append(part)
        elif type(part) is tuple:
            found += _found(part, kind)
        elif kind is Expression and isinstance(part, tuple) and hasattr(part, "expression"):
            found.append(part.expression)
    return found


def _changed(part: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """Return `part` itself, unless something in it changes. This looks in the same places as `_found`."""
    if isinstance(part, kind):
        return change(part)
    if type(part) is tuple:
        items = [_changed(item, kind, change) for item in part]
        return part if all(map(is_, items, part)) else tuple(items)
    if kind is Expression and isinstance(part, tuple) and hasattr(part, "expression"):
        expression = change(part.expression)
        return part if expression is part.expression else part._replace(expression=expression)  # type: ignore[attr-defined]
    return part


def allow_deep_recursion() -> None:
    """Make room for the deepest tree that the parser accepts. What is deeper still ends in a RecursionError.

    Both settings belong to the whole process, so they are only ever raised. A browser has little room to give.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), min(stack_bytes(), STACK_BYTES) // FRAME_BYTES))
    if IS_BROWSER:
        limit_c_stack()
    else:
        threading.stack_size(max(threading.stack_size(), STACK_BYTES))
