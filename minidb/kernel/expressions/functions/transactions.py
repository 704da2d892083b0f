"""What goes with xmin and xmax."""

import operator
from collections.abc import Callable
from functools import partial

from minidb.kernel.expressions.context import Context, session_of
from minidb.kernel.expressions.registry import Volatility, column_function, scalar_function_named
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.identifiers import XID
from minidb.kernel.types.integers import INTEGER


@scalar_function_named("txid_current", "pg_current_xact_id", volatility=Volatility.LEADER_ONLY)
def transaction_id(*, context: Context) -> int:
    return session_of(context).transaction_id()


def _compare(test: Callable[[Array, Array], Array], xid: Column, number: Column) -> Column:
    return Column(BOOLEAN, test(xid.values, number.values))


for _name, _test in ("=", operator.eq), ("<>", operator.ne):
    column_function(_name, XID, INTEGER, returns=BOOLEAN)(partial(_compare, _test))
