"""A foreign key, as the catalog keeps it."""

from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

from attrs import frozen

from minidb.features.deferred_constraints.grammar import Timing
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Constraint, Table
from minidb.kernel.settings import SWITCH, add_setting

add_setting("check_foreign_keys", True, SWITCH, "Off, foreign keys are not checked and take no action.")

Action: TypeAlias = Literal["no action", "restrict", "cascade", "set null", "set default"]


@frozen
class ForeignKey(Constraint):
    columns: tuple[int, ...]
    """Positions in the table that has the key."""
    parent_oid: int
    parent_columns: tuple[int, ...]
    """Positions in the parent, which has a unique index on exactly these columns, in some order."""
    on_delete: Action = "no action"
    on_update: Action = "no action"
    match_full: bool = False
    timing: Timing = Timing.NOT_DEFERRABLE
    set_on_delete: tuple[int, ...] = ()
    """The columns that ON DELETE SET NULL or SET DEFAULT changes, if it does not change them all."""


_REFERENCING: WeakKeyDictionary[Catalog, dict[int, list[Table]]] = WeakKeyDictionary()


def referencing(parent: Table, names: Namespace) -> list[Table]:
    """Return the tables that have a foreign key to this one. Every write asks, so each catalog's answers are kept."""
    catalog = names.catalog_of(parent.oid)
    known = _REFERENCING.setdefault(catalog, {})
    if parent.oid not in known:
        known[parent.oid] = [
            user
            for user in catalog.users(parent.oid)
            if isinstance(user, Table) and any(key.parent_oid == parent.oid for key in user.constraints_of(ForeignKey))
        ]
    return known[parent.oid]
