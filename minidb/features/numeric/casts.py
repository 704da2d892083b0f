"""Casts to and from numeric. In the line of number types, it stands above the integers and below the floats."""

from decimal import Decimal
from functools import partial

import numpy as np

from minidb.features.numeric.type import NUMERIC, round_column
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.floats import FLOATS
from minidb.kernel.expressions.functions.integers import INTEGERS
from minidb.kernel.expressions.registry import Coercion, cast, value_cast
from minidb.kernel.types.column import Column
from minidb.kernel.types.digits import magnitude
from minidb.kernel.types.floats import FloatType
from minidb.kernel.types.integers import IntegerType


def to_numeric(column: Column) -> Column:
    """A float keeps only the digits that it can vouch for, so 0.1 stays 0.1."""
    if isinstance(column.type, FloatType):
        return NUMERIC.encode([Decimal(f"{value:.{column.type.digits}g}") for value in column.values.tolist()])
    return NUMERIC.packed(column.values.astype(np.int64, copy=False), 0)


def _to_integer(target: IntegerType, column: Column) -> Column:
    """A numeric that is halfway between two integers rounds away from zero."""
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


def _to_float(target: FloatType, column: Column) -> Column:
    if column.is_packed and max(magnitude(column.values), 10**column.scale) <= 10**target.digits:
        # Both operands are exact as floats, so the division is the only rounding.
        return Column(target, column.values.astype(target.dtype) / 10**column.scale)
    return target.parse_all(NUMERIC.format_all(column))


for _integer in INTEGERS:
    cast(_integer, NUMERIC, Coercion.IMPLICIT)(to_numeric)
    cast(NUMERIC, _integer, Coercion.ASSIGNMENT)(partial(_to_integer, _integer))
    value_cast(_integer, NUMERIC)(Decimal)
for _float in FLOATS:
    cast(NUMERIC, _float, Coercion.IMPLICIT)(partial(_to_float, _float))
    cast(_float, NUMERIC, Coercion.ASSIGNMENT)(to_numeric)
