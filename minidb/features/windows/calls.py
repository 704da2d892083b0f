"""A window call: `sum(x) OVER (PARTITION BY a ORDER BY b ROWS 2 PRECEDING)`.

Once the rows are sorted by `a, b`, all that a row can see lies in stretches of neighbours: its *partition* (the same
`a`), its *peers* (the same `b` too) and its *frame* (here itself and the two before). So a window function is
arithmetic on the positions at which those stretches start and end.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from attrs import frozen

from minidb.kernel.expressions.calls import Direction, Lifted
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import Aggregate, Signature
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.boolean import BOOLEAN

EVERY_ROW = Constant(BOOLEAN, True)
"""The condition of a call without FILTER."""


class Stretches(NamedTuple):
    """For each row, the rows from a start up to but not including an end."""

    starts: Array
    ends: Array

    @property
    def sizes(self) -> Array:
        sizes: Array = self.ends - self.starts
        return sizes


class Layout(NamedTuple):
    """Where each row stands in a window."""

    rows: Array
    """0, 1, 2 and so on."""
    partitions: Stretches
    peers: Stretches
    frames: Callable[[], list[Stretches]]
    """Worked out only if asked for. A frame is one stretch, unless EXCLUDE cuts it in pieces."""


@frozen(eq=False)
class WindowFunction(Signature):
    """`body(layout, *arguments)` gives a value for each row. If it returns ANY, that is its first argument's type."""

    body: Callable[..., Column]


class Edge(IntEnum):
    UNBOUNDED_PRECEDING = -2
    PRECEDING = -1
    CURRENT_ROW = 0
    FOLLOWING = 1
    UNBOUNDED_FOLLOWING = 2

    @property
    def has_offset(self) -> bool:
        return abs(self) == 1


class Frame(NamedTuple):
    unit: str = "range"
    start: Edge = Edge.UNBOUNDED_PRECEDING
    end: Edge = Edge.CURRENT_ROW
    exclude: str | None = None


@frozen(slots=False)
class Over(Lifted):
    """Its arguments are the PARTITION BY keys, the ORDER BY keys, and an offset for each edge (0 if it has none).

    Its type is not a string's, which keeps the keys' collations from reaching the call's result.
    """

    directions: tuple[Direction, ...]
    frame: Frame

    @property
    def keys(self) -> tuple[Expression, ...]:
        return self.arguments[:-2]

    @property
    def partition_by(self) -> tuple[Expression, ...]:
        return self.keys[: len(self.keys) - len(self.directions)]

    @property
    def order_by(self) -> tuple[Expression, ...]:
        return self.keys[len(self.partition_by) :]

    @property
    def offsets(self) -> tuple[Expression, ...]:
        return self.arguments[-2:]

    def __str__(self) -> str:
        order_by = [f"{key}{direction}" for key, direction in zip(self.order_by, self.directions, strict=True)]
        clauses = {"PARTITION BY": self.partition_by, "ORDER BY": order_by}
        parts = [f"{clause} {', '.join(map(str, keys))}" for clause, keys in clauses.items() if keys]
        if self.frame != Frame():
            edges = zip((self.frame.start, self.frame.end), self.offsets, strict=True)
            start, end = (f"{offset} " * edge.has_offset + edge.name.replace("_", " ") for edge, offset in edges)
            exclude = f" EXCLUDE {self.frame.exclude.upper()}" if self.frame.exclude else ""
            parts.append(f"{self.frame.unit.upper()} BETWEEN {start} AND {end}{exclude}")
        return f"OVER ({' '.join(parts)})"


@frozen(slots=False)
class WindowCall(Lifted):
    """Its arguments are the function's, then FILTER's condition, then an `Over`."""

    function: WindowFunction | Aggregate

    @property
    def inputs(self) -> tuple[Expression, ...]:
        return self.arguments[:-2]

    @property
    def condition(self) -> Expression:
        return self.arguments[-2]

    @property
    def over(self) -> Over:
        over = self.arguments[-1]
        assert isinstance(over, Over)
        return over

    def __str__(self) -> str:
        inputs = ", ".join(map(str, self.inputs)) or "*" * isinstance(self.function, Aggregate)
        condition = "" if self.condition == EVERY_ROW else f" FILTER (WHERE {self.condition})"
        return f"{self.function.name}({inputs}){condition} {self.over}"
