"""System Scan: the rows of a system view, made now from the catalog that the statement sees."""

from collections.abc import Iterator

from attrs import frozen

from minidb.features.system_views.view import SystemView
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.context import session_of
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class SystemScan(Operator):
    view: SystemView
    positions: tuple[int, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        if len(rows := self.view.read(session_of(context), self.positions)):
            yield from rows.split()

    def explain(self) -> list[str]:
        return [f"System Scan on {self.view.name}"]
