"""`$1` and its like, which a statement can be bound with in three ways.

- With their values, they are constants.
- With no values, binding finds out their types, which a driver wants to know before it sends any.
- With only the types of their values, they stay open, and the plan is *generic*: it can run again with other values.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import Factory, field, frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.rows.expressions import RowFunction, compile_node
from minidb.kernel.expressions.context import Context
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast
from minidb.kernel.types.base import SqlType, TypedValue
from minidb.kernel.types.batch import ONE_ROW, Batch
from minidb.kernel.types.column import Column
from minidb.kernel.types.integers import IntegerType
from minidb.kernel.types.text import UNKNOWN

MOST_PARAMETERS = 65_535  # the protocol counts them in two bytes


@frozen
class Parameters:
    values: Sequence[TypedValue] = ()

    def bind(self, node: ast.Parameter) -> Expression:
        _check(node, len(self.values))
        return Constant(*self.values[node.number - 1], span=node.span)


@frozen
class OpenParameters(Parameters):
    conversions: set[tuple[int, SqlType]] = Factory(set)
    """The other types that the plan reads each parameter as."""

    def bind(self, node: ast.Parameter) -> Expression:
        _check(node, len(self.values))
        return Placeholder(self.values[node.number - 1].type, node.number, self, span=node.span)

    def note_use(self, number: int, sql_type: SqlType) -> None:
        self.conversions.add((number, sql_type))

    def check(self, values: Sequence[TypedValue]) -> None:
        """Raise an error unless each value can be read as every type that the plan needs."""
        for number, sql_type in self.conversions:
            _converted(values[number - 1], sql_type)


@frozen
class InferredParameters(OpenParameters):
    types: list[SqlType] = Factory(list)
    """Those known so far."""

    def bind(self, node: ast.Parameter) -> Expression:
        _check(node, MOST_PARAMETERS)
        self.types.extend([UNKNOWN] * (node.number - len(self.types)))
        return Placeholder(self.types[node.number - 1], node.number, self, span=node.span)

    def note_use(self, number: int, sql_type: SqlType) -> None:
        """The first use that needs a type decides it."""
        if self.types[number - 1] == UNKNOWN:
            self.types[number - 1] = sql_type


@frozen(slots=False)
class Placeholder(Expression):
    number: int
    parameters: OpenParameters = field(eq=False)

    @property
    def volatility(self) -> Volatility:
        return Volatility.STABLE

    def read_as(self, sql_type: SqlType) -> Placeholder:
        """An untyped one can be read as anything, and an integer as any other, if the value turns out to allow it."""
        self.parameters.note_use(self.number, sql_type)
        return Placeholder(sql_type, self.number, self.parameters, span=self.span)

    def evaluate(self, batch: Batch, context: Context) -> Column:
        column = self.type.column([_converted(context.parameters[self.number - 1], self.type)])
        return column if batch is ONE_ROW else column.repeat(len(batch))

    def __str__(self) -> str:
        return f"${self.number}"


@compile_node.register
def _compile_placeholder(node: Placeholder) -> RowFunction:
    index, sql_type = node.number - 1, node.type
    return lambda row, context: sql_type.as_stored(_converted(context.parameters[index], sql_type))


def _converted(given: TypedValue, target: SqlType) -> Any:
    if given.value is None or given.type is target:
        return given.value
    if given.type == UNKNOWN:
        return target.parse(given.value)
    if isinstance(target, IntegerType) and not target.holds(given.value):
        raise target.out_of_range()
    return given.value


def _check(node: ast.Parameter, count: int) -> None:
    if not 1 <= node.number <= count:
        raise SqlError(SqlState.UNDEFINED_PARAMETER, f"there is no parameter ${node.number}")
