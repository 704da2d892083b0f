"""MySQL writes `database.table`, so one session reaches all the databases of its server."""

from collections.abc import Callable

from attrs import evolve, field, frozen

from minidb.features.alter.grammar import Alter
from minidb.features.comments import CommentOn
from minidb.features.create_table_as import CreateTableAs
from minidb.features.sequences.grammar import CreateSequence
from minidb.features.truncate import Truncate
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import PG_TEMP, Namespace
from minidb.kernel.catalog.objects import PUBLIC, Address, CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.catalog.versions import CatalogVersions
from minidb.kernel.errors import unsupported
from minidb.kernel.parser import ast
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Client, SessionState
from minidb.kernel.transactions.snapshots import Snapshot


@frozen
class MysqlNamespace(Namespace):
    """The name of a database stands for its public schema. A real schema of that name comes first."""

    database: str = field(kw_only=True)
    reachable: Callable[[], dict[str, Catalog]] = field(default=dict, kw_only=True)
    """Returns the catalog of each database by name."""

    def named(self, qualifier: str | None) -> "MysqlNamespace":
        """Return the namespace of the database that `qualifier.table` is in."""
        if qualifier is None or self.has_schema(qualifier):
            return self
        catalog = self.reachable().get(qualifier)
        return evolve(self, catalog=catalog, search_path=(PUBLIC,), database=qualifier) if catalog else self

    def schema(self, name: str) -> CatalogObject:
        return super().schema(self._real_schema(name))

    def find(self, name: str, schema: str | None = None) -> Address | None:
        """A temporary table hides another of its name, even if the database is named too."""
        real = schema and self._real_schema(schema)
        return (super().find(name, PG_TEMP) if real != schema else None) or super().find(name, real)

    def relation(self, name: str, schema: str | None = None) -> Relation:
        return Namespace.relation(self.named(schema), name, schema)

    def catalog_of(self, oid: int) -> Catalog:
        if oid in self.catalog.objects:
            return self.catalog
        return next((catalog for catalog in self.reachable().values() if oid in catalog.objects), self.catalog)

    def catalogs(self) -> dict[str, Catalog]:
        return super().catalogs() | self.reachable()

    def _real_schema(self, name: str) -> str:
        return PUBLIC if name == self.database and not self.has_schema(name) else name


def mysql_names(session: Session) -> MysqlNamespace:
    """Return the names that the session's next statement would see."""
    names = session.names(as_query=False)
    assert isinstance(names, MysqlNamespace)
    return names


class MysqlDialect(Client):
    """The part of a client that decides what names mean."""

    def namespace(self, state: SessionState, snapshot: Snapshot | None) -> MysqlNamespace:
        transaction = state.transaction

        def reachable() -> dict[str, Catalog]:
            own = {state.database_name: state.versions}  # a role belongs to one database, and reaches no other
            databases = own if state.settings.role_oid else state.database.catalogs.copy()
            return {name: versions.at(snapshot, transaction) for name, versions in databases.items()}

        catalog = state.versions.at(snapshot, transaction)
        path, own_schema = state.settings.schemas, state.temporary_schema
        return MysqlNamespace(catalog, path, own_schema, database=state.database_name, reachable=reachable)

    def database_changed_by(self, statement: ast.Statement, state: SessionState) -> tuple[CatalogVersions, Namespace]:
        """The namespace reaches no other database, because no object may come to depend on one."""
        names = state.names(as_query=False)
        assert isinstance(names, MysqlNamespace)
        homes = {names.named(name.schema).database for name in _subjects(statement)}
        if len(homes) > 1:
            raise unsupported("changing several databases in one statement", statement.span)
        home = homes.pop() if homes else names.database
        versions = state.database.versions_of(home)
        return versions, evolve(names, catalog=versions.at(), database=home, reachable=dict)


def _subjects(statement: ast.Statement) -> list[ast.TableName]:
    """Return the relations that a statement creates, changes or drops."""
    match statement:
        case ast.Drop(names=names):
            return list(names)
        case Truncate(tables=names) | ast.Vacuum(tables=names):
            return list(names)
        case ast.CreateTable(table=name) | CreateTableAs(table=name) | ast.CreateIndex(table=name):
            return [name]
        case Alter(name=name) | CommentOn(name=name) | CreateSequence(sequence=name):
            return [name]
    return []
