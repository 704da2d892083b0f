"""An execution: one run of one statement, from its snapshot to its last row.

All the work of a statement is done inside `with execution:`, which has three effects.

- Code at any depth can check for a cancel or a timeout, and count its memory against this statement.
- Any error fails the transaction, and comes out as an `SqlError`.
- The statement's snapshots are released at the end, so that VACUUM may remove what only they could see.

A query is lazy. It enters the `with` again for each batch, and keeps its snapshot until its result is closed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import methodcaller
from types import GeneratorType
from typing import Self

from minidb.kernel.binder.scope import Parameters, Scope
from minidb.kernel.errors import SqlError, SqlState, as_sql_error
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.result import Result
from minidb.kernel.interrupts import RUNNING
from minidb.kernel.memory_tracker import drop_traceback
from minidb.kernel.session.prepared import Plan, Prepared
from minidb.kernel.session.state import Access
from minidb.kernel.session.transaction_block import TransactionBlock
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import StaleError, Transaction
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.batch import Batch


class Work:
    """A context manager around any work for a session. It puts the limits in force, and handles errors."""

    statement: Prepared | None = None
    write: Operator | None = None
    """The plan of an INSERT, UPDATE or DELETE, once it has started. The server's thread pool looks at it."""
    outer: Work | None = None
    """The work that this is a part of. A command such as EXECUTE runs a statement inside itself."""

    def __init__(self, block: TransactionBlock) -> None:
        self.block = block
        self.state = state = block.state
        state.interrupts.restart(state.settings.statement_timeout)
        self._limits = state.interrupts.check, state.memory_tracker()
        self._snapshots: list[Snapshot] = []

    def __enter__(self) -> Self:
        self.outer = self.state.work
        self.state.work = self
        self._previous_limits = RUNNING.set(self._limits)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        RUNNING.reset(self._previous_limits)
        self.state.work = self.outer
        self.outer = None
        while self._snapshots:
            self.block.open().active_snapshots.remove(self._snapshots.pop())
        if error and isinstance(error, Exception | KeyboardInterrupt):
            drop_traceback(error)
            self.block.fail(error)
            if not isinstance(error, SqlError):
                raise as_sql_error(error) from error
            if self.statement and error.span:
                error.span = self.statement.span_in_text(error.span)


class Execution(Work):
    """Its `state` is the whole `Session`, so a command can run another statement inside itself."""

    statement: Prepared
    is_retry = False

    def __init__(self, block: TransactionBlock, statement: Prepared, parameters: Sequence[TypedValue]) -> None:
        block.check_not_failed(statement.tree)
        super().__init__(block)
        self.statement = statement
        self.parameters = statement.literals or parameters

    def new_context(self) -> Context:
        """Take a snapshot, and gather all that operators need. This starts a transaction if none is open.

        DDL calls this once for each of its steps. A later step sees the earlier ones, and nothing else that is new.
        """
        state = self.state
        if self.statement.is_write:
            state.check_writable()
        transaction = self.block.open()
        first_snapshot = self._snapshots[0] if self._snapshots else None
        snapshot = transaction.start_statement(state.settings.transaction_isolation, first_snapshot)
        self._snapshots.append(snapshot)
        if first_snapshot is None:
            self._first_command = transaction.command_id
            if transaction.recently_changed:
                self.maintain(transaction)
        names = state.names_under(snapshot)
        return Context(
            snapshot,
            state.settings,
            transaction.start_time,
            state.database.memory,
            transaction,
            names,
            Access(state, names),
            state.database.workers,
            self.parameters,
        )

    def maintain(self, transaction: Transaction) -> None:
        """The transaction's last statement may have left versions that nobody sees, which VACUUM can remove."""
        for maintain in self.state.database.maintenance:
            maintain(transaction.recently_changed)
        transaction.recently_changed.clear()

    def start_again(self, error: StaleError) -> None:
        """Undo the statement's work, so that it can run under a new snapshot. Above READ COMMITTED it has to fail."""
        transaction = self.block.open()
        if transaction.transaction_snapshot:
            raise error
        while self._snapshots:
            transaction.active_snapshots.remove(self._snapshots.pop())
        # Keep the table locks, so that DDL cannot invalidate the retry.
        transaction.undo(self._first_command, release_table_locks=False)
        self.is_retry = True

    def scope(self, context: Context, parameters: Parameters | None = None) -> Scope:
        """Return what the binder needs. Unless `parameters` says otherwise, `$1` and its like become constants."""
        assert context.names is not None
        return Scope(context.names, parameters or Parameters(self.parameters), assigner=self.state.client.assigner)

    def start(self, plan: Plan, context: Context) -> Result:
        """Start a query. A write runs to its end at once, whether or not anybody reads what it returns."""
        if not self.statement.is_write:
            query = QueryResult(self, plan, context)
            self._snapshots.remove(context.snapshot)  # from now on it is the query that must release it
            return query

        self.write = plan.operator
        # Reading the batches is what makes the operators work. For a write of a few rows, this calls `RowPlan.batches`
        # in executor/rows/planning.py. For a larger one, it calls `Modify.batches` in executor/writing.py.
        batches = plan.operator.batches(context)
        if plan.fields is None:  # there is no RETURNING, so only count the rows
            result = Result(plan.command, sum(map(len, batches)))
        else:
            returned = [batch.copy() for batch in batches]
            result = Result(plan.command, sum(map(len, returned)), plan.fields, _in_parts(iter(returned)))
        result.lost_rows = bool(context.lost)
        return result


class QueryResult(Result):
    """The result of a query that is still running. Each `next` makes the plan's operators produce one more batch."""

    def __init__(self, execution: Execution, plan: Plan, context: Context) -> None:
        super().__init__("SELECT", 0, plan.fields)
        self._execution: Execution | None = execution
        self._snapshot = context.snapshot
        self._operator = plan.operator.batches(context)
        self._parts = _in_parts(self._operator)
        execution.block.queries[self] = execution.block.open().command_id

    def __iter__(self) -> Iterator[Batch]:
        return self

    def __next__(self) -> Batch:
        execution = self._execution
        if execution is None:
            if self.is_void:
                raise SqlError(SqlState.INVALID_CURSOR_NAME, "the query was ended before all its rows were read")
            raise StopIteration
        with execution:
            try:
                execution.state.interrupts.check()
                batch = next(self._parts, None)
            except BaseException:
                self.abandon()
                raise
        if batch is None:
            self.close()
            raise StopIteration
        if batch.is_last:  # this spares a short query a second call into its operators
            self.close()
        self.row_count = (self.row_count or 0) + len(batch)
        return batch

    def close(self) -> None:
        """Stop the operators, which frees their workers, and release the snapshot."""
        execution, self._execution = self._execution, None
        if execution is None:
            return
        try:
            if isinstance(self._operator, GeneratorType):
                self._operator.close()
        finally:
            self._operator = self._parts = iter(())
            del execution.block.queries[self]
            execution.block.open().active_snapshots.remove(self._snapshot)


def _in_parts(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Cut batches that are too large to send in one step."""
    return chain.from_iterable(map(methodcaller("split_evenly"), batches))
