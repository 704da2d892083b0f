"""The system columns, which every table has besides its own. They show MVCC at work.

    ctid   the tuple id: the page and the slot where this version is stored
    xmin   the transaction that made this version
    xmax   the transaction that has deleted or locked it, or 0

After `UPDATE t SET a = a`, the query `SELECT ctid, xmin FROM t` shows that each row has moved and has a new xmin.
A write uses ctid to say which versions to lock. The other two are rarely read, so they are fetched only on demand.
"""

import numpy as np
from attrs import frozen

from minidb.kernel.executor.operator import Context
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.page import Header
from minidb.kernel.storage.row_locks import lockers
from minidb.kernel.transactions.snapshots import COMMAND_BITS, NEVER
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array, Column, Field, Rows
from minidb.kernel.types.batch import Batch, Beside
from minidb.kernel.types.identifiers import TID, XID

SYSTEM_COLUMNS = (Field("ctid", TID), Field("xmin", XID), Field("xmax", XID))


def with_system_columns(rows: Batch, heap: Heap, ids: Array, context: Context) -> Batch:
    """Add the system columns to the rows of the versions that have these tuple ids."""
    assert context.transaction is not None
    return Beside(rows, _SystemColumns(heap, ids, context.transaction))


@frozen(eq=False)
class _SystemColumns(Batch):
    """A batch that reads a column from the tuple headers when it is asked for."""

    heap: Heap
    ids: Array
    transaction: Transaction

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def width(self) -> int:
        return len(SYSTEM_COLUMNS)

    def __getitem__(self, rows: Rows) -> Batch:
        return _SystemColumns(self.heap, self.ids[rows], self.transaction)

    def column(self, index: int) -> Column:
        name = SYSTEM_COLUMNS[index].name
        if name == "ctid":
            return Column(TID, self.ids)
        combined_ids = self.heap.page_table.header(Header.XMIN if name == "xmin" else Header.XMAX, self.ids)
        transaction_ids = combined_ids >> COMMAND_BITS
        if name == "xmax":  # PostgreSQL keeps row locks in xmax. minidb keeps them elsewhere, but shows them here.
            locked_by = lockers(self.heap, self.ids, self.transaction)
            transaction_ids = np.where(combined_ids == NEVER, locked_by, transaction_ids)
        return Column(XID, transaction_ids.astype(XID.dtype))
