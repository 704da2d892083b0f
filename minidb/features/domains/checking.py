"""The constraints of a domain, as a table and a cast check them."""

from attrs import frozen

from minidb.kernel.catalog.table import RowConstraint
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.context import Context
from minidb.kernel.expressions.nodes import Expression, FunctionCall
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.column import Column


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
                message = f'value for domain {self.name} violates {each.kind} constraint "{each.name}"'
                raise SqlError(each.state, message)
        return column

    def __str__(self) -> str:
        return f"{self.arguments[0]}::{self.name}"
