"""Running LOCK TABLE. It takes no snapshot, so the transaction's first query sees all that the lock has waited for."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress

from minidb.features.lock_table.grammar import Lock
from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Scope
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import CatalogObject, needed_oids
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.transactions.transactions import StaleError

CHANGES = ("UPDATE", "DELETE", "TRUNCATE")
WEAK_MODES = {
    "access share": (TableLockMode.SHARE, ("SELECT",)),
    "row share": (TableLockMode.SHARE, CHANGES),
    "row exclusive": (TableLockMode.WRITE, ("INSERT", *CHANGES)),
    "share update exclusive": (TableLockMode.SHARE, CHANGES),
}
"""For each mode that lets writers in: the kernel's mode, and the privileges of which a role needs one."""


@run_command.register
def lock_tables(statement: Lock, execution: Execution) -> Result:
    if not execution.block.is_open:
        raise SqlError(SqlState.NO_ACTIVE_SQL_TRANSACTION, "LOCK TABLE can only be used in transaction blocks")
    state, on_wait = execution.state, execution.state.on_wait
    if statement.no_wait:
        state.on_wait = _refuse_to_wait
    try:
        for name in statement.tables:
            _lock(name, statement.mode, execution)
    finally:
        state.on_wait = on_wait
    return Result("LOCK TABLE")


def _refuse_to_wait() -> None:
    raise SqlError(SqlState.LOCK_NOT_AVAILABLE, "could not obtain lock on relation")


def _lock(name: ast.TableName, mode: str, execution: Execution) -> None:
    """The last holder of a lock may have changed what the name means, so the name is looked up again afterwards."""
    kernel_mode, privileges = WEAK_MODES.get(mode, (TableLockMode.EXCLUSIVE, CHANGES))
    transaction = execution.block.open()
    locked: list[int] = []
    while True:
        names = execution.state.names(as_query=False)
        wanted = list(_to_lock(Scope(names).relation(name), names, privileges))
        if wanted == locked:
            return
        # Unless the transaction has its snapshot already, nothing that it has seen can be out of date.
        for oid in wanted:
            with nullcontext() if transaction.transaction_snapshot else suppress(StaleError):
                transaction.lock_table(oid, kernel_mode)
        locked = wanted


def _to_lock(relation: CatalogObject, names: Namespace, privileges: tuple[str, ...]) -> Iterator[int]:
    """Yield the relation's oid. A view also locks all that it reads, with the privileges of its owner."""
    Guard.installed.require(relation, names, *privileges)
    yield relation.oid
    for needed in map(names.by_oid, sorted(needed_oids(relation))) if relation.kind == "view" else ():
        if needed.kind in ("table", "view"):
            yield from _to_lock(needed, Guard.installed.inside(relation, names), privileges)
