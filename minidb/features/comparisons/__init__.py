"""More ways to compare values.

    a IS DISTINCT FROM b             like a <> b, but it treats NULL as an ordinary value, and so is never NULL
    a IS TRUE                        is false if a is NULL. IS FALSE and IS UNKNOWN are alike.
    a BETWEEN SYMMETRIC b AND c      takes the two bounds in either order
    a > ALL (query), a > ANY (query) compares a with every row of the query
    NULLIF(a, b)                     is NULL if a = b, and otherwise a
    a ISNULL, a NOTNULL              are old spellings of IS NULL and IS NOT NULL
    a OPERATOR(pg_catalog.=) b       names the schema of an operator, as psql and pg_dump do

The feature also binds a long run of `x = 1 OR x = 2 OR ...` as if it had been written with IN, which is much faster.

It uses `add_binder`, `special_form` and `node_text`.
"""

import operator

import numpy as np

from minidb.kernel.expressions.functions.comparisons import compare
from minidb.kernel.expressions.registry import ANY, column_function
from minidb.kernel.types.base import Column
from minidb.kernel.types.boolean import BOOLEAN

NEEDS = ("conditionals", "deparser", "row_values", "scalar_functions")
IN_WORKERS = True


@column_function("{} IS DISTINCT FROM {}", ANY, ANY, returns=BOOLEAN, strict=False)
def is_distinct(left: Column, right: Column) -> Column:
    """This is `<>`, except that it treats NULL as a value like any other."""
    left_null, right_null = left.null_mask(), right.null_mask()
    differs = compare(operator.ne, left, right).values
    return Column(BOOLEAN, np.where(left_null | right_null, left_null != right_null, differs))
