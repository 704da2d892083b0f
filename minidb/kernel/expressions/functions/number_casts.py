"""Casts among the number types.

They stand in one line, from smallint to double precision. A cast up the line is implicit. A cast down it may fail,
so it happens only on assignment or request.
"""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from itertools import combinations, permutations

import numpy as np

from minidb.features.numeric.type import NUMERIC, round_column
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.floats import checked
from minidb.kernel.expressions.registry import Coercion, cast, value_cast
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Column
from minidb.kernel.types.digits import magnitude
from minidb.kernel.types.floats import DOUBLE, REAL, FloatType
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT, IntegerType

NUMBERS = (SMALLINT, INTEGER, BIGINT, NUMERIC, REAL, DOUBLE)


def to_integer(target: IntegerType, column: Column) -> Column:
    """Halves round away from zero if they are numeric, and to the even neighbour if they are floats."""
    match column.type:
        case IntegerType():
            return target.narrow(column.values)
        case FloatType():
            if not np.isfinite(column.values).all():
                raise target.out_of_range()
            return target.narrow(np.rint(column.values))
    rounded = round_column(column, 0)
    if rounded.is_packed:
        return target.narrow(rounded.values)
    for value in rounded.values:
        if not value.is_finite():
            what = "NaN" if value.is_nan() else "infinity"
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"cannot convert {what} to {target.name}")
        if not target.low <= value <= target.high:
            raise target.out_of_range()
    return target.encode(list(map(int, rounded.values)))


def to_numeric(column: Column) -> Column:
    """A float keeps only the digits that it can vouch for, so 0.1 stays 0.1."""
    if isinstance(column.type, FloatType):
        return NUMERIC.encode([Decimal(f"{value:.{column.type.digits}g}") for value in column.values.tolist()])
    return NUMERIC.packed(column.values.astype(np.int64, copy=False), 0)


def to_float(target: FloatType, column: Column) -> Column:
    if isinstance(column.type, IntegerType | FloatType):
        return checked(lambda values: values.astype(target.dtype), column.values)
    if column.is_packed and max(magnitude(column.values), 10**column.scale) <= 10**target.digits:
        # Both operands are exact as floats, so the division is the only rounding.
        return Column(target, column.values.astype(target.dtype) / 10**column.scale)
    return target.parse_all(NUMERIC.format_all(column))


def _conversion(target: SqlType) -> Callable[[Column], Column]:
    match target:
        case IntegerType():
            return partial(to_integer, target)
        case FloatType():
            return partial(to_float, target)
    return to_numeric


for (_source_rank, _source), (_target_rank, _target) in permutations(enumerate(NUMBERS), 2):
    _coercion = Coercion.IMPLICIT if _source_rank < _target_rank else Coercion.ASSIGNMENT
    cast(_source, _target, _coercion)(_conversion(_target))

for _narrower, _wider in combinations((SMALLINT, INTEGER, BIGINT), 2):
    value_cast(_narrower, _wider)(int)
    value_cast(_wider, _narrower)(_narrower.checked)
for _integer in (SMALLINT, INTEGER, BIGINT):
    value_cast(_integer, DOUBLE)(float)


@cast(INTEGER, BOOLEAN, Coercion.EXPLICIT)
def integer_to_boolean(column: Column) -> Column:
    return Column(BOOLEAN, column.values != 0)


@cast(BOOLEAN, INTEGER, Coercion.EXPLICIT)
def boolean_to_integer(column: Column) -> Column:
    return Column(INTEGER, column.values.astype(INTEGER.dtype))
