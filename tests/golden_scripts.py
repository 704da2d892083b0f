r"""Golden scripts: SQL tests that read like a REPL transcript, and run on minidb and on PostgreSQL alike.

    # A comment.
    > SELECT 1 AS a,
    .        NULL::text AS b;
    a int4 | b text
    1 | NULL

A statement's output runs to the next blank line, comment or prompt. It is a header and rows, a command tag, or
`ERROR` and a SQLSTATE. A value that could be misread, such as an empty string, is quoted as in JSON. The prompts
`c1>` and `c2>` give statements to separate sessions, and lines that start with `<` are the data of COPY FROM STDIN.

A statement that waits for another session has the output `BLOCKS`. The script goes on, and `c2> ...` later asks what
has become of it.
"""

import difflib
import json
import re
import select
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg
from attrs import Factory, define
from psycopg.pq import DiagnosticField, ExecStatus

from minidb.kernel.errors import SqlError
from minidb.kernel.session.state import Client

FOLDER = Path(__file__).parent / "golden"
PROMPT = re.compile(r"(c\d+)?> (.*)")
MISREADABLE = re.compile(r'^$|^NULL$|^[\s"#]|^(c\d+>|[>.<])( |$)|\s$|(^| )\|( |$)|[\x00-\x1f\x7f]')
ORDERED = re.compile(r"\bORDER\s+BY\b|^\s*EXPLAIN\b", re.IGNORECASE)


@define
class Step:
    line_number: int
    session: str
    sql: str
    source: list[str]
    """The script's own lines, from the end of the previous output to the start of this one."""
    copy_data: str = ""
    expected: list[str] = Factory(list)


def read_script(path):
    steps, pending = [], []
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        if prompt := PROMPT.fullmatch(line):
            steps.append(Step(number, prompt[1] or "", prompt[2], [*pending, line]))
            pending = []
        elif not line or line.startswith("#"):
            pending.append(line)
        elif pending or not steps:
            raise ValueError(f"{path}:{number}: this line belongs to no statement")
        elif line[:2] in (". ", ".") and not steps[-1].expected:
            steps[-1].sql += "\n" + line[2:]
            steps[-1].source.append(line)
        elif line[:2] in ("< ", "<") and not steps[-1].expected:
            steps[-1].copy_data += line[2:] + "\n"
            steps[-1].source.append(line)
        else:
            steps[-1].expected.append(line)
    return steps


def has_oracle(path):
    """Scripts in the folder `minidb` show what PostgreSQL cannot vouch for, such as plans and missing features."""
    return path.resolve().parent != (FOLDER / "minidb").resolve()


def agrees(step, output):
    if ORDERED.search(step.sql):
        return output == step.expected
    return output[:1] == step.expected[:1] and sorted(output) == sorted(step.expected)


def differences(path, run):
    """Run a script, and report on each statement whose output is not the expected one."""
    reports = []
    for step in read_script(path):
        output, message = run(step)
        if not agrees(step, output):
            diff = difflib.unified_diff(step.expected, output, "expected", "got", lineterm="")
            reports.append("\n".join([f"{path}:{step.line_number}", step.sql, *diff, message]))
    return reports


def show_value(text):
    if text is None:
        return "NULL"
    return json.dumps(text, ensure_ascii=False) if MISREADABLE.search(text) else text


def show_table(fields, rows):
    header = " | ".join(f"{show_value(name)} {type_name}" for name, type_name in fields)
    return [header or "(no columns)", *(" | ".join(map(show_value, row)) or "()" for row in rows)]


def show_copied(piece):
    return show_value(bytes(piece).decode().removesuffix("\n"))


class ScriptClient(Client):
    """The front end of a script's sessions. It holds the input and the output of the step that is running."""

    def __init__(self):
        self.copy_data, self.output = "", []

    def notify(self, notice):
        pass

    def copy_in(self, path, shape):
        return [self.copy_data.encode()]

    def copy_out(self, path, shape, pieces):
        self.output.extend([show_copied(piece) for piece in pieces])

    def deallocate(self, name):
        pass


def show_minidb_result(result, settings):
    types, rows = [field.type.in_session(settings) for field in result.fields or ()], []
    for batch in result:
        columns = [column.to_list() for column in batch.columns]
        for row in range(len(batch)):
            cells = zip(types, columns, strict=True)
            rows.append([None if values[row] is None else kind.format(values[row]) for kind, values in cells])
    if result.fields is None:
        return [result.tag]
    return show_table([(field.name, field.type.short_name) for field in result.fields], rows)


def interleaved(run, is_blocked, threads):
    """Run the steps of named sessions on threads. After each step, every session is either idle or blocked."""
    pending = {}

    def run_or_block(step):
        if not step.session:
            return run(step)
        if step.sql != "...":
            assert step.session not in pending, f"line {step.line_number}: ask for the blocked statement's end first"
            pending[step.session] = threads.submit(run, step)
        for _ in range(2):  # one that ends may let go of another that was looked at already
            for session, outcome in pending.items():
                while wait([outcome], 0.002).not_done and not is_blocked(session):
                    pass
        return pending.pop(step.session).result() if pending[step.session].done() else (["BLOCKS"], "")

    return run_or_block


@contextmanager
def minidb_runner(**options):
    """A function that runs a step in a new database, and gives its output and the message of any error."""
    from minidb.kernel.session.database import Database  # recording from PostgreSQL works even while minidb is broken
    from minidb.kernel.session.session import Session

    with ExitStack() as stack:
        database = stack.enter_context(closing(Database()))
        clients, sessions = {}, {}

        def run(step):
            if step.session not in sessions:
                clients[step.session] = ScriptClient()
                session = Session(database, clients[step.session], options=options)
                sessions[step.session] = closers.enter_context(closing(session))
            session, client = sessions[step.session], clients[step.session]
            client.copy_data, client.output = step.copy_data, []
            try:
                for result in session.run(step.sql):
                    client.output.extend(show_minidb_result(result, session.settings))
            except SqlError as error:
                return [*client.output, f"ERROR {error.state}"], error.render(step.sql)
            return client.output, ""

        def is_blocked(name):
            session = sessions.get(name)
            return (
                session
                and session.is_waiting
                and not (session.settings.lock_timeout or session.settings.statement_timeout)
            )

        closers = stack.enter_context(ExitStack())
        threads = stack.enter_context(ThreadPoolExecutor(8))
        stack.callback(lambda: [session.cancel() for session in sessions.values()])
        yield interleaved(run, is_blocked, threads)


def show_postgres_result(result):
    if result.status == ExecStatus.FATAL_ERROR:
        return [f"ERROR {result.error_field(DiagnosticField.SQLSTATE).decode()}"]
    if result.status != ExecStatus.TUPLES_OK:
        return [result.command_status.decode()] if result.command_status else []
    columns = range(result.nfields)
    fields = [(result.fname(i).decode(), type_name(result.ftype(i))) for i in columns]
    rows = [[result.get_value(row, i) for i in columns] for row in range(result.ntuples)]
    return show_table(fields, [[None if value is None else value.decode() for value in row] for row in rows])


def next_result(libpq):
    """`get_result` alone would keep other threads from running while it waits."""
    while libpq.is_busy():
        select.select([libpq.socket], [], [])
        libpq.consume_input()
    return libpq.get_result()


def type_name(oid):
    """As pg_type has it. psycopg finds an array's oid under its element."""
    found = psycopg.postgres.types[oid]
    return "_" * (oid == found.array_oid) + found.name.strip('"')


def run_on_postgres(libpq, step):
    output, message = [], ""
    libpq.send_query(step.sql.encode())
    while (result := next_result(libpq)) is not None:
        if result.status == ExecStatus.COPY_IN:
            libpq.put_copy_data(step.copy_data.encode())
            libpq.put_copy_end()
        elif result.status == ExecStatus.COPY_OUT:
            while (piece := libpq.get_copy_data(0))[0] > 0:
                output.append(show_copied(piece[1]))
        else:
            output += show_postgres_result(result)
            message = result.error_message.decode()
    return output, message


@contextmanager
def postgres_runner(address):
    """Like `minidb_runner`. It empties the database at `address` first."""
    with ExitStack() as stack:
        watcher = stack.enter_context(psycopg.connect(address, autocommit=True))
        watcher.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        sessions, process_ids = {}, {}

        def run(step):
            if step.session not in sessions:
                # With so short a timeout, as in minidb, whoever closes a circle of waits is the one that fails.
                connection = psycopg.connect(address, autocommit=True, options="-c deadlock_timeout=1ms")
                sessions[step.session] = closers.enter_context(closing(connection))
                process_ids[step.session], connection.pgconn.nonblocking = connection.info.backend_pid, 0
            return run_on_postgres(sessions[step.session].pgconn, step)

        def is_blocked(name):
            query = "SELECT FROM pg_locks WHERE pid = %s AND waitstart < clock_timestamp() - interval '60ms'"
            return watcher.execute(query, [process_ids.get(name, 0)]).rowcount > 0

        closers = stack.enter_context(ExitStack())
        threads = stack.enter_context(ThreadPoolExecutor(8))
        stack.callback(lambda: [connection.cancel() for connection in sessions.values()])
        yield interleaved(run, is_blocked, threads)
