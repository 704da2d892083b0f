"""A statement inside a statement: each piece of SQL in a routine's body runs as one.

It has the same life as any other statement, in `Session.run`, and a new command id in the same transaction. So it sees
all that the outer statement has written so far, while the outer one never sees what it writes:

    command 5   UPDATE account SET ...               sees commands 1 to 4
    command 6     a trigger: INSERT INTO log ...     sees commands 1 to 5
    command 7   the UPDATE goes on, with its old snapshot

The rest it shares with the outer statement: the timeout, the limit on memory, and the decision what an error means.
"""

import sys
from collections.abc import Sequence
from typing import NamedTuple, Self

from attrs import evolve

from minidb.features.routines.routine import Routine
from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Assigner, Parameters, Scope
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.platform import IS_BROWSER
from minidb.kernel.platform.browser_stack import c_stack_left
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.transaction_block import TransactionBlock
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import SqlType, TypedValue

SPARE_FRAMES = 250
"""Python's stack must have room for this many more calls, or no routine is started."""
SPARE_C_STACK = 22 * 2**10
"""In a browser the C stack is full first. One call of NumPy takes most of these bytes."""


class Call(NamedTuple):
    """One call of a routine."""

    routine: Routine
    arguments: Sequence[TypedValue]
    """A value for every parameter, with NULL for those that are only OUT."""
    returns: SqlType
    context: Context
    """That of the statement which makes the call."""
    may_vacuum: bool = False
    """False if a write may be in progress around it. That write remembers tuple ids, which VACUUM could reuse."""
    may_commit: bool = False


class NestedExecution(Execution):
    def __init__(
        self,
        block: TransactionBlock,
        statement: Prepared,
        parameters: Sequence[TypedValue],
        snapshot: Snapshot | None = None,
        may_vacuum: bool = False,
        may_commit: bool = False,
    ) -> None:
        """With a `snapshot`, the statement reads under that one. `Work.__init__` would restart the clock."""
        self.block, self.state = block, block.state
        self.statement, self.parameters = statement, parameters
        self.may_vacuum, self.may_commit = may_vacuum, may_commit
        self._outer_snapshot = snapshot
        self._snapshots = []

    def __enter__(self) -> Self:
        self._transaction = self.block.open()
        self._commits_seen = self._transaction._commits_seen
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """An error does not fail the transaction yet, because the routine may have a handler for it."""
        self._transaction._commits_seen = self._commits_seen
        if self.statement.is_write and error is None:  # the outer statement's next writes must not pass for ours
            self._transaction._next_command()
        while self._snapshots:
            self._transaction.active_snapshots.remove(self._snapshots.pop())
        if isinstance(error, SqlError):
            Guard.installed.censor(error, self.state)

    def new_context(self) -> Context:
        context = super().new_context()
        if self._outer_snapshot is None:
            return context
        self._snapshots[-1] = self._transaction.active_snapshots[-1] = self._outer_snapshot
        return evolve(context, snapshot=self._outer_snapshot)

    def maintain(self, transaction: Transaction) -> None:
        if self.may_vacuum:
            super().maintain(transaction)

    def scope(self, context: Context, parameters: Parameters | None = None) -> Scope:
        """A body is in PostgreSQL's dialect, whichever the client speaks."""
        return evolve(super().scope(context, parameters), assigner=Assigner())


def check_stack_depth() -> None:
    """Stop an endless recursion here. Python's own limit could strike anywhere, such as half way through a write."""
    try:
        sys._getframe(sys.getrecursionlimit() - SPARE_FRAMES)
    except ValueError:  # the stack is not that deep
        if not IS_BROWSER or c_stack_left() >= SPARE_C_STACK:
            return
    hint = "Look for a function or a trigger that calls itself without end."
    raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, "stack depth limit exceeded", hint=hint)


def with_context(error: SqlError, place: str) -> SqlError:
    """Say in which routine an error happened. Its span is dropped, since that is no place in the client's text."""
    error.context = f"{error.context}\n{place}" if error.context else place
    error.span = None
    return error
