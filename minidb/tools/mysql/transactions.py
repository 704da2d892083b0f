"""The transactions that MySQL's clients expect, made out of the engine's.

    in PostgreSQL                           here
    an error dooms the transaction          it undoes only its statement, unless it says "try again"
    a transaction starts with BEGIN         or with any statement, if autocommit is off
    CREATE and DROP can be rolled back      they first commit what is open, and so does BEGIN
    SET can be rolled back                  it cannot

The engine is told none of this. Each statement of a transaction simply runs under a savepoint of its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.session.blocks import TransactionStatus
from minidb.kernel.session.session import Session
from minidb.tools.mysql.errors import Number, number_of

BEGIN, COMMIT, ROLLBACK = ast.Begin(span=NOWHERE), ast.Commit(span=NOWHERE), ast.Rollback(span=NOWHERE)
_NO_NAME = ast.Name("", span=NOWHERE)  # no client can spell it
_SAVE = ast.Savepoint("SAVEPOINT", _NO_NAME, span=NOWHERE)
_UNDO = ast.Savepoint("ROLLBACK", _NO_NAME, span=NOWHERE)
_RELEASE = ast.Savepoint("RELEASE", _NO_NAME, span=NOWHERE)


class Transactions:
    def __init__(self, engine: Session) -> None:
        self._engine = engine
        self._next_modes: ast.SetTransaction | None = None
        self._unsaved: dict[str, ast.Set] = {}  # the settings that a rollback would put back

    @property
    def is_open(self) -> bool:
        return self._engine.status is not TransactionStatus.IDLE

    def start(self, begin: ast.Begin | None) -> None:
        """Unless one is open. Without `begin` it lasts for one statement."""
        if not self.is_open:
            modes, self._next_modes = self._next_modes, None
            for statement in filter(None, [modes, begin]):
                self._engine.execute(statement)

    def control(self, statement: ast.TransactionControl) -> None:
        try:
            self._control(statement)
        finally:
            for setting in list(self._unsaved.values()):
                self._engine.execute(setting)
            self._engine.sync()
            if not self.is_open:
                self._unsaved.clear()

    def _control(self, statement: ast.TransactionControl) -> None:
        match statement:
            case ast.Begin():
                self.control(COMMIT)
                self.start(statement)
            case ast.SetTransaction(as_default=True):
                for name, value in ("isolation", statement.isolation), ("read_only", statement.read_only):
                    if value is not None:
                        self.set(f"default_transaction_{name}", str(value))
            case ast.SetTransaction() if self.is_open:
                raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, "SET TRANSACTION must come before its transaction")
            case ast.SetTransaction():
                self._next_modes = statement
            case ast.Savepoint(verb="ROLLBACK" | "RELEASE"):
                with self.alone(then=None):  # which releases every later savepoint, and so ours
                    self._engine.execute(statement)
            case _ if self.is_open:
                self._engine.execute(statement)

    def set(self, name: str, value: str | None) -> None:
        setting = ast.Set(ast.Name(name, span=NOWHERE), value, span=NOWHERE)
        with self.alone():
            self._engine.execute(setting)
        if self.is_open:
            self._unsaved[name] = setting

    @contextmanager
    def alone(self, then: ast.Savepoint | None = _RELEASE) -> Iterator[None]:
        """What runs in here succeeds or fails on its own."""
        if was_open := self.is_open:
            self._engine.execute(_SAVE)
        try:
            yield
        except Exception as error:
            if not was_open:
                self._engine.fail()
            elif isinstance(error, SqlError) and number_of(error) is Number.DEADLOCK:
                self.control(ROLLBACK)
            else:
                self._engine.execute(_UNDO)
                self._engine.execute(_RELEASE)
            raise
        if was_open and then:
            self._engine.execute(then)
        self._engine.sync()
