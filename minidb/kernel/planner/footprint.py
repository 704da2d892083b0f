"""The tables that a plan touches, of which each transaction that runs it must be told."""

from attrs import Factory, frozen

from minidb.kernel.catalog.table import Table
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.transactions.transactions import Transaction


@frozen
class Footprint:
    read: list[Table] = Factory(list)
    scanned: list[Table] = Factory(list)
    """Those of them that are read whole."""
    locked: list[Table] = Factory(list)
    """Those whose rows it locks."""

    def declare(self, transaction: Transaction) -> None:
        """This comes before the first row, while the statement can still start again if a table has changed."""
        for table in self.read:
            transaction.note_read(table.oid)
        for table in self.locked:
            transaction.lock_table(table.oid, TableLockMode.SHARE)
