"""Parameters: the `$1` and `$2` of a statement whose values are sent apart from its text.

There are three ways to bind `SELECT name FROM student WHERE id = $1`, and a class for each:

    Parameters            The values are known, so `$1` becomes the constant 3. The plan is right for that value only.
    OpenParameters        Only the types are used. `$1` becomes a `Placeholder`, which gets its value each time that
                          the plan runs. Such a plan is *generic*, and the plan cache can reuse it.
    InferredParameters    Nothing is known. Binding finds that `$1` must be an integer, because `id` is one. A driver
                          asks for these types before it sends any values.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import Factory, field, frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.rows.expressions import RowFunction, compile_node
from minidb.kernel.expressions.context import Context
from minidb.kernel.expressions.nodes import Constant, Expression, OpenValue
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
    """Each parameter that the plan reads as another type than it has, by number, together with that type."""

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
    """The type of each parameter, as far as it is known yet."""

    def bind(self, node: ast.Parameter) -> Expression:
        _check(node, MOST_PARAMETERS)
        self.types.extend([UNKNOWN] * (node.number - len(self.types)))
        return Placeholder(self.types[node.number - 1], node.number, self, span=node.span)

    def note_use(self, number: int, sql_type: SqlType) -> None:
        """The first use that needs a type decides it."""
        if self.types[number - 1] == UNKNOWN:
            self.types[number - 1] = sql_type


@frozen(slots=False)
class Placeholder(OpenValue):
    """A parameter in a generic plan."""

    number: int
    parameters: OpenParameters = field(eq=False)

    @property
    def volatility(self) -> Volatility:
        return Volatility.STABLE

    def read_as(self, sql_type: SqlType) -> Placeholder:
        """Give it another type. An untyped parameter can take any type, and an integer can take any integer type."""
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
