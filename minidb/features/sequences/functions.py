"""nextval and its kin. Each takes a sequence's name as a string."""

import numpy as np
from attrs import field, frozen

from minidb.features.scalar_functions.decorators import scalar_function_named
from minidb.kernel.expressions.context import Context, session_of
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.expressions.registry import Volatility, column_function
from minidb.kernel.types.column import Column
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT


@frozen(slots=False)
class SequenceName(Constant):
    """A name that was looked up while binding. Its value is the oid, so a default still works after a rename."""

    name: str = field(eq=False)

    @property
    def oid(self) -> int:
        return int(self.value)

    def __str__(self) -> str:
        return "'" + self.name.replace("'", "''") + "'::regclass"


@column_function("nextval", TEXT, returns=BIGINT, volatility=Volatility.LEADER_ONLY)
def nextval(names: Column, *, context: Context) -> Column:
    runs = [(names[:1].to_list()[0], len(names))] if names.is_constant else [(name, 1) for name in names.to_list()]
    return Column(
        BIGINT, np.concatenate([np.zeros(0, np.int64), *(session_of(context).next_values(*run) for run in runs)])
    )


@scalar_function_named("currval", volatility=Volatility.LEADER_ONLY)
def currval(name: str, *, context: Context) -> int:
    return session_of(context).current_value(name)


@scalar_function_named("lastval", volatility=Volatility.LEADER_ONLY)
def lastval(*, context: Context) -> int:
    return session_of(context).current_value(None)


@scalar_function_named("setval", volatility=Volatility.LEADER_ONLY)
def setval(name: str, value: int, is_called: bool = True, *, context: Context) -> int:
    session_of(context).set_value(name, value, is_called)
    return value


@scalar_function_named("pg_get_serial_sequence", volatility=Volatility.LEADER_ONLY)
def serial_sequence(table: str, column: str, *, context: Context) -> str | None:
    return session_of(context).serial_sequence(table, column)
