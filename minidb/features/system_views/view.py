"""A system view. It is in no catalog, and every database has it."""

from collections.abc import Callable, Sequence

from attrs import frozen

from minidb.kernel.catalog.table import Relation
from minidb.kernel.expressions.context import SessionAccess
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class SystemView(Relation):
    """Its oid is below 16,384, where those of other objects begin."""

    kind = "view"

    read: Callable[[SessionAccess, Sequence[int]], Batch]
    """Returns all its rows, with only the columns at the given positions."""
