"""The built-in functions, operators, casts and aggregates. Importing a module registers what it defines."""

from minidb.kernel.expressions.functions import (  # noqa: F401
    aggregates,
    comparisons,
    floats,
    general,
    integers,
    number_casts,
    sums,
    transactions,
)
