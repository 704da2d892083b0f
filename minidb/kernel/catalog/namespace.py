"""What names mean to one statement: a catalog, and the schemas to search for a name that gives none."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from attrs import frozen

from minidb.features.sequences.sequence import Sequence
from minidb.features.system_views.view import INFORMATION_SCHEMA, PG_CATALOG, SYSTEM_VIEWS, SystemView, find_system_view
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import NO_SCHEMA, PUBLIC, Address, Catalog, Item, NamedCollation
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import Span, SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.settings import split_names
from minidb.kernel.types.collation import Collation, find_collation

Relation: TypeAlias = Table | View | SystemView

SYSTEM_SCHEMAS = (PG_CATALOG, INFORMATION_SCHEMA, "pg_temp")


@frozen
class Namespace:
    catalog: Catalog
    search_path: tuple[str, ...] = (PUBLIC,)
    alias: str | None = None
    """MySQL writes `database.table`. For its clients, the database's name stands for its public schema."""
    neighbours: Callable[[], Iterable["Namespace"]] = tuple
    """And these are the other databases."""

    def catalogs(self) -> list[Catalog]:
        """Return every catalog that a name can refer to."""
        return [self.catalog, *(other.catalog for other in self.neighbours())]

    def unaliased(self, schema: str | None) -> str | None:
        return PUBLIC if schema and schema == self.alias and not self.find(schema, NO_SCHEMA) else schema

    def named(self, qualifier: str | None) -> "Namespace":
        """The database that a name with this before its dot is in. A schema of that name comes first."""
        if qualifier is None or self.find(qualifier, NO_SCHEMA):
            return self
        return next((other for other in self.neighbours() if other.alias == qualifier), self)

    def having(self, oid: int) -> "Namespace":
        if oid in self.catalog.items:
            return self
        return next((other for other in self.neighbours() if oid in other.catalog.items), self)

    @property
    def current_schema(self) -> str | None:
        """Where new things go: the first schema of the path that exists."""
        return next((name for name in self.search_path if name in SYSTEM_SCHEMAS or self.find(name, NO_SCHEMA)), None)

    @property
    def whole_path(self) -> tuple[str, ...]:
        return self.search_path if PG_CATALOG in self.search_path else (PG_CATALOG, *self.search_path)

    def find(self, name: str, schema: str | None = None) -> Address | None:
        if schema == "pg_temp":
            raise unsupported(f"the schema {schema}")
        for candidate in self.whole_path if schema is None else (schema,):
            if address := self.catalog.addresses.get((candidate, name)):
                return address
            if view := find_system_view(candidate, name):
                return Address(view.oid)
        return None

    def address(self, name: str, schema: str | None = None, kind: str = "relation") -> Address:
        """Like `find`, but what is missing is an error, which calls it a `kind`."""
        if address := self.find(name, schema):
            return address
        if schema == NO_SCHEMA and name in SYSTEM_SCHEMAS:
            raise unsupported(f"changing the schema {name}")
        if schema == INFORMATION_SCHEMA or (schema in (None, PG_CATALOG) and name.startswith("pg_")):
            raise unsupported(f'the system catalog "{name}"')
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
        home = self.named(schema)
        address = home.address(name, home.unaliased(schema))
        if address.oid in SYSTEM_VIEWS:
            return SYSTEM_VIEWS[address.oid]
        match home.catalog.kind(address):
            case "index":
                raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is an index')
            case "sequence":
                raise unsupported("a sequence as a table", hint="Use nextval, currval and setval.")
        return self.by_oid(address.oid)

    def named_by(self, text: str) -> Address:
        """The relation that a string names, as in `nextval('shop.order_id')`. It may also give an oid."""
        if (
            text.isascii()
            and text.isdecimal()
            and len(text) <= 10
            and int(text) in self.having(int(text)).catalog.items
        ):
            return Address(int(text))
        match split_names(text, "."):
            case [name]:
                return self.address(name)
            case [schema, name]:
                if schema not in SYSTEM_SCHEMAS:
                    self.schema(schema)
                return self.address(name, schema)
        raise SqlError(SqlState.INVALID_NAME, "invalid name syntax")

    def sequence(self, text: str) -> Sequence:
        if not isinstance(sequence := self.item(self.named_by(text).oid), Sequence):
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{text}" is not a sequence')
        return sequence

    def collation(self, name: str, schema: str | None = None, oid: int | None = None) -> Collation:
        """The built-in ones come first, as pg_catalog does."""
        if oid and isinstance(item := self.item(oid), NamedCollation):
            return item.collation
        if schema not in (None, PG_CATALOG):
            self.schema(schema := str(self.unaliased(schema)))
        made = (self.catalog.collations.get((place, name)) for place in ((schema,) if schema else self.search_path))
        found = next(filter(None, made), None)
        try:
            return find_collation(name if schema in (None, PG_CATALOG) else f"{schema}.{name}")
        except SqlError:
            if found is None:
                raise
        return found.collation

    def item(self, oid: int) -> Item | SystemView:
        return SYSTEM_VIEWS.get(oid) or self.having(oid).catalog.items[oid]

    def by_oid(self, oid: int) -> Relation:
        relation = self.item(oid)
        assert isinstance(relation, Relation)
        return relation

    def tables(self) -> list[Table]:
        """Those of every schema."""
        return sorted(self.catalog.tables, key=lambda table: (table.schema, table.name))

    def referencing(self, table: Table) -> list[Table]:
        """The tables that have a foreign key to this one."""
        return self.having(table.oid).catalog.referencing.get(table.oid, [])


def position_of(relation: Relation, column: str, span: Span | None = None) -> int:
    names = [other.name for other in relation.columns]
    if column not in names:
        message = f'column "{column}" of relation "{relation.name}" does not exist'
        raise SqlError(SqlState.UNDEFINED_COLUMN, message, span, hint=did_you_mean(column, names))
    return names.index(column)
