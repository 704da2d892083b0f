"""Name resolution: how a name in a statement leads to an object of the catalog.

A qualified name, such as `shop.item`, says which schema to look in. A bare name is looked up in each schema of the
*search path* in turn, as a shell looks for a command in PATH. The schema pg_catalog comes first, unless the path
gives it another place. With `SET search_path = shop, public`:

    item  ->  pg_catalog.item?  no  ->  shop.item?  yes

A session may also have a schema of its own, for its temporary tables. It calls that schema pg_temp, and looks for a
relation there before anywhere else.
"""

from collections.abc import Callable

from attrs import field, frozen

from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import NO_SCHEMA, PUBLIC, TEMPORARY, Address, CatalogObject, Schema
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.on_demand import load_offered
from minidb.kernel.records import Record

PG_CATALOG = "pg_catalog"
INFORMATION_SCHEMA = "information_schema"
PG_TEMP = "pg_temp"
SYSTEM_SCHEMAS = (PG_CATALOG, INFORMATION_SCHEMA, PG_TEMP)

SYSTEM_RELATIONS: dict[int, Relation] = {}
"""Extension point: the relations of the system schemas, by oid. Every database has them, and no catalog holds them."""


class BuiltInName(str):
    """The name in a call that can mean only a built-in function, as in `pg_catalog.round(1)`."""

    shows_schema = False


@frozen
class Namespace(Record):
    """The catalog that one statement sees, and its search path. A dialect may subclass this to find other names."""

    catalog: Catalog
    search_path: tuple[str, ...] = (PUBLIC,)
    temporary_schema: str = PG_TEMP
    """The real name of the session's own schema, such as pg_temp_3. It need not exist."""
    role: int | None = field(default=0, kw_only=True)
    """The oid of the role whose privileges count. Zero is the administrator. With None, nothing at all is checked."""
    check_schema: Callable[[str], None] | None = field(default=None, kw_only=True)
    """Raises an error if the role may not look into a schema. Its search path has no such schema."""

    @property
    def whole_path(self) -> tuple[str, ...]:
        return self.search_path if PG_CATALOG in self.search_path else (PG_CATALOG, *self.search_path)

    @property
    def current_schema(self) -> str | None:
        """The schema that new objects go into, which is the first one of the search path that exists."""
        return next((name for name in self.search_path if name in SYSTEM_SCHEMAS or self.has_schema(name)), None)

    def has_schema(self, name: str) -> bool:
        return (Schema.name_space, NO_SCHEMA, name) in self.catalog.addresses

    def is_private(self, schema: str) -> bool:
        """Whether this is the temporary schema of another session."""
        return schema.startswith(TEMPORARY) and schema != self.temporary_schema

    def schema(self, name: str) -> CatalogObject:
        if name in SYSTEM_SCHEMAS or name.startswith(TEMPORARY):
            raise unsupported(f"changing the schema {name}")
        if not self.has_schema(name):
            hint = did_you_mean(name, [schema.name for schema in self.catalog.every(Schema)])
            raise SqlError(SqlState.INVALID_SCHEMA_NAME, f'schema "{name}" does not exist', hint=hint)
        return self.by_oid(self.catalog.addresses[Schema.name_space, NO_SCHEMA, name].oid)

    def find(self, name: str, schema: str | None = None) -> Address | None:
        """Look up a table, an index or anything else in the name space of relations."""
        if schema and self.check_schema:
            self.check_schema(schema)
        path = self.whole_path if schema is None else (schema,)
        if schema is None and PG_TEMP not in path:
            path = (PG_TEMP, *path)
        for written in path:
            candidate = self.temporary_schema if written == PG_TEMP else written
            if address := self.catalog.addresses.get((Relation.name_space, candidate, name)):
                if self.is_private(candidate):
                    raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "cannot access temporary tables of other sessions")
                return address
            if _is_system_name(candidate, name):
                load_offered()
                for relation in SYSTEM_RELATIONS.values():
                    if (relation.schema, relation.name) == (candidate, name):
                        return relation.address
        return None

    def address(self, name: str, schema: str | None = None, kind: str = "relation", with_hint: bool = True) -> Address:
        """Like `find`, but raise an error if there is no such object. The error calls it a `kind`.

        A hint takes a search of all the names, which a script of many `DROP TABLE IF EXISTS` could not afford.
        """
        if address := self.find(name, schema):
            return address
        if _is_system_name(schema or PG_CATALOG, name):
            raise unsupported(f'the system catalog "{name}"')

        names = self.catalog.addresses if with_hint else ()
        known = [(place, other) for space, place, other in names if space == Relation.name_space]
        known = [(place, other) for place, other in known if not self.is_private(place)]
        searched = self.search_path if schema is None else (schema,)
        elsewhere = [f'Did you mean "{place}.{other}"?' for place, other in known if other == name]
        hint = elsewhere[0] if elsewhere else did_you_mean(name, [other for place, other in known if place in searched])
        state = SqlState.UNDEFINED_OBJECT if kind == "index" else SqlState.UNDEFINED_TABLE
        written = f"{schema}.{name}" if schema else name
        raise SqlError(state, f'{kind} "{written}" does not exist', hint=hint)

    def relation(self, name: str, schema: str | None = None) -> Relation:
        """Look up something that a query can read."""
        address = self.address(name, schema)
        if address.part:
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is an index')
        found = self.by_oid(address.oid)
        assert isinstance(found, Relation)
        return found

    def by_oid(self, oid: int) -> CatalogObject:
        return SYSTEM_RELATIONS.get(oid) or self.catalog_of(oid).objects[oid]

    def catalog_of(self, oid: int) -> Catalog:
        """Return the catalog that holds an object. In a dialect that can reach other databases, it may be theirs."""
        return self.catalog

    def catalogs(self) -> dict[str, Catalog]:
        """Return every catalog that a name can lead to. The keys are the names of any other databases."""
        return {"": self.catalog}

    def tables(self) -> list[Table]:
        """Return the tables of every schema that the session can read, in order of name."""
        tables = [table for table in self.catalog.every(Table) if not self.is_private(table.schema)]
        return sorted(tables, key=lambda table: (table.schema, table.name))


def _is_system_name(schema: str, name: str) -> bool:
    return schema == INFORMATION_SCHEMA or (schema == PG_CATALOG and name.startswith("pg_"))
