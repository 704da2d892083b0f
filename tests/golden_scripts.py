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
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg
from attrs import Factory, define
from psycopg.conninfo import make_conninfo
from psycopg.pq import DiagnosticField, ExecStatus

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


def show_result(result):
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


def run_over_libpq(libpq, step):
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
            output += show_result(result)
            message = result.error_message.decode()
    return output, message


@contextmanager
def socket_runner(address, is_waiting, **options):
    """A function that runs a step on a server, and gives its output and the message of any error.

    `is_waiting` is given the process id of a session, and says whether that is waiting for a lock.
    """
    settings = " ".join(f"-c {name}={value}" for name, value in options.items())
    with ExitStack() as stack:
        sessions, process_ids = {}, {}

        def run(step):
            if step.session not in sessions:
                connection = psycopg.connect(address, autocommit=True, options=settings)
                sessions[step.session] = closers.enter_context(closing(connection))
                process_ids[step.session], connection.pgconn.nonblocking = connection.info.backend_pid, 0
            return run_over_libpq(sessions[step.session].pgconn, step)

        closers = stack.enter_context(ExitStack())
        threads = stack.enter_context(ThreadPoolExecutor(8))
        stack.callback(lambda: [connection.cancel_safe() for connection in sessions.values()])
        yield interleaved(run, lambda name: is_waiting(process_ids.get(name, 0)), threads)


@contextmanager
def postgres_runner(address):
    """Run steps on PostgreSQL. This empties the database at `address` first."""
    with psycopg.connect(address, autocommit=True) as watcher:
        watcher.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")

        def is_waiting(process_id):
            query = "SELECT FROM pg_locks WHERE pid = %s AND waitstart < clock_timestamp() - interval '60ms'"
            return watcher.execute(query, [process_id]).rowcount > 0

        # With so short a timeout, as in minidb, whoever closes a circle of waits is the one that fails.
        with socket_runner(address, is_waiting, deadlock_timeout="1ms") as run:
            yield run


@contextmanager
def minidb_runner(**options):
    """Run steps on a new minidb server, through the same client as on PostgreSQL."""
    from minidb.features import load_features  # recording from PostgreSQL works even while minidb is broken
    from minidb.kernel.session.database import Database
    from minidb.tools.server.server import Server

    load_features()
    with closing(Database()) as database, Server(database, port=0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def is_waiting(process_id):
            """minidb has no pg_locks, so this alone looks inside. A wait that has a timeout will end by itself."""
            return any(
                session.is_waiting and not (session.settings.lock_timeout or session.settings.statement_timeout)
                for session in server.sessions()
                if session.number == process_id
            )

        address = make_conninfo(host="127.0.0.1", port=server.port, user="minidb", password=server.password)
        with socket_runner(address, is_waiting, **options) as run:
            yield run
