"""The bound calls of routines, and how each executor runs them.

A call has only the routine's oid, and looks the routine up when it runs. So a view or a CHECK that keeps the call
follows CREATE OR REPLACE. It needs the session for that, which keeps it out of parallel workers.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from attrs import field, frozen

from minidb.features.arrays.functions import in_batches
from minidb.features.routines.calling import call_function
from minidb.features.routines.routine import Routine, routine_with_oid
from minidb.features.scalar_functions import for_each_row
from minidb.features.whole_rows.binder import as_type
from minidb.kernel.executor.batches.project_set import call_results
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.rows.expressions import RowFunction, compile_all, compile_node
from minidb.kernel.expressions.calls import TableCall
from minidb.kernel.expressions.nodes import Expression, FunctionCall
from minidb.kernel.expressions.registry import Function, TableFunction, Volatility
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Columns, Row


@frozen(slots=False)
class RoutineCall(FunctionCall):
    function: Function = field(eq=False, kw_only=True)
    oid: int = field(kw_only=True)


@frozen(slots=False)
class SetCall(TableCall):
    function: TableFunction = field(eq=False)
    oid: int

    @property
    def volatility(self) -> Volatility:
        return Volatility.LEADER_ONLY


def routine_call(routine: Routine, arguments: tuple[Expression, ...], is_in_from: bool = False) -> Expression:
    """An IMMUTABLE routine counts as STABLE, because code that trusts that word may call it without a session."""
    types, returns = tuple(each.type for each in arguments), routine.returns
    label = routine.outputs[0].name if routine.outputs and not returns.fields else None
    if routine.returns_set or (is_in_from and label):  # in FROM, a lone output parameter names the column
        fields = (Function(label, (returns,), returns, lambda column: column),) if label else ()
        table_function = TableFunction(routine.name, types, returns, iter, fields)
        return SetCall(returns, table_function, routine.oid, arguments=arguments)

    body = partial(for_each_row, partial(_result, routine.oid), returns)
    volatility = Volatility.LEADER_ONLY if routine.volatility == "volatile" else Volatility.STABLE
    extras = "rows", "context", "session"
    function = Function(routine.name, types, returns, body, strict=False, volatility=volatility, extras=extras)
    return RoutineCall(returns, function=function, oid=routine.oid, arguments=arguments)


def current_default(routine: Routine, position: int) -> Expression:
    """Return an expression for the default that a parameter has when the call runs, even after CREATE OR REPLACE."""
    oid, sql_type = routine.oid, routine.passed[position].type

    def body(*, rows: int, context: Context, session: Access) -> Column:
        default = routine_with_oid(oid, session.names).passed[position].default
        assert default is not None
        return as_type(default.bound, sql_type).evaluate(Columns((), rows), context)

    extras = "rows", "context", "session"
    function = Function("default", (), sql_type, body, strict=False, volatility=Volatility.LEADER_ONLY, extras=extras)
    return FunctionCall(sql_type, function=function)


def _result(oid: int, *values: Any, context: Context, session: Access) -> Any:
    return call_function(oid, values, context)[0]


@compile_node.register
def _compile_call(call: RoutineCall) -> RowFunction:
    oid, arguments = call.oid, compile_all(call.arguments)

    def compute(row: Row, context: Any) -> Any:
        return call_function(oid, [each(row, context) for each in arguments], context)[0]

    return compute


@call_results.register
def _results_of_set(call: SetCall, values: list[Any], context: Context) -> Iterator[Column]:
    """As in PostgreSQL, the function runs to its end before its first row is used."""
    return in_batches(call.type, call_function(call.oid, values, context))
