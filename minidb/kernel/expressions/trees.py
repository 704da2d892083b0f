"""What logical and physical plans share: both are trees of attrs nodes, whose fields hold children and expressions."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, Self

from attrs import evolve, fields

from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.guard import check_interrupts


class Tree:
    """A new kind of node only declares its fields. They are searched by type, so no walk needs to hear of it."""

    __slots__ = ()

    @property
    def children(self) -> list[Self]:
        return self._find(Tree)

    @property
    def expressions(self) -> list[Expression]:
        """Those of this node alone."""
        return self._find(Expression)

    def walk(self) -> Iterator[Self]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def map_children(self, change: Callable[[Any], Any]) -> Self:
        return self._map(Tree, change)

    def map_expressions(self, change: Callable[[Expression], Expression]) -> Self:
        return self._map(Expression, change)

    def _find(self, kind: type) -> list[Any]:
        check_interrupts()
        node_type: Any = type(self)
        return _found((getattr(self, name) for name in _field_names(node_type)), kind)

    def _map(self, kind: type, change: Callable[[Any], Any]) -> Self:
        check_interrupts()
        node_type: Any = type(self)
        old = ((name, getattr(self, name)) for name in _field_names(node_type))
        new = {name: changed for name, part in old if (changed := _changed(part, kind, change)) is not part}
        return evolve(self, **new) if new else self  # type: ignore[misc]


@cache
def _field_names(node_type: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(node_type))


def _found(parts: Iterable[Any], kind: type) -> list[Any]:
    """Of a named tuple, only the field `expression` counts."""
    found = []
    for part in parts:
        if type(part) is tuple:
            found += _found(part, kind)
        elif isinstance(inner := getattr(part, "expression", None) if isinstance(part, tuple) else part, kind):
            found.append(inner)
    return found


def _changed(part: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """`part` itself, unless something in it changes. It looks in the same places as `_found`."""
    if isinstance(part, kind):
        return change(part)
    if type(part) is tuple:
        items = [_changed(item, kind, change) for item in part]
        return part if all(new is old for new, old in zip(items, part, strict=True)) else tuple(items)
    if kind is Expression and isinstance(part, tuple) and hasattr(part, "expression"):
        expression = change(part.expression)
        return part if expression is part.expression else part._replace(expression=expression)  # type: ignore[attr-defined]
    return part
