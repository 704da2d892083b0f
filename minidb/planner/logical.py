"""The logical plan: what to compute, without saying how.

Each column that flows through it is a `Variable` with an identity of its own. So a rule can move an expression up
or down the tree without renumbering anything; positions are worked out last, in `physical`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from attrs import evolve, field, fields, frozen

from minidb.catalog.table import Table
from minidb.expressions.calls import Lifted
from minidb.expressions.nodes import Expression
from minidb.types.collation import DEFAULT, Collation


@frozen(slots=False)
class Variable(Lifted):
    name: str = field(eq=False)
    collation: Collation | None = field(default=DEFAULT, eq=False)
    """None if the value was made from text of two different collations."""
    identity: object = field(factory=object, repr=False)

    def __str__(self) -> str:
        return self.name


class Definition(NamedTuple):
    """A column that a node computes."""

    variable: Variable
    expression: Expression


class Ordering(NamedTuple):
    expression: Expression
    descending: bool
    nulls_first: bool


@frozen(eq=False)
class Plan(ABC):
    @property
    @abstractmethod
    def outputs(self) -> tuple[Variable, ...]: ...

    def map_children(self, change: Callable[[Plan], Plan]) -> Plan:
        return self._map(lambda part: change(part) if isinstance(part, Plan) else part)

    def map_expressions(self, change: Callable[[Expression], Expression]) -> Plan:
        """Change each expression that this node evaluates."""

        def visit(part: Any) -> Any:
            match part:
                case Expression():
                    return change(part)
                case Definition() | Ordering():
                    return part._replace(expression=change(part.expression))
                case tuple():
                    return tuple(map(visit, part))
            return part

        return self._map(visit)

    def _map(self, change: Callable[[Any], Any]) -> Plan:
        return evolve(self, **{part.name: change(getattr(self, part.name)) for part in fields(type(self))})


@frozen(eq=False)
class Scan(Plan):
    table: Table
    columns: tuple[Variable, ...]
    row_id: Variable | None = None

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return (*self.columns, self.row_id) if self.row_id else self.columns


@frozen(eq=False)
class Values(Plan):
    columns: tuple[Variable, ...] = ()
    rows: tuple[tuple[Expression, ...], ...] = ((),)

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return self.columns


@frozen(eq=False)
class Unary(Plan):
    """A node with one input, whose columns it passes on unless it says otherwise."""

    child: Plan

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return self.child.outputs


@frozen(eq=False)
class Filter(Unary):
    condition: Expression


@frozen(eq=False)
class Project(Unary):
    columns: tuple[Definition, ...]

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return variables(self.columns)


@frozen(eq=False)
class ProjectSet(Unary):
    calls: tuple[Definition, ...]

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return self.child.outputs + variables(self.calls)


@frozen(eq=False)
class Aggregate(Unary):
    keys: tuple[Definition, ...]
    calls: tuple[Definition, ...] = ()

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return variables(self.keys + self.calls)


@frozen(eq=False)
class Sort(Unary):
    keys: tuple[Ordering, ...]


@frozen(eq=False)
class Limit(Unary):
    count: Expression | None
    offset: Expression | None


@frozen(eq=False)
class Modify(Unary):
    """The input has the table's columns. If rows are deleted, it then has their ids."""

    table: Table
    deletes: bool
    inserts: bool

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return self.child.outputs[: len(self.table.columns)]


def variables(definitions: tuple[Definition, ...]) -> tuple[Variable, ...]:
    return tuple(definition.variable for definition in definitions)


def passed_on(columns: tuple[Variable, ...]) -> tuple[Definition, ...]:
    return tuple(Definition(column, column) for column in columns)
