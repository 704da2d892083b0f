"""`$1` and its like. With values at hand they are constants. Without, binding a statement infers their types."""

from collections.abc import Sequence

from attrs import Factory, field, frozen

from minidb.errors import SqlError, SqlState
from minidb.expressions.calls import Lifted
from minidb.expressions.nodes import Constant, Expression
from minidb.sql import ast
from minidb.types.base import SqlType, TypedValue
from minidb.types.text import UNKNOWN

MOST_PARAMETERS = 65_535  # the protocol counts them in two bytes


@frozen
class Parameters:
    values: Sequence[TypedValue] | None = ()
    types: list[SqlType] = Factory(list)
    """Without values: the types known so far."""

    def bind(self, node: ast.Parameter) -> Expression:
        if not 1 <= node.number <= (MOST_PARAMETERS if self.values is None else len(self.values)):
            raise SqlError(SqlState.UNDEFINED_PARAMETER, f"there is no parameter ${node.number}")
        if self.values is not None:
            return Constant(*self.values[node.number - 1], span=node.span)
        self.types.extend([UNKNOWN] * (node.number - len(self.types)))
        return Placeholder(self.types[node.number - 1], node.number, self)


@frozen(slots=False)
class Placeholder(Lifted):
    number: int
    parameters: Parameters = field(eq=False)

    def infer(self, sql_type: SqlType) -> "Placeholder":
        """The first use that needs a type decides it."""
        types = self.parameters.types
        if types[self.number - 1] == UNKNOWN:
            types[self.number - 1] = sql_type
        return Placeholder(sql_type, self.number, self.parameters)

    def __str__(self) -> str:
        return f"${self.number}"
