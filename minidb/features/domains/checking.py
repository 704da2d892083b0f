"""The constraints of a domain, as a table and a cast check them."""

from typing import Any

from attrs import frozen

from minidb.kernel.catalog.table import RowConstraint
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.rows.expressions import RowFunction, compile_expression, compile_node
from minidb.kernel.expressions.nodes import Expression, FunctionCall
from minidb.kernel.expressions.registry import Context, Volatility
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Batch, Columns, Row


class DomainCheck(RowConstraint):
    kind = "check"
    state = SqlState.CHECK_VIOLATION


class DomainNotNull(RowConstraint):
    kind = "not-null"
    state = SqlState.NOT_NULL_VIOLATION


@frozen(slots=False)
class InDomain(Expression):
    """Its value is that of its argument, unless that breaks a constraint."""

    name: str
    constraints: tuple[RowConstraint, ...]
    """They read the value as column 0."""

    @property
    def volatility(self) -> Volatility:
        parts = [part for each in self.constraints for part in each.condition.walk()]
        if any(isinstance(part, FunctionCall) and "session" in part.function.extras for part in parts):
            return Volatility.LEADER_ONLY
        return max([super().volatility, *(each.condition.volatility for each in self.constraints)])

    def evaluate(self, batch: Batch, context: Context) -> Column:
        column = self.arguments[0].evaluate(batch, context)
        for each in self.constraints:
            holds = each.condition.evaluate(Columns([column], len(column)), context)
            if not (holds.values | holds.null_mask()).all():
                raise self.violation(each)
        return column

    def violation(self, broken: RowConstraint) -> SqlError:
        return SqlError(broken.state, f'value for domain {self.name} violates {broken.kind} constraint "{broken.name}"')

    def __str__(self) -> str:
        return f"{self.arguments[0]}::{self.name}"


@compile_node.register
def _compile(node: InDomain) -> RowFunction:
    argument = compile_expression(node.arguments[0])
    conditions = [(each, compile_expression(each.condition)) for each in node.constraints]

    def checked(row: Row, context: Any) -> Any:
        value = argument(row, context)
        for constraint, holds in conditions:
            if holds((value,), context) is False:
                raise node.violation(constraint)
        return value

    return checked
