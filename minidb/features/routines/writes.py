"""Writes that call routines. A routine may read the table that is being written, and must see the rows so far:

    INSERT INTO ticket SELECT next_number() FROM guest        next_number is SELECT max(number) + 1 FROM ticket

Usually a write computes a whole batch, stores it, and updates the indexes only at its end. A *watched* write takes all
three steps for one row before it starts on the next.
"""

from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve, frozen

from minidb.features.routines.binder import CALLS_BOUND
from minidb.features.routines.calls import RoutineCall
from minidb.kernel.binder.scope import Bound
from minidb.kernel.binder.writes import WRITE_HOOKS, Write
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.operators import ROW_ORDER_TESTS, Values
from minidb.kernel.executor.lock_rows import LockRows
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.writing import Modify, Writer, open_writer, own_commands
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Volatility, session_of
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.storage.page import Header
from minidb.kernel.transactions.snapshots import COMMAND_BITS
from minidb.kernel.types.base import Array, Rows
from minidb.kernel.types.batch import Batch


def calls_volatile_routine(expressions: Sequence[Expression]) -> bool:
    calls = [node for each in expressions for node in each.walk() if isinstance(node, RoutineCall)]
    return any(call.function.volatility >= Volatility.VOLATILE for call in calls)


ROW_ORDER_TESTS.append(calls_volatile_routine)


def refuse_changed(table: Table, ids: Array, context: Context) -> None:
    """Fail if a routine has changed a row that its caller is about to change. One of the changes would be lost.

    The statement itself may have changed the row, if a join gives it twice, or in another part of a WITH.
    """
    assert context.transaction is not None
    deleters = {table.heap.header_one(Header.XMAX, each) for each in ids.tolist()} - own_commands(context)
    if any(deleter >> COMMAND_BITS == context.transaction.id for deleter in deleters):
        message = "tuple to be updated was already modified by an operation triggered by the current command"
        hint = "Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows."
        raise SqlError(SqlState.TRIGGERED_DATA_CHANGE_VIOLATION, message, hint=hint)


@frozen(eq=False)
class RefuseChanged(Operator):
    """This stands under LockRows, which would skip such a row."""

    child: Operator
    table: Table
    tuple_id: Expression

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            refuse_changed(self.table, self.tuple_id.evaluate(batch, context).values, context)
            yield batch


class WatchedWriter(Writer):
    def admit(self, verb: str, rows: Batch, old: Array | None = None) -> Iterable[tuple[Rows, Batch]]:
        if old is not None:
            refuse_changed(self._table, old, self._context)
        return super().admit(verb, rows, old)

    def insert(self, rows: Batch, checked: bool = False) -> Array:
        new = super().insert(rows, checked)
        if not checked:  # ON CONFLICT holds a latch now, and updates the indexes itself
            self.update_indexes()
        return new

    def update(self, old: Array, rows: Batch) -> Array:
        new = super().update(old, rows)
        self.update_indexes()
        return new

    def finish(self) -> None:
        """If a routine has given the table a new heap or a new index, then that lacks some of our rows."""
        names = session_of(self._context).state.names(as_query=False)
        if names.catalog_of(self._table.oid).objects.get(self._table.oid) is not self._table:
            message = f'cannot change table "{self._table.name}" because it is being used by active queries'
            raise SqlError(SqlState.OBJECT_IN_USE, message)
        super().finish()


@frozen(eq=False)
class WatchedModify(Modify):
    """The row executor has no operator for this class, so the write always goes through a `Writer`."""

    assigned: frozenset[str]

    def writer(self, context: Context) -> Writer:
        return open_writer(self.table, context, self.verb, assigned=self.assigned, usual=WatchedWriter)


class ValuesOneByOne(Values):
    def batches(self, context: Context) -> Iterator[Batch]:
        for row in self.rows:
            yield from Values((row,)).batches(context)


@frozen(eq=False, slots=False)
class WatchedPlan(logical.Modify):
    assigned: frozenset[str] = frozenset()


@make_operator.register
def _make_watched(plan: WatchedPlan, planner: Planner) -> Planned:
    def one_by_one(node: Operator) -> Operator:
        if isinstance(node, Values) and calls_volatile_routine(node.expressions):
            return ValuesOneByOne(node.rows, estimate=node.estimate)
        return node.map_children(one_by_one)

    child = one_by_one(planner.choose_exact(plan.child))
    if isinstance(child, LockRows):
        child = evolve(child, child=RefuseChanged(child.child, plan.table, child.tables[0].expression))
    return Planned(WatchedModify(child, plan.table, plan.deletes, plan.inserts, plan.assigned), plan.outputs)


def watched(write: Write, bound: Bound) -> Bound:
    def replace(node: logical.Plan) -> logical.Plan:
        if type(node) is logical.Modify:
            return WatchedPlan(node.child, node.table, node.deletes, node.inserts, node.system, frozenset(write.new))
        return node.map_children(replace)

    return bound._replace(plan=replace(bound.plan))


def _watch_calls(write: Write, bound: Bound) -> Bound:
    table = write.target.table
    stored = [column.default for column in table.columns if column.default]
    stored += [check.condition for check in getattr(table, "row_constraints", ())]  # a view has none
    return watched(write, bound) if write.scope.counters[CALLS_BOUND] or calls_volatile_routine(stored) else bound


WRITE_HOOKS.append(_watch_calls)
