"""Parameters: the `$1` and `$2` of a statement whose values are sent apart from its text.

There are two ways to bind `SELECT name FROM student WHERE id = $1`, and a class for each:

    Parameters            The values are known, so `$1` becomes the constant 3. The plan is right for that value only.
    InferredParameters    Nothing is known. Binding finds that `$1` must be an integer, because `id` is one. A driver
                          asks for these types before it sends any values.

The feature `plan_cache` adds a third way, which makes a plan that is right for any values.
"""

from __future__ import annotations

from collections.abc import Sequence

from attrs import Factory, field, frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Constant, Expression, OpenValue
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast
from minidb.kernel.types.base import SqlType, TypedValue
from minidb.kernel.types.text import UNKNOWN

MOST_PARAMETERS = 65_535  # the protocol counts them in two bytes


@frozen
class Parameters:
    values: Sequence[TypedValue] = ()

    def bind(self, node: ast.Parameter) -> Expression:
        check_number(node, len(self.values))
        return Constant(*self.values[node.number - 1], span=node.span)


@frozen
class InferredParameters(Parameters):
    types: list[SqlType] = Factory(list)
    """The type of each parameter, as far as it is known yet."""

    def bind(self, node: ast.Parameter) -> Expression:
        check_number(node, MOST_PARAMETERS)
        self.types.extend([UNKNOWN] * (node.number - len(self.types)))
        return Placeholder(self.types[node.number - 1], node.number, self, span=node.span)

    def note_use(self, number: int, sql_type: SqlType) -> None:
        """The first use that needs a type decides it."""
        if self.types[number - 1] == UNKNOWN:
            self.types[number - 1] = sql_type


@frozen(slots=False)
class Placeholder(OpenValue):
    """A parameter whose value is not known. It tells `parameters` each type that the binder gives it."""

    number: int
    parameters: InferredParameters = field(eq=False)

    @property
    def volatility(self) -> Volatility:
        return Volatility.STABLE

    def read_as(self, sql_type: SqlType) -> Placeholder:
        """Give it another type. An untyped parameter can take any type, and an integer can take any integer type."""
        self.parameters.note_use(self.number, sql_type)
        return type(self)(sql_type, self.number, self.parameters, span=self.span)

    def __str__(self) -> str:
        return f"${self.number}"


def check_number(node: ast.Parameter, count: int) -> None:
    if not 1 <= node.number <= count:
        raise SqlError(SqlState.UNDEFINED_PARAMETER, f"there is no parameter ${node.number}")
