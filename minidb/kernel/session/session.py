"""A session: one client's settings and transaction. Every statement enters the database through `Session.run`.

    >>> session = Session(Database())
    >>> for result in session.run("CREATE TABLE t (a int); INSERT INTO t VALUES (7), (8); SELECT a + 1 FROM t"):
    ...     print([batch.column(0).to_list() for batch in result], result.tag)
    [] CREATE TABLE
    [] INSERT 0 2
    [[8, 9]] SELECT 2

A client that runs one statement many times can take the steps apart. It calls `parse` and `prepare` once, then
`execute` as often as it likes, and then `commit_implicit`. PostgreSQL's extended protocol works in this way.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.lexer import Lexer
from minidb.kernel.parser.parser import parse
from minidb.kernel.session import explain  # noqa: F401 - it registers EXPLAIN
from minidb.kernel.session.commands import describe, start_command
from minidb.kernel.session.database import DEFAULT_DATABASE, Database
from minidb.kernel.session.execution import Execution, Work
from minidb.kernel.session.prepared import Prepared, StatementCache, make_plan
from minidb.kernel.session.state import Client, SessionState
from minidb.kernel.session.transaction_block import TransactionBlock, TransactionStatus
from minidb.kernel.transactions.transactions import StaleError
from minidb.kernel.types.base import SqlType, TypedValue

SHOWN_QUERY_LENGTH = 1024

AT_CLOSE: list[Callable[["Session"], None]] = []
"""Extension point: functions that clear up after a session, once its last transaction has been rolled back."""


class Session(SessionState):
    cache_class = StatementCache

    def __init__(
        self,
        database: Database,
        client: Client | None = None,
        user: str = "minidb",
        options: Mapping[str, str] | None = None,
        database_name: str = DEFAULT_DATABASE,
        login_oid: int = 0,
    ) -> None:
        """`options` are the settings that the session starts with."""
        super().__init__(database, client or Client(), user, options or {}, login_oid)
        self.block = TransactionBlock(self)
        self.connect(database_name)
        self._cache = self.cache_class(self)
        try:
            Guard.installed.connected(self)
        except BaseException:
            database.disconnect(self)
            raise

    def run(
        self,
        source: str | Prepared,
        parameters: Sequence[TypedValue] = (),
        commit: bool = True,
        execution_class: Callable[..., Execution] = Execution,
    ) -> Iterator[Result]:
        """The life of a statement: parse, bind, plan, execute and commit. This yields a result for each statement."""
        self.query = (source if isinstance(source, str) else source.text or self.query)[:SHOWN_QUERY_LENGTH]
        # 1. Parse: the text becomes syntax trees. A prepared statement has been through this step already.
        statements = self._cache.statements(source, self.parse) if isinstance(source, str) else [source]

        for statement in statements:
            result = None
            with execution_class(self.block, statement, parameters) as execution:
                while result is None:
                    try:
                        if not statement.has_plan:  # BEGIN, SET, CREATE TABLE and so on
                            result = start_command(statement.tree, execution)
                            break

                        context = execution.new_context()  # its snapshot says which tables and rows can be seen
                        plan = self._cache.plan(statement, context, execution.scope)
                        if plan is None:
                            # 2. Bind: every name gets its meaning, and every expression its type.
                            bound = bind_statement(statement.tree, execution.scope(context))
                            # 3. Plan: the planner rewrites the logical plan, and chooses operators for it.
                            plan = make_plan(statement, bound, context)

                        # 4. Execute: a write runs to its end now. A query runs as the caller reads its rows.
                        result = execution.start(plan, context)
                    except StaleError as error:  # another transaction has just redefined one of its tables
                        execution.start_again(error)

            result.is_last = statement is statements[-1]
            yield result

        # 5. Commit, unless BEGIN has opened a transaction that goes on.
        if commit:
            self.block.commit_implicit()

    # The same steps, one at a time

    def parse(self, sql: str, lexer_class: type[Lexer] = Lexer) -> list[ast.Statement]:
        """A front end may have a lexer of its own, such as one that reads `?` as a parameter."""
        self.query = sql[:SHOWN_QUERY_LENGTH]
        with Work(self.block):
            return parse(sql, self.settings.enable_insert_shortcut, lexer_class)

    def prepare(self, tree: ast.Statement, parameter_types: Sequence[SqlType] = ()) -> Prepared:
        """Find the types that a statement takes and the columns that it gives, without running it."""
        with Work(self.block):
            self.block.check_not_failed(tree)
            return describe(tree, parameter_types, self.block)

    def execute(self, statement: ast.Statement | Prepared, parameters: Sequence[TypedValue] = ()) -> Result:
        """Run one statement, and leave its transaction open."""
        prepared = statement if isinstance(statement, Prepared) else Prepared(statement)
        (result,) = self.run(prepared, parameters, commit=False)
        return result

    def commit_implicit(self) -> None:
        """Commit the transaction, unless it was opened by BEGIN. At SERIALIZABLE the commit may fail."""
        self.block.commit_implicit()

    # What a front end needs besides

    @property
    def status(self) -> TransactionStatus:
        return self.block.status

    @property
    def is_waiting(self) -> bool:
        """Whether its statement is waiting for another transaction. Any thread may ask."""
        transaction = self.transaction
        return transaction is not None and transaction.is_waiting

    def fail(self) -> None:
        """Treat the transaction as if a statement had failed in it."""
        self.block.fail()

    def close(self) -> None:
        self.block.status = TransactionStatus.IDLE
        self.block.end(commit=False)
        for hook in AT_CLOSE:
            hook(self)
        self.database.disconnect(self)
        self.prepared_statements.clear()
        self._cache = StatementCache(self)  # this frees the cached plans now, and not at the next garbage collection
