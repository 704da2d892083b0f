"""The built-in functions, operators, casts and aggregates. Importing a module registers what it defines."""

from minidb.expressions.functions import (  # noqa: F401
    aggregates,
    binary,
    comparisons,
    datetime_arithmetic,
    datetime_clock,
    datetime_fields,
    datetime_to_char,
    floats,
    general,
    integers,
    like,
    number_casts,
    number_to_char,
    numerics,
    regexp,
    sequences,
    strings,
    sums,
    transactions,
    windows,
)
