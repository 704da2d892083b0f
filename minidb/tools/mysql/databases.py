"""MySQL writes `database.table`, so one session reaches all the databases of its server."""

from collections.abc import Iterator

from minidb.kernel.binder.scope import Assigner
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import unsupported
from minidb.kernel.parser import ast
from minidb.kernel.session.state import Dialect, SessionState
from minidb.kernel.transactions.snapshots import Snapshot


class MysqlDialect(Dialect):
    def __init__(self, assigner: Assigner | None = None) -> None:
        self.assigner = assigner or Assigner()

    def namespace(self, state: SessionState, snapshot: Snapshot | None) -> Namespace:
        transaction = state.transaction

        def neighbours() -> Iterator[Namespace]:
            for name, history in list(state.database.catalogs.items()):
                yield Namespace(history.at(snapshot, transaction), alias=name)

        catalog = state.history.at(snapshot, transaction)
        return Namespace(catalog, state.settings.schemas, state.database_name, neighbours)

    def database_changed_by(self, statement: ast.Statement, state: SessionState) -> str | None:
        names = state.next_namespace(as_query=False)
        homes = {names.named(name.schema).alias for name in _subjects(statement)}
        if len(homes) > 1:
            raise unsupported("changing several databases in one statement", statement.span)
        return homes.pop() if homes else names.alias


def _subjects(statement: ast.Statement) -> list[ast.TableName]:
    """Return the relations that a statement creates, changes or drops."""
    match statement:
        case ast.Drop(names=names, kind=kind) if kind != "schema":
            return list(names)
        case ast.Truncate(tables=names) | ast.Vacuum(tables=names):
            return list(names)
        case ast.CreateTable(table=name) | ast.CreateTableAs(table=name) | ast.CreateIndex(table=name):
            return [name]
        case ast.Alter(name=name) | ast.Comment(name=name) | ast.CreateSequence(sequence=name):
            return [name]
    return []
