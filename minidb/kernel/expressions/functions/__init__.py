"""The built-in functions, operators, casts and aggregates. Importing a module registers what it defines."""

from minidb.features.bytea import functions as binary  # noqa: F401
from minidb.features.dates import arithmetic as datetime_arithmetic  # noqa: F401
from minidb.features.dates import clock as datetime_clock
from minidb.features.dates import fields as datetime_fields
from minidb.features.dates import to_char as datetime_to_char
from minidb.features.numeric import functions as numerics
from minidb.features.numeric import to_char as number_to_char  # noqa: F401
from minidb.features.regular_expressions import functions as regexp  # noqa: F401
from minidb.features.sequences import functions as sequences  # noqa: F401
from minidb.features.strings import functions as strings
from minidb.features.strings import like  # noqa: F401
from minidb.features.windows import functions as windows  # noqa: F401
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
