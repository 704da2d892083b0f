"""What names mean to one statement: a catalog, seen through a snapshot."""

from typing import TypeAlias

from attrs import frozen

from minidb.catalog.catalog import Catalog
from minidb.catalog.table import Table
from minidb.catalog.view import View
from minidb.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.storage.transactions import Snapshot

Relation: TypeAlias = Table | View

_SYSTEM_SCHEMAS = ("pg_catalog", "information_schema", "pg_temp")


@frozen
class Namespace:
    catalog: Catalog
    snapshot: Snapshot

    def find(self, name: str, schema: str | None = None) -> Relation | None:
        if schema in _SYSTEM_SCHEMAS:
            raise unsupported(f"the schema {schema}")
        return self.catalog.find(name, self.snapshot) if schema in (None, "public") else None

    def relation(self, name: str, schema: str | None = None) -> Relation:
        if table := self.find(name, schema):
            return table
        if name.startswith("pg_"):
            raise unsupported("PostgreSQL's system catalogs")
        hint = did_you_mean(name, [table.name for table in self.tables()])
        spelled = ".".join(filter(None, [schema, name]))
        raise SqlError(SqlState.UNDEFINED_TABLE, f'relation "{spelled}" does not exist', hint=hint)

    def by_oid(self, oid: int) -> Relation:
        return next(table for table in self.tables() if table.oid == oid)

    def tables(self) -> list[Table]:
        return self.catalog.tables(self.snapshot)

    def referencing(self, table: Table) -> list[Table]:
        """The tables that have a foreign key to this one."""
        return [other for other in self.tables() if any(key.parent_oid == table.oid for key in other.foreign_keys)]

    def relation_size(self, name: str) -> int:
        relation = self.relation(name)
        return relation.size if isinstance(relation, Table) else 0
