"""What names mean to one statement: a catalog, and the schemas to search for a name that gives none."""

from typing import TypeAlias

from attrs import frozen

from minidb.catalog.catalog import NO_SCHEMA, Address, Catalog
from minidb.catalog.sequence import Sequence
from minidb.catalog.table import Table
from minidb.catalog.view import View
from minidb.errors import Span, SqlError, SqlState, did_you_mean, unsupported
from minidb.settings import split_names

Relation: TypeAlias = Table | View

SYSTEM_SCHEMAS = ("pg_catalog", "information_schema", "pg_temp")


@frozen
class Namespace:
    catalog: Catalog
    search_path: tuple[str, ...] = ("public",)

    @property
    def current_schema(self) -> str | None:
        """Where new things go: the first schema of the path that exists."""
        return next((name for name in self.search_path if name in SYSTEM_SCHEMAS or self.find(name, NO_SCHEMA)), None)

    def find(self, name: str, schema: str | None = None) -> Address | None:
        if schema in SYSTEM_SCHEMAS:
            raise unsupported(f"the schema {schema}")
        for candidate in self.search_path if schema is None else (schema,):
            if address := self.catalog.addresses.get((candidate, name)):
                return address
        return None

    def address(self, name: str, schema: str | None = None, kind: str = "relation") -> Address:
        """Like `find`, but what is missing is an error, which calls it a `kind`."""
        if address := self.find(name, schema):
            return address
        if name.startswith("pg_") or (schema == NO_SCHEMA and name in SYSTEM_SCHEMAS):
            raise unsupported("PostgreSQL's system catalogs")
        searched = self.search_path if schema is None else (schema,)
        elsewhere = [f"{place}.{other}" for place, other in self.catalog.addresses if place and other == name]
        nearby = [other for place, other in self.catalog.addresses if place in searched]
        hint = f'Did you mean "{elsewhere[0]}"?' if elsewhere else did_you_mean(name, nearby)
        states = {"schema": SqlState.INVALID_SCHEMA_NAME, "index": SqlState.UNDEFINED_OBJECT}
        message = f'{kind} "{".".join(filter(None, [schema, name]))}" does not exist'
        raise SqlError(states.get(kind, SqlState.UNDEFINED_TABLE), message, hint=hint)

    def schema(self, name: str) -> Address:
        return self.address(name, NO_SCHEMA, "schema")

    def relation(self, name: str, schema: str | None = None) -> Relation:
        address = self.address(name, schema)
        match self.catalog.kind(address):
            case "index":
                raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is an index')
            case "sequence":
                raise unsupported("a sequence as a table", hint="Use nextval, currval and setval.")
        return self.by_oid(address.oid)

    def named_by(self, text: str) -> Address:
        """The relation that a string names, as in `nextval('shop.order_id')`. It may also give an oid."""
        if text.isascii() and text.isdecimal() and len(text) <= 10 and int(text) in self.catalog.items:
            return Address(int(text))
        match split_names(text, "."):
            case [name]:
                return self.address(name)
            case [schema, name]:
                self.schema(schema)
                return self.address(name, schema)
        raise SqlError(SqlState.INVALID_NAME, "invalid name syntax")

    def sequence(self, text: str) -> Sequence:
        if not isinstance(sequence := self.catalog.items[self.named_by(text).oid], Sequence):
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{text}" is not a sequence')
        return sequence

    def by_oid(self, oid: int) -> Relation:
        relation = self.catalog.items[oid]
        assert isinstance(relation, Table | View)
        return relation

    def tables(self) -> list[Table]:
        """Those of every schema."""
        return sorted(self.catalog.tables, key=lambda table: (table.schema, table.name))

    def referencing(self, table: Table) -> list[Table]:
        """The tables that have a foreign key to this one."""
        return self.catalog.referencing.get(table.oid, [])


def position_of(relation: Relation, column: str, span: Span | None = None) -> int:
    names = [other.name for other in relation.columns]
    if column not in names:
        message = f'column "{column}" of relation "{relation.name}" does not exist'
        raise SqlError(SqlState.UNDEFINED_COLUMN, message, span, hint=did_you_mean(column, names))
    return names.index(column)
