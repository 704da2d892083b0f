"""Running one untrusted statement, so that it can harm nothing and learn nothing.

The statement runs in a session of its own, which has logged in as a role with few privileges and cannot change its
limits. A query shares a database with other queries, since none of them may write. Any other statement gets a database
that is thrown away afterwards. All of this happens in a child process, which is replaced if it hangs or dies.
"""

import multiprocessing
import signal
from contextlib import closing, suppress
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from minidb.features import load_features
from minidb.features.roles.role import role_named
from minidb.features.views.grammar import CreateView
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.platform.processes import Connection
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.types.base import Column

QUERY, WRITE, VIEW = "a query", "an INSERT, UPDATE or DELETE", "a CREATE VIEW"
KINDS = {ast.Query: QUERY, ast.Insert: WRITE, ast.Update: WRITE, ast.Delete: WRITE, CreateView: VIEW}
RESULT = "the result"
DECIMAL_PLACES = 6
BYTES_PER_VALUE = 64
"""Roughly what Python needs for a value in a row, apart from its text."""
GRACE_SECONDS = 10
"""How long after its time limit a statement may take to stop, before its process is killed."""

_USER_SCHEMAS = "SELECT quote_ident(nspname) FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'"
_USER_RELATIONS = """
    SELECT format('%I.%I', table_schema, table_name) FROM information_schema.tables
    WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
"""
_READER, _WRITER = "homework_reader", "homework_writer"
_ROLES = f"CREATE USER {_READER}; CREATE USER {_WRITER} IN ROLE {_READER}"
_GRANTS = f"""
    GRANT USAGE ON SCHEMA {{0}} TO {_READER};
    GRANT SELECT ON ALL TABLES IN SCHEMA {{0}} TO {_READER};
    GRANT CREATE ON SCHEMA {{0}} TO {_WRITER};
    GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {{0}} TO {_WRITER};
    GRANT USAGE ON ALL SEQUENCES IN SCHEMA {{0}} TO {_WRITER};
"""

Row: TypeAlias = tuple[str | None, ...]
DataSet: TypeAlias = tuple[str, ...]
"""The scripts that fill a database."""


class Rows(NamedTuple):
    columns: list[str]
    rows: list[Row]


Outcome: TypeAlias = dict[str, Rows]
"""A query's rows, under the name `RESULT`. After any other statement, the rows of every table and view."""


class Limits(NamedTuple):
    seconds: float = 5
    megabytes: int = 128


class AnswerError(Exception):
    """A statement gave no outcome. The message may quote the data that it ran on."""


class Sandbox:
    """The parent's side. It starts the child process when that is first needed."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._process: multiprocessing.process.BaseProcess | None = None

    def run(self, data: DataSet, statement: str | ast.Query, kind: str) -> Outcome:
        """Run a statement, which must be of this kind, on a data set."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")  # a forked child would have a copy of the references
            self._pipe, childs_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(childs_end, self.limits), daemon=True)
            self._process.start()
            childs_end.close()
        try:
            self._pipe.send((data, statement, kind))
            reply: Outcome | AnswerError | None = self._pipe.recv()  # loading the instructor's data has no time limit
            if reply is None:
                if not self._pipe.poll(self.limits.seconds + GRACE_SECONDS):
                    raise TimeoutError
                reply = self._pipe.recv()
        except (EOFError, OSError) as error:
            self.close()
            cause = "ran out of time" if isinstance(error, TimeoutError) else "ended the process that ran it"
            raise AnswerError(f"The statement {cause}.") from None
        if isinstance(reply, AnswerError):
            raise reply
        return reply

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def only_statement(statements: list[ast.Statement]) -> ast.Statement:
    if len(statements) != 1:
        hint = 'Remove any others, and check the "-- Question" line below it.'
        raise AnswerError(f"An answer must be one statement, but this has {len(statements)}. {hint}")
    return statements[0]


# The rest runs in the child process.


class LockedSession(Session):
    """A role may lift its own time limit, even from inside a query with `set_config`. In this session it may not."""

    def set(self, name: str | None, value: str | None, local: bool) -> None:
        if name != "search_path":  # the instructor's functions may set this one, and it guards nothing
            raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, "an answer may not change settings")
        super().set(name, value, local)


def _serve(pipe: Connection, limits: Limits) -> None:
    """For each request, send None once the data is loaded, and then the outcome. An error takes the place of either."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends this process
    load_features()
    unchanged: dict[DataSet, Database] = {}
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            data, statement, kind = pipe.recv()
            try:
                if data not in unchanged:
                    unchanged[data] = _load(data, limits)
                pipe.send(None)
                if kind == QUERY:
                    pipe.send(_run(unchanged[data], statement, kind, limits))
                else:
                    with closing(unchanged.pop(data)) as database:
                        pipe.send(_run(database, statement, kind, limits))
            except AnswerError as error:
                pipe.send(error)


def _load(data: DataSet, limits: Limits) -> Database:
    """Make a database as the administrator. This is the only SQL that runs with the administrator's privileges."""
    database = Database(max_memory=4 * limits.megabytes * 2**20)
    with closing(Session(database, options={"max_parallel_workers_per_gather": "0"})) as session:
        for script in (*data, _ROLES):
            _run_script(session, script)
        for (schema,) in _fetch(session, _USER_SCHEMAS, limits).rows:
            _run_script(session, _GRANTS.format(schema))
        _run_script(session, "COMMIT")  # in case the setup has a BEGIN and no COMMIT
    return database


def _run_script(session: Session, script: str) -> None:
    try:
        for result in session.run(script):
            for _ in result:  # a query such as SELECT setval(...) runs only as its rows are read
                pass
    except SqlError as error:
        raise AnswerError(f"The data does not load.\n{error.render(script)}") from None


def _log_in(database: Database, kind: str, limits: Limits) -> Session:
    """Unlike SET ROLE, a login cannot be undone by RESET ROLE or SET SESSION AUTHORIZATION."""
    role = role_named(_READER if kind == QUERY else _WRITER, database.versions_of("minidb").at())
    assert role is not None
    settings = {
        "statement_timeout": str(max(round(limits.seconds * 1000), 1)),
        "max_query_memory": f"{limits.megabytes}MB",
        "max_parallel_workers_per_gather": "0",
        "default_transaction_read_only": str(kind == QUERY),
    }
    return LockedSession(database, user=role.name, options=settings, login_oid=role.oid)


def _run(database: Database, statement: str | ast.Query, kind: str, limits: Limits) -> Outcome:
    sql = statement if isinstance(statement, str) else ""
    try:
        with closing(_log_in(database, kind, limits)) as session:
            tree = only_statement(session.parse(statement)) if isinstance(statement, str) else statement
            if KINDS.get(type(tree)) != kind:
                raise AnswerError(f"This question asks for {kind}.")
            result = session.execute(tree)
            if kind == QUERY:
                return {RESULT: _rows(result, limits)}
            session.commit_implicit()
            # The role reads these too, because a student's view can call any function that its reader may call.
            sql = ""
            names = [str(name) for (name,) in _fetch(session, _USER_RELATIONS, limits).rows]
            return {name.removeprefix("public."): _fetch(session, f"SELECT * FROM {name}", limits) for name in names}
    except SqlError as error:
        if error.state == SqlState.OUT_OF_MEMORY:
            error.hint = "Look for a missing join condition or an endless recursion."  # the usual hint is to use SET
        raise AnswerError(error.render(sql)) from None


def _fetch(session: Session, query: str, limits: Limits) -> Rows:
    return _rows(session.execute(session.parse(query)[0]), limits)


def _rows(result: Result, limits: Limits) -> Rows:
    """Read a result. The engine does not count rows that only pass through it, so this does."""
    rows: list[Row] = []
    room = limits.megabytes * 2**20
    for batch in result:
        columns = []
        room -= len(batch) * BYTES_PER_VALUE * (1 + len(batch.columns))
        for column in batch.columns:
            if room >= 0:
                columns.append(_texts(column))
                room -= sum(len(text) for text in columns[-1] if text)
        if room < 0:
            raise AnswerError(f"The rows take more than {limits.megabytes} MB. Is a join condition missing?")
        rows += zip(*columns, strict=True) if columns else [()] * len(batch)
    return Rows([field.name for field in result.fields or ()], rows)


def _texts(column: Column) -> list[str | None]:
    """Values are compared as text, in which equal numbers of different types are spelled alike."""
    texts = [value.decode() for value in column.type.format_all(column).tolist()]
    if column.type.short_name in ("numeric", "float4", "float8"):
        texts = [f"{Decimal(text):z.{DECIMAL_PLACES}f}".rstrip("0").rstrip(".") for text in texts]
    elif column.type.short_name == "bpchar":
        texts = [text.rstrip(" ") for text in texts]
    return column.with_none(texts)
