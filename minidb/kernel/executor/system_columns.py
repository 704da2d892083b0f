"""ctid, xmin and xmax: where a version is, which transaction made it, and which has deleted or locked it."""

import numpy as np
from attrs import frozen

from minidb.kernel.executor.operator import Context
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.page import Header
from minidb.kernel.storage.row_locks import lockers
from minidb.kernel.transactions.snapshots import COMMAND_BITS, NEVER
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Batch, Beside
from minidb.kernel.types.column import Array, Column, Rows
from minidb.kernel.types.identifiers import TID, XID

SYSTEM_COLUMNS = (Field("ctid", TID), Field("xmin", XID), Field("xmax", XID))


def with_system_columns(rows: Batch, heap: Heap, ids: Array, context: Context) -> Batch:
    assert context.transaction is not None
    return Beside(rows, _SystemColumns(heap, ids, context.transaction))


@frozen(eq=False)
class _SystemColumns(Batch):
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
        if (name := SYSTEM_COLUMNS[index].name) == "ctid":
            return Column(TID, self.ids)
        combined_ids = self.heap.page_table.header(Header.XMIN if name == "xmin" else Header.XMAX, self.ids)
        ids = combined_ids >> COMMAND_BITS
        if name == "xmax":
            ids = np.where(combined_ids == NEVER, lockers(self.heap, self.ids, self.transaction), ids)
        return Column(XID, ids.astype(XID.dtype))
