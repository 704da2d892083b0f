"""Casts among the kernel's types of numbers.

The types stand in one line, from smallint to double precision. A cast up the line is implicit. A cast down the line can
fail, so it happens only on assignment or on request.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from minidb.kernel.expressions.functions.floats import FLOATS, checked
from minidb.kernel.expressions.functions.integers import INTEGERS
from minidb.kernel.expressions.registry import Coercion, cast, value_cast
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Column
from minidb.kernel.types.floats import DOUBLE, FloatType
from minidb.kernel.types.integers import INTEGER, IntegerType


def to_integer(target: IntegerType, column: Column) -> Column:
    """A float that is halfway between two integers rounds to the even one."""
    if isinstance(column.type, IntegerType):
        return target.narrow(column.values)
    if not np.isfinite(column.values).all():
        raise target.out_of_range()
    return target.narrow(np.rint(column.values))


def to_float(target: FloatType, column: Column) -> Column:
    return checked(lambda values: values.astype(target.dtype), column.values)


def _conversion(target: SqlType) -> Callable[[Column], Column]:
    if isinstance(target, IntegerType):
        return partial(to_integer, target)
    assert isinstance(target, FloatType)
    return partial(to_float, target)


for _lower, _higher in combinations((*INTEGERS, *FLOATS), 2):
    cast(_lower, _higher, Coercion.IMPLICIT)(_conversion(_higher))
    cast(_higher, _lower, Coercion.ASSIGNMENT)(_conversion(_lower))

for _narrower, _wider in combinations(INTEGERS, 2):
    value_cast(_narrower, _wider)(int)
    value_cast(_wider, _narrower)(_narrower.checked)
for _integer in INTEGERS:
    value_cast(_integer, DOUBLE)(float)


@cast(INTEGER, BOOLEAN, Coercion.EXPLICIT)
def integer_to_boolean(column: Column) -> Column:
    return Column(BOOLEAN, column.values != 0)


@cast(BOOLEAN, INTEGER, Coercion.EXPLICIT)
def boolean_to_integer(column: Column) -> Column:
    return Column(INTEGER, column.values.astype(INTEGER.dtype))
