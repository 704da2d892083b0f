"""The checks that a transaction has put off, and the statements that run them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from minidb.features.deferred_constraints.grammar import SetConstraints, Timing
from minidb.kernel.catalog.namespace import PG_TEMP, Namespace
from minidb.kernel.catalog.objects import Address, CatalogObject
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import AFTER_CHANGE, Editor
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.result import Result
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.transaction_block import BEFORE_COMMIT, TransactionBlock, TransactionStatus
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import BATCH_ROWS, Batch

ALL = 0
"""In place of a constraint's oid, this stands for every constraint."""

Checker = Callable[[Table, Any, list[Any], Context], None]
"""It gets a table and one of its constraints as they are now, and the `rows` of all the checks that wait for it."""


class Timed(Protocol):
    @property
    def oid(self) -> int: ...

    @property
    def timing(self) -> Timing: ...


class Check(NamedTuple):
    checker: Checker
    constraint: Address
    rows: Any
    table_oid: int
    """The table that the rows are from."""
    command_id: int


class Stretch(NamedTuple):
    """The part of a transaction from one SET CONSTRAINTS to the next. A rollback may return to an earlier one."""

    command_id: int
    deferred: dict[int, bool]
    """What SET CONSTRAINTS has said so far, by the oid of the constraint."""
    checks: list[Check]


class Pending:
    """It is one of the transaction's participants, so it hears of each rollback and ends with the transaction."""

    def __init__(self) -> None:
        self.stretches = [Stretch(-1, {}, [])]

    def undo(self, transaction: Transaction, command_id: int) -> None:
        while self.stretches[-1].command_id >= command_id:
            self.stretches.pop()
        checks = self.stretches[-1].checks
        while checks and checks[-1].command_id >= command_id:
            checks.pop()

    def conclude(self, transaction: Transaction) -> None:
        pass

    def lasts(self, transaction: Transaction) -> bool:
        return False


def _current(transaction: Transaction) -> Stretch | None:
    """Most transactions have no deferrable constraint, and so no stretches."""
    for participant in transaction.participants:
        if isinstance(participant, Pending):
            return participant.stretches[-1]
    return None


def _stretches(transaction: Transaction) -> list[Stretch]:
    """Return the transaction's stretches, after giving it a `Pending` if it has none."""
    pending = next((each for each in transaction.participants if isinstance(each, Pending)), Pending())
    transaction.participants.add(pending)
    return pending.stretches


# For the kinds of constraint


def is_deferred(constraint: Timed, transaction: Transaction | None) -> bool:
    if constraint.timing is Timing.NOT_DEFERRABLE or transaction is None:
        return False
    said = _stretches(transaction)[-1].deferred
    return said.get(constraint.oid, said.get(ALL, constraint.timing is Timing.DEFERRED))


def defer(checker: Checker, constraint: Address, rows: object, table_oid: int, transaction: Transaction | None) -> None:
    assert transaction is not None
    _stretches(transaction)[-1].checks.append(Check(checker, constraint, rows, table_oid, transaction.command_id))


def still_there(table: Table, tuple_ids: list[Array], context: Context) -> Iterator[Batch]:
    """Yield the versions that have not been deleted since. If VACUUM has reused an id, one more row is checked."""
    ids = np.concatenate(tuple_ids)
    for first in range(0, len(ids), BATCH_ROWS):
        check_interrupts()
        _, rows = table.heap.fetch(ids[first : first + BATCH_ROWS], context.snapshot)
        if len(rows):
            yield rows


# Running the checks


@run_command.register
def set_constraints(statement: SetConstraints, execution: Execution) -> Result:
    if execution.block.status is TransactionStatus.IDLE:
        execution.block.warn_outside("SET CONSTRAINTS")
    _set(statement, execution.new_context())
    return Result("SET CONSTRAINTS")


def _set(statement: SetConstraints, context: Context) -> None:
    """Start a new stretch. It takes over the checks that go on waiting, and the others run now."""
    assert context.transaction is not None and context.names is not None
    stretches = _stretches(context.transaction)
    named = [oid for name in statement.names for oid in _oids(name, statement.deferred, context.names)] or [ALL]
    earlier = stretches[-1].deferred if statement.names else {}
    stretch = Stretch(context.transaction.command_id, earlier | dict.fromkeys(named, statement.deferred), [])

    due: dict[tuple[Checker, Address], list[object]] = {}
    for check in stretches[-1].checks:
        if not statement.deferred and (named == [ALL] or check.constraint.number in named):
            due.setdefault((check.checker, check.constraint), []).append(check.rows)
        else:
            stretch.checks.append(check)
    stretches.append(stretch)
    for (checker, address), rows in due.items():
        table = context.names.catalog_of(address.oid).objects.get(address.oid)
        if isinstance(table, Table) and address in table.parts:  # the constraint may have been dropped
            checker(table, table.parts[address], rows, context)


def _oids(name: ast.TableName, must_defer: bool, names: Namespace) -> list[int]:
    """Several tables may have a constraint of this name. Those of the first schema that has any are meant."""
    for written in [name.schema] if name.schema else [PG_TEMP, *names.search_path]:
        schema = names.temporary_schema if written == PG_TEMP else written
        tables = [user for user in names.catalog.users((schema, name.name)) if isinstance(user, Table)]
        if found := [table.named_constraints[name.name] for table in tables]:
            if must_defer and not all(getattr(each, "timing", None) for each in found):
                raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'constraint "{name.name}" is not deferrable', name.span)
            return [each.oid for each in found]
    raise SqlError(SqlState.UNDEFINED_OBJECT, f'constraint "{name.name}" does not exist', name.span)


def check_at_commit(block: TransactionBlock) -> None:
    stretch = _current(block.open())
    if stretch and stretch.checks:
        statement = SetConstraints((), deferred=False, span=NOWHERE)
        with Execution(block, Prepared(statement), ()) as execution:
            _set(statement, execution.new_context())


def refuse_while_pending(old: CatalogObject | None, new: CatalogObject | None, editor: Editor) -> None:
    """A check remembers rows by their tuple ids or their columns' positions, and DDL could change either."""
    stretch = _current(editor.transaction)
    if old and stretch and any(check.table_oid == old.oid for check in stretch.checks):
        message = f'cannot change table "{old.name}" because it has pending trigger events'
        raise SqlError(SqlState.OBJECT_IN_USE, message, hint="Run SET CONSTRAINTS ALL IMMEDIATE first.")


BEFORE_COMMIT.insert(0, check_at_commit)  # another hook may empty a temporary table
AFTER_CHANGE.append(refuse_while_pending)
