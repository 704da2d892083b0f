"""How MariaDB reads a string that is to be stored as a number, a date or a time.

A comparison takes whatever number a string begins with. A column is stricter, and takes a string only if all of it is
a value. `spelled` gives that value in a form that the engine can read in only one way.
"""

from decimal import ROUND_HALF_UP

from attrs import frozen

from minidb.features.dates.types import DATE, MAX_PRECISION, TimeType
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Context
from minidb.kernel.interrupts import interruptible
from minidb.kernel.types.base import Category, Column, SqlType
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.integers import IntegerType
from minidb.kernel.types.text import TEXT
from minidb.tools.mysql.translation.literals import NUMBER, parse_moment, parse_time


def spelled(text: str, target: SqlType) -> str:
    """A number is rounded to a whole one if need be. A fraction of a second is cut, and never rounded.

    >>> from minidb.kernel.types.integers import INTEGER
    >>> spelled(" 2.5", INTEGER), spelled("03-04-05", DATE)
    ('3', '2003-04-05')
    """
    if target.category is Category.NUMBER:
        if not (found := NUMBER.fullmatch(text.rstrip(" "))):
            raise SqlError(SqlState.INVALID_TEXT_REPRESENTATION, f'incorrect {target.name} value: "{text[:99]}"')
        if isinstance(target, IntegerType):
            return f"{NUMERIC.parse(found[1]).to_integral_value(ROUND_HALF_UP):f}"
        return found[1]
    if isinstance(target, TimeType) and text == "24:00:00":  # Python has no such time
        return text
    moment = parse_time(text) if isinstance(target, TimeType) else parse_moment(text)
    whole, _, fraction = moment.isoformat().partition(".")
    return f"{whole}.{fraction[: precision(target)]}".rstrip(".")


def precision(time_type: SqlType) -> int:
    """The decimal places that it keeps of a second."""
    return time_type.modifiers[0] if time_type.modifiers else 0 if time_type == DATE else MAX_PRECISION


@frozen(slots=False)
class Spelled(Expression):
    """Applies `spelled` to each string of its argument."""

    target: SqlType

    def evaluate(self, batch: Batch, context: Context) -> Column:
        texts = self.arguments[0].evaluate(batch, context).to_list()
        return TEXT.column([None if text is None else spelled(text, self.target) for text in interruptible(texts)])

    def __str__(self) -> str:
        return f"spelled({self.arguments[0]})"
