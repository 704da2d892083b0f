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

from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.executor.result import Result
from minidb.kernel.memory_tracker import MemoryTracker
from minidb.kernel.parser import ast
from minidb.kernel.parser.lexer import Lexer
from minidb.kernel.parser.parser import parse
from minidb.kernel.session import explain  # noqa: F401 - it registers EXPLAIN
from minidb.kernel.session.commands import describe, run_command
from minidb.kernel.session.database import DEFAULT_DATABASE, Database
from minidb.kernel.session.execution import Execution, Work
from minidb.kernel.session.prepared import Prepared, StatementCache, make_plan
from minidb.kernel.session.state import Client, Dialect, SessionState
from minidb.kernel.session.transaction_block import TransactionBlock, TransactionStatus
from minidb.kernel.settings import Settings
from minidb.kernel.transactions.transactions import StaleError
from minidb.kernel.types.base import SqlType, TypedValue


class Session:
    cache_class = StatementCache

    def __init__(
        self,
        database: Database,
        client: Client | None = None,
        user: str = "minidb",
        options: Mapping[str, str] | None = None,
        database_name: str = DEFAULT_DATABASE,
        dialect: Dialect | None = None,
    ) -> None:
        """`options` are the settings that the session starts with."""
        self.state = SessionState(database, client or Client(), dialect or Dialect(), user, options or {})
        self.state.connect(database_name)
        self.block = TransactionBlock(self.state)
        self._cache = self.cache_class(self.state)

    def run(
        self, source: str | Prepared, parameters: Sequence[TypedValue] = (), commit: bool = True
    ) -> Iterator[Result]:
        """The life of a statement: parse, bind, plan, execute and commit. This yields a result for each statement."""
        # 1. Parse: the text becomes syntax trees. A prepared statement has been through this step already.
        statements = self._cache.statements(source, self.parse) if isinstance(source, str) else [source]

        for statement in statements:
            result = None
            with Execution(self.block, statement, parameters, self.execute) as execution:
                while result is None:
                    try:
                        if not statement.has_plan:  # BEGIN, SET, CREATE TABLE and so on
                            result = run_command(statement.tree, execution)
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
        with Work(self.block):
            return parse(sql, self.state.settings.enable_insert_shortcut, lexer_class)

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
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def database_name(self) -> str:
        return self.state.database_name

    @property
    def is_waiting(self) -> bool:
        """Whether its statement is waiting for another transaction. Any thread may ask."""
        transaction = self.state.transaction
        return transaction is not None and transaction.is_waiting

    def on_wait(self, call: Callable[[], None]) -> None:
        """Have a function called before each wait for another transaction, and now and then during the wait."""
        self.state.on_wait = call

    def names(self, as_query: bool = True) -> Namespace:
        """Return the catalog as the next statement would see it. `as_query` fixes the transaction's snapshot."""
        return self.state.next_namespace(as_query)

    def memory_tracker(self) -> MemoryTracker:
        """Under this tracker, the rows that a front end keeps count as a statement's memory does."""
        return MemoryTracker(self.settings.max_query_memory, self.state.database.memory.charge)

    def cancel(self) -> None:
        """Stop the running statement. Any thread may call this."""
        self.state.interrupts.canceled = True

    def fail(self) -> None:
        """Treat the transaction as if a statement had failed in it."""
        self.block.fail()

    def close(self) -> None:
        self.block.status = TransactionStatus.IDLE
        self.block.end(commit=False)
        self.state.database.disconnect(self.state)
