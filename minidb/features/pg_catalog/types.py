"""These types have moved to the feature `system_types`."""

from minidb.features.system_types.types import LETTER, NAME, OID, Name, Oid

__all__ = ["LETTER", "NAME", "OID", "Name", "Oid"]
