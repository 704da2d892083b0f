"""AUTO_INCREMENT, and the values that MySQL would convert on their way into a column.

An AUTO_INCREMENT column is an identity column. But where PostgreSQL draws a number only for a row that gives none,
MySQL also draws one for NULL and for 0, and a row that brings its own moves the counter past it.
"""

from itertools import pairwise

import numpy as np
from attrs import field, frozen

from minidb.features.bytea.type import BYTEA
from minidb.kernel.binder.coercion import coerce
from minidb.kernel.binder.overloads import call
from minidb.kernel.binder.scope import Assigner
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.expressions.context import Context, session_of
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.types.base import Category
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Column
from minidb.kernel.types.integers import BIGINT, INTEGER, IntegerType
from minidb.kernel.types.text import TEXT


class MysqlAssigner(Assigner):
    def __init__(self) -> None:
        self.start(zero_draws=True)

    def start(self, zero_draws: bool) -> None:
        self.zero_draws = zero_draws
        self.first_drawn = self.last_given = 0
        """The numbers of the running statement's rows, or 0."""

    def assigned(self, value: Expression, column: TableColumn) -> Expression:
        """To MySQL a truth value is a number, and bytes are a kind of string."""
        source, target = value.type, column.type
        if value is column.default and _sequence_of(column):
            return Constant(target, None)  # `inserted` draws it, in its turn
        if source == BOOLEAN and target.category is Category.NUMBER:
            return coerce(value, INTEGER, explicit=True)
        if isinstance(source, IntegerType) and target == BOOLEAN:
            return coerce(coerce(value, TEXT), BOOLEAN, explicit=True)  # which refuses all but 0 and 1
        if source == BYTEA and target.category is Category.STRING:
            return call("convert_from", value, Constant(TEXT, "UTF8"))
        if source.category is Category.STRING and target == BYTEA:
            return call("convert_to", value, Constant(TEXT, "UTF8"))
        return value

    def inserted(self, value: Expression, column: TableColumn) -> Expression:
        if not (sequence := _sequence_of(column)):
            return value
        given = Constant(BIGINT, None) if value is column.default else coerce(value, BIGINT)
        return coerce(AutoIncrement(BIGINT, sequence, self, arguments=(given,)), column.type)


@frozen(slots=False)
class AutoIncrement(Expression):
    sequence: str
    assigner: MysqlAssigner = field(eq=False)

    @property
    def volatility(self) -> Volatility:
        return Volatility.LEADER_ONLY

    def evaluate(self, batch: Batch, context: Context) -> Column:
        """The rows are taken in order, a run at a time: NULL, 10, NULL gives 1, 10, 11."""
        given, session, assigner = self.arguments[0].evaluate(batch, context), session_of(context), self.assigner
        numbers, draws = given.values.copy(), given.null_mask() | ((given.values == 0) & assigner.zero_draws)
        for start, stop in pairwise([*np.flatnonzero(np.diff(draws, prepend=~draws[:1])).tolist(), len(numbers)]):
            if draws[start]:
                numbers[start:stop] = session.next_values(self.sequence, stop - start)
                assigner.first_drawn = assigner.first_drawn or int(numbers[start])
            else:
                session.skip_values(self.sequence, int(numbers[start:stop].max()))
                assigner.last_given = int(numbers[stop - 1])
        return Column(BIGINT, numbers)

    def __str__(self) -> str:
        return f"auto_increment({self.arguments[0]})"


def is_auto_increment(column: TableColumn) -> bool:
    return _sequence_of(column) is not None


def _sequence_of(column: TableColumn) -> str | None:
    match column.written_default:
        case FunctionCall(arguments=(Constant(value=str(sequence)),)) as draw if draw.function.name == "nextval":
            return sequence if isinstance(column.type, IntegerType) else None
    return None
