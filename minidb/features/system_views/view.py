"""System views: relations of pg_catalog and information_schema, whose rows Python code makes each time they are read.

They are in no `Catalog`. An extension registers them, and every database then has them.
"""

from collections.abc import Callable, Sequence

from attrs import frozen

from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.expressions.context import SessionAccess
from minidb.kernel.on_demand import load_extensions
from minidb.kernel.types.batch import Batch

PG_CATALOG, INFORMATION_SCHEMA = "pg_catalog", "information_schema"


@frozen(eq=False)
class SystemView:
    oid: int
    """Below 16,384, where those of other things begin."""
    schema: str
    name: str
    columns: tuple[TableColumn, ...]
    read: Callable[[SessionAccess, Sequence[int]], Batch]
    """Gives all its rows, with only the columns at these positions."""


SYSTEM_VIEWS: dict[int, SystemView] = {}


def register_view(view: SystemView) -> None:
    SYSTEM_VIEWS[view.oid] = view


def find_system_view(schema: str, name: str) -> SystemView | None:
    """Every bare name is sought in pg_catalog first. Only one that starts with `pg_` can be there."""
    if schema == INFORMATION_SCHEMA or (schema == PG_CATALOG and name.startswith("pg_")):
        load_extensions()
        return next((view for view in SYSTEM_VIEWS.values() if (view.schema, view.name) == (schema, name)), None)
    return None
