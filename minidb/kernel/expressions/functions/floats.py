"""Float arithmetic, and the casts to and from floats.

Infinity and NaN may go in and come out. But finite numbers may not overflow to infinity, or underflow to zero.

>>> arithmetic("*", DOUBLE.column([1e200]), DOUBLE.column([1e200]))
Traceback (most recent call last):
minidb.kernel.errors.SqlError: value out of range: overflow
"""

import math
import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.integers import INTEGERS, division_by_zero
from minidb.kernel.expressions.registry import Coercion, cast, column_function, value_body, value_cast
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.floats import DOUBLE, REAL, FloatType
from minidb.kernel.types.integers import IntegerType

FLOATS = (REAL, DOUBLE)
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def out_of_range(how: str) -> SqlError:
    return SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, f"value out of range: {how}")


def checked(operation: Callable[..., Array], *operands: Array, may_underflow: bool = True) -> Column:
    """Apply an operation, and refuse a result that is infinite or zero although none of its operands is."""
    with np.errstate(all="ignore"):
        result = operation(*operands)
    if np.isinf(result).any() or (may_underflow and not result.all()):
        finite = np.all([np.isfinite(operand) for operand in operands], axis=0)
        if (finite & np.isinf(result)).any():
            raise out_of_range("overflow")
        if may_underflow and (finite & np.all(operands, axis=0) & (result == 0)).any():
            raise out_of_range("underflow")
    return Column(REAL if result.dtype == REAL.dtype else DOUBLE, result)


def as_doubles(column: Column) -> Column:
    return Column(DOUBLE, column.values.astype(np.float64))


def arithmetic(name: str, left: Column, right: Column) -> Column:
    """A sum of zero is no underflow. And NaN, unlike any other float, may be divided by zero."""
    if name == "/" and not np.isnan(left.values[right.values == 0]).all():
        raise division_by_zero()
    return checked(OPERATIONS[name], left.values, right.values, may_underflow=name in ("*", "/"))


def _arithmetic_on_values(name: str, left: float, right: float) -> float:
    """The same for single values of double precision, in the row executor."""
    if math.isnan(left):
        return left
    if name == "/" and right == 0:
        raise division_by_zero()
    result: float = OPERATIONS[name](left, right)
    if math.isfinite(left) and math.isfinite(right):
        if math.isinf(result):
            raise out_of_range("overflow")
        if name in ("*", "/") and result == 0 and left != 0 and right != 0:
            raise out_of_range("underflow")
    return result


for _name in OPERATIONS:
    column_function(_name, FLOATS, FLOATS, returns=FLOATS)(partial(arithmetic, _name))
    # With these mixed pairs, `real * integer` resolves to double precision, as it does in PostgreSQL.
    column_function(_name, FLOATS, (DOUBLE, REAL), returns=DOUBLE)(partial(arithmetic, _name))
    value_body(_name, DOUBLE, DOUBLE)(partial(_arithmetic_on_values, _name))


def never_failing(operation: np.ufunc, column: Column) -> Column:
    return Column(column.type, operation(column.values))


for _name, _operation in {"+": np.positive, "-": np.negative}.items():
    column_function(_name, FLOATS, returns=FLOATS)(partial(never_failing, _operation))


# The number types stand in one line, from smallint to double precision. Only a cast up the line is implicit.


def _to_float(target: FloatType, column: Column) -> Column:
    return checked(lambda values: values.astype(target.dtype), column.values)


def _to_integer(target: IntegerType, column: Column) -> Column:
    """A float that is halfway between two integers rounds to the even one."""
    if not np.isfinite(column.values).all():
        raise target.out_of_range()
    return target.narrow(np.rint(column.values))


cast(REAL, DOUBLE, Coercion.IMPLICIT)(partial(_to_float, DOUBLE))
cast(DOUBLE, REAL, Coercion.ASSIGNMENT)(partial(_to_float, REAL))
for _integer in INTEGERS:
    value_cast(_integer, DOUBLE)(float)
    for _float in FLOATS:
        cast(_integer, _float, Coercion.IMPLICIT)(partial(_to_float, _float))
        cast(_float, _integer, Coercion.ASSIGNMENT)(partial(_to_integer, _integer))
