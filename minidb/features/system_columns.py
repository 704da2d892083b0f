"""The system columns ctid, xmin and xmax, and their types."""

import operator
from collections.abc import Callable
from functools import partial

from minidb.kernel.expressions.functions import add_type
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.identifiers import TID, XID
from minidb.kernel.types.integers import INTEGER

IN_WORKERS = True


def _compare(test: Callable[[Array, Array], Array], xid: Column, number: Column) -> Column:
    return Column(BOOLEAN, test(xid.values, number.values))


for _name, _test in ("=", operator.eq), ("<>", operator.ne):
    column_function(_name, XID, INTEGER, returns=BOOLEAN)(partial(_compare, _test))


add_type(XID)
add_type(TID)
