"""Runs MySQL's statements on a session of the engine, and remembers what MySQL lets a client ask about afterwards."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NoReturn

from attrs import evolve

from minidb.features.copy.clients import CopyShape
from minidb.features.databases import DropDatabase
from minidb.features.drivers import Deallocate
from minidb.features.python_values import python_parameter
from minidb.features.temporary.schema import DropTemporary
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.errors import Notice, SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.interrupts import checking
from minidb.kernel.parser import ast
from minidb.kernel.session.database import DEFAULT_DATABASE, Database
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import Session
from minidb.kernel.types.base import Category, Field, TypedValue
from minidb.kernel.types.integers import BIGINT
from minidb.tools.mysql import dialect, duplicates  # noqa: F401 - duplicates registers
from minidb.tools.mysql.databases import MysqlDialect, mysql_names
from minidb.tools.mysql.dialect import Statement
from minidb.tools.mysql.dialect.nodes import Kill, Listing, LockTables, SetVariables, Steps, Tree, Use
from minidb.tools.mysql.errors import Number, message_of, number_of
from minidb.tools.mysql.listings import Lister, Message
from minidb.tools.mysql.schema import Definer, table_options
from minidb.tools.mysql.storing import MysqlAssigner
from minidb.tools.mysql.transactions import BEGIN, COMMIT, ROLLBACK, Transactions
from minidb.tools.mysql.translation import results  # noqa: F401 - it registers
from minidb.tools.mysql.translation.conversions import CONNECTION_COLLATION
from minidb.tools.mysql.variables import SERVER_VERSION, Variables

MOST_MESSAGES = 64
_DEPENDS_ON_TYPES = (
    *(SqlState.AMBIGUOUS_FUNCTION, SqlState.UNDEFINED_FUNCTION),
    *(SqlState.DATATYPE_MISMATCH, SqlState.CANNOT_COERCE),
)


class MysqlSession(MysqlDialect):
    def __init__(
        self,
        database: Database,
        user: str,
        database_name: str = DEFAULT_DATABASE,
        client_set: str = "utf8mb4",
        number: int = 0,
        kill: Callable[[int, bool], None] = lambda connection, only_query: None,
        counts_found_rows: bool = False,
        login_oid: int = 0,
    ) -> None:
        """An UPDATE counts the rows that it changed, or with `counts_found_rows` all that it matched."""
        self._database, self._number, self._kill = database, number, kill
        self.assigner = self._assigner = MysqlAssigner(counts_found_rows)
        self.engine = Session(database, self, user, None, database_name, login_oid)
        self._client_set = client_set
        self._start()

    def _start(self) -> None:
        self.variables = Variables(self.engine, self._client_set)
        self.transactions = Transactions(self.engine, self.variables)
        self.messages: list[Message] = []
        self.row_count = self.insert_id = self._last_drawn = 0

    def reset(self) -> None:
        """Make it as new, for the next user of a pool."""
        self.transactions.unlock()
        self.transactions.control(ROLLBACK)
        with self.transactions.alone():
            self.engine.execute(DropTemporary(span=ROLLBACK.span))
            self.engine.execute(ast.Reset(None, span=ROLLBACK.span))
        self._start()

    def close(self) -> None:
        try:
            self.transactions.unlock()
        finally:
            self.engine.close()

    def parse(self, text: bytes) -> list[Statement]:
        self.engine.restart_timeout()
        with checking(self.engine.interrupts.check):
            return dialect.parse(text, self.variables.client_encoding, self.engine.settings.enable_insert_shortcut)

    def prepare(self, statement: Statement) -> Statement:
        """The types of the parameters come only with their values, so what hangs on them is left until then."""
        if not isinstance(tree := statement.tree, ast.Plannable):
            return statement
        known = self._parameters(statement, [python_parameter(None)] * statement.placeholders.count("?"))
        try:
            with self.transactions.alone():
                prepared = self.engine.prepare(tree, [value.type for value in known])
        except SqlError as error:
            if "?" not in statement.placeholders or error.state not in _DEPENDS_ON_TYPES:
                raise
            prepared = Prepared(tree)
        return evolve(statement, prepared=prepared, database=self.engine.database_name)

    @contextmanager
    def running(self, statement: Statement, values: Sequence[TypedValue] = ()) -> Iterator[Result]:
        """Read the rows inside the `with`. Only at its end is the statement done, and perhaps committed."""
        tree, parameters = statement.tree, self._parameters(statement, values)
        if not (isinstance(tree, Listing) and tree.subject in ("warnings", "errors")):
            self.messages = []
        self._assigner.start(self.variables.zero_draws)
        is_definition = isinstance(tree, Steps | ast.Definition)
        joins_transaction = isinstance(tree, Steps) and tree.is_temporary and self.transactions.is_open
        if isinstance(tree, ast.Plannable | ast.Explain | ast.Savepoint):
            self.transactions.start(None if self.variables.autocommit else BEGIN)
        elif (is_definition and not joins_transaction) or isinstance(tree, ast.Vacuum):
            self.transactions.control(COMMIT)
        if isinstance(tree, ast.Query):
            self.transactions.before_query(tree)
        if self._run_on_session(tree, parameters):
            yield (result := Result("OK"))
        else:
            with (
                self._in_database(statement.database),
                self.transactions.alone(),
                closing(self._run(statement, parameters)) as result,
            ):
                result.fields = statement.labelled(result.fields, self.engine)
                yield result
            if is_definition and not joins_transaction:  # it ran in a transaction if tables are locked
                self.transactions.control(COMMIT)
        self.row_count = -1 if result.fields else (result.row_count or 0) + self._assigner.extra_rows
        drawn, given = (self._assigner.first_drawn, self._assigner.last_given) if result.row_count else (0, 0)
        self.insert_id, self._last_drawn = drawn or given, drawn or self._last_drawn

    def fields_of(self, statement: Statement) -> tuple[Field, ...]:
        return statement.labelled(statement.prepared.fields if statement.prepared else None, self.engine) or ()

    def note_error(self, error: SqlError) -> None:
        self.messages, self.row_count = [("Error", number_of(error).code, message_of(error))], -1

    def _run_on_session(self, tree: Tree, parameters: Sequence[TypedValue]) -> bool:
        """Return whether it is a statement of that kind."""
        match tree:
            case Use(database):
                if self.engine.settings.role_oid and database != self.engine.database_name:
                    raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, "a role can use only its own database")
                self.engine.connect(database)
            case Kill(connection, only_query):
                self._kill(connection, only_query)
            case SetVariables(items):
                for name, value in [(name, self._evaluate(name, node, parameters)) for name, node in items]:
                    self._set(name, value)
            case LockTables(tables):
                names = mysql_names(self.engine)
                for table in tables:
                    names.relation(table.name, table.schema)  # for its error
                self.transactions.lock(tuple(evolve(table, schema=table.schema or names.database) for table in tables))
            case ast.SetTransaction(isolation, read_only, as_default=True):
                for name, mode in ("@@tx_isolation", isolation), ("@@tx_read_only", read_only):
                    if mode is not None:
                        self._set(name, python_parameter(str(mode)))
            case _ if isinstance(tree, ast.TransactionControl):
                self.transactions.control(tree)
            case _:
                return False
        return True

    def _run(self, statement: Statement, parameters: Sequence[TypedValue]) -> Result:
        match tree := statement.tree:
            case Listing():
                return Lister(self._database, mysql_names(self.engine), self.variables, self.messages).run(tree)
            case Deallocate():
                raise unsupported("DEALLOCATE on MySQL's port")
            case DropDatabase(name) if name == self.engine.database_name:
                with self._in_database(DEFAULT_DATABASE):  # the engine drops none that a session is in
                    return self.engine.execute(tree)
        if isinstance(tree, Steps | ast.Definition):
            return Definer(self.engine, parameters, statement.sql).run(tree)
        assert isinstance(tree, ast.Statement)
        if isinstance(tree, ast.Write) and self.transactions.is_open:
            names = mysql_names(self.engine).named(tree.table.table.schema)
            _check_can_roll_back(names.relation(tree.table.table.name, tree.table.table.schema), names.catalog)
        self.transactions.check_sees_latest(tree, parameters)
        what = statement.prepared or tree
        while (result := self.engine.execute(what, parameters)).lost_rows and not result.row_count:
            result.close()  # MySQL would find a row that was deleted and then inserted again while it waited
        return result

    @contextmanager
    def _in_database(self, name: str | None) -> Iterator[None]:
        if name in (None, before := self.engine.database_name):
            yield
            return
        self.engine.connect(str(name))
        try:
            yield
        finally:
            if before in self._database.catalogs:
                self.engine.connect(before)

    # Variables

    def _parameters(self, statement: Statement, values: Sequence[TypedValue]) -> list[TypedValue]:
        """Give a statement what it takes from the session: the collation of literals, and its placeholders' values."""
        self._assigner.sql = statement.sql
        CONNECTION_COLLATION.set(self.variables.literal_collation)
        if statement.placeholders.count("?") != len(values):
            raise SqlError(SqlState.SYNTAX_ERROR, "only a prepared statement can have a ? in it")
        given = iter(values)
        return [next(given) if each == "?" else self._placeholder_value(each) for each in statement.placeholders]

    def _placeholder_value(self, placeholder: str) -> TypedValue:
        if placeholder.startswith("@@"):
            return python_parameter(self.variables.value(placeholder[2:]))
        if placeholder.startswith("@"):
            return self.variables.of_user.get(placeholder) or python_parameter(None)
        numbers = {"connection_id()": self._number, "last_insert_id()": self._last_drawn, "row_count()": self.row_count}
        texts = {"user()": self.engine.settings.session_user, "version()": SERVER_VERSION}
        if placeholder in numbers:
            return TypedValue(BIGINT, numbers[placeholder])
        return python_parameter(texts.get(placeholder, self.engine.database_name))

    def _evaluate(self, name: str, node: ast.Expression, parameters: Sequence[TypedValue]) -> TypedValue | None:
        """None is DEFAULT."""
        match node:
            case ast.Default() if name.startswith("@@"):
                return None
            case ast.ColumnName(word, None) | ast.String(word) | ast.Number(word) if name.startswith("@@"):
                return python_parameter(word)
        query = ast.Query(ast.Select((ast.Target(node, span=node.span),), span=node.span), span=node.span)
        with self.transactions.alone(), closing(self.engine.execute(query, parameters)) as result:
            values = [
                TypedValue(batch.column(0).type, item) for batch in result for item in batch[:2].column(0).to_list()
            ]
        if len(values) != 1:
            raise SqlError(SqlState.CARDINALITY_VIOLATION, "a variable takes exactly one value", node.span)
        return python_parameter(values[0].value) if values[0].type.category is Category.STRING else values[0]

    def _set(self, name: str, value: TypedValue | None) -> None:
        if not name.startswith("@@"):
            assert value is not None
            self.variables.remember(name, value)
            return
        was_autocommit = self.variables.autocommit
        text = None if value is None or value.value is None else value.type.format(value.value)
        if setting := self.variables.change(name[2:], text, to_default=value is None):
            self.transactions.set(*setting)
        if self.variables.autocommit and not was_autocommit:
            self.transactions.control(COMMIT)

    # What the engine asks of a client

    def notify(self, notice: Notice) -> None:
        if notice.state is not SqlState.NO_ACTIVE_SQL_TRANSACTION and len(self.messages) < MOST_MESSAGES:
            level = "Warning" if notice.severity == "WARNING" else "Note"
            self.messages.append((level, Number.OTHER.code, notice.message))

    def copy_in(self, path: str | None, shape: CopyShape) -> NoReturn:
        raise unsupported("COPY on MySQL's port", hint="Use psql's \\copy.")

    def copy_out(self, path: str | None, shape: CopyShape, pieces: Iterable[bytes]) -> None:
        self.copy_in(path, shape)


def _check_can_roll_back(written: CatalogObject, catalog: Catalog) -> None:
    """MariaDB's ROLLBACK would leave such a write in place, and the engine's would undo it."""
    if engine := table_options(written, catalog).get("ENGINE"):
        hint = "Turn autocommit on, or use InnoDB."
        raise unsupported(f"writing to a table of the storage engine {engine} in a transaction", hint=hint)
    for relation in written.relations.values() if isinstance(written, View) else ():
        _check_can_roll_back(catalog.objects[relation.oid], catalog)
