"""A system view, and the operator that reads one. The view is in no catalog, and every database has it."""

from collections.abc import Callable, Iterator, Sequence

from attrs import frozen

from minidb.kernel.catalog.table import Relation
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.context import SessionAccess, session_of
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class SystemView(Relation):
    """Its oid is below 16,384, where those of other objects begin."""

    kind = "view"

    read: Callable[[SessionAccess, Sequence[int]], Batch]
    """Returns all its rows, with only the columns at the given positions."""


@frozen(eq=False)
class SystemViewScan(Operator):
    """Makes the rows now, from the catalog that the statement sees."""

    view: SystemView
    positions: tuple[int, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        if len(rows := self.view.read(session_of(context), self.positions)):
            yield from rows.split()

    def explain(self) -> list[str]:
        return [f"System Scan on {self.view.name}"]
