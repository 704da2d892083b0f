"""The six comparisons, for every type at once, and the tests for NULL.

A type's `comparable` gives arrays on which NumPy's operators are right, so one function serves all types. Text is
compared here by its bytes. Where a collation gives another answer, the planner first wraps each side in a
`CollationKey`, whose type has another `comparable`.

>>> compare(operator.lt, DOUBLE.column([1.0, 1.0]), DOUBLE.column([0.5, float("nan")])).to_list()
[False, True]
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from minidb.kernel.expressions.functions.floats import as_doubles
from minidb.kernel.expressions.registry import ANY, column_function, value_body
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT, TextType

COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def compare(test: Callable[[Array, Array], Array], left: Column, right: Column) -> Column:
    if isinstance(left.type, TextType) and left.is_packed and right.is_constant and test in (operator.eq, operator.ne):
        equal = left.type.equals(left.values, right.values[0])
        return Column(BOOLEAN, equal if test is operator.eq else ~equal)
    return Column(BOOLEAN, test(*left.type.comparable(left, right)))


def _compare_as_double(test: Callable[[Array, Array], Array], left: Column, right: Column) -> Column:
    return compare(test, as_doubles(left), as_doubles(right))


def register_comparisons(*types: SqlType) -> None:
    for name, test in COMPARISONS.items():
        column_function(name, types, types, returns=BOOLEAN)(partial(compare, test))


register_comparisons(BOOLEAN, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE, TEXT)
for _name, _test in COMPARISONS.items():
    # Without these, an integer beside a real would be rounded to a real.
    column_function(_name, (REAL, DOUBLE), (DOUBLE, REAL), returns=BOOLEAN)(partial(_compare_as_double, _test))


def register_value_comparisons(*types: SqlType, key: Callable[[Any], Any] | None = None) -> None:
    """Let the row executor compare single values with Python's operators, after it applies `key` to each."""
    for name, test in COMPARISONS.items():
        value_body(name, types, types)(partial(_compare_keys, test, key) if key else test)


def _compare_keys(test: Callable[[Any, Any], bool], key: Callable[[Any], Any], left: Any, right: Any) -> bool:
    return test(key(left), key(right))


def nan_last(number: Any) -> tuple[bool, Any]:
    """In SQL, NaN equals itself and is greater than every other number."""
    is_nan = number != number
    return is_nan, 0 if is_nan else number


register_value_comparisons(BOOLEAN, SMALLINT, INTEGER, BIGINT, TEXT)
register_value_comparisons(REAL, DOUBLE, key=nan_last)


@column_function("NOT {}", BOOLEAN, returns=BOOLEAN)
def not_(condition: Column) -> Column:
    return Column(BOOLEAN, ~condition.values)


@column_function("{} IS NULL", ANY, returns=BOOLEAN, strict=False)
def is_null(value: Column) -> Column:
    return Column(BOOLEAN, value.null_mask())


value_body("NOT {}", BOOLEAN)(operator.not_)
value_body("{} IS NULL", ANY)(lambda value: value is None)
