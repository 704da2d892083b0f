"""The kernel's functions, operators, casts and aggregates. Importing a module registers what it defines."""

from minidb.kernel.expressions.functions import floats, integers  # noqa: F401
from minidb.kernel.expressions.functions.aggregates import register_extremes
from minidb.kernel.expressions.functions.comparisons import register_comparisons
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.names import BUILT_IN_TYPES, register_type


def add_type(sql_type: SqlType, *, is_compared: bool = True, has_extremes: bool = True) -> None:
    """Extension point: add a built-in type. It gets the six comparison operators, and min and max."""
    BUILT_IN_TYPES.append(sql_type)
    register_type(sql_type)
    if is_compared:
        register_comparisons(sql_type)
    if is_compared and has_extremes:
        register_extremes(sql_type)
