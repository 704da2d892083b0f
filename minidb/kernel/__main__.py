"""The kernel by itself, with no feature and no tool.

    $ echo "SELECT 6 * 7 AS answer" | python -m minidb.kernel
    answer
    42
    SELECT 1

With `--port N` it serves psql and PostgreSQL's drivers instead.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

from minidb.kernel.errors import Notice, SqlError
from minidb.kernel.executor.result import Result
from minidb.kernel.parser.scripts import statement_end
from minidb.kernel.server.access import Authenticator
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.connection import converse
from minidb.kernel.server.listener import LOOPBACK, Listener
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Client
from minidb.kernel.types.base import SqlType


class Terminal(Client):
    def notify(self, notice: Notice) -> None:
        print(f"{notice.severity}: {notice.message}", file=sys.stderr)


def print_result(result: Result) -> None:
    if result.fields is not None:
        print(" | ".join(field.name for field in result.fields))
    for batch in result:
        columns = [[show(column.type, value) for value in column.to_list()] for column in batch.columns]
        for row in zip(*columns, strict=True):
            print(" | ".join(row))
    print(result.tag)


def show(sql_type: SqlType, value: object) -> str:
    return "NULL" if value is None else sql_type.format(value)


def statements_of(lines: Iterable[str]) -> Iterator[str]:
    text = ""
    for line in lines:
        text += line
        while ";" in line and (end := statement_end(text)):
            yield text[:end]
            text = text[end:]
    yield text


def run_input(database: Database) -> int:
    """Run each statement as soon as its semicolon has been read. Return 1 if any has failed."""
    status = 0
    with closing(Session(database, Terminal())) as session:
        for sql in statements_of(sys.stdin):
            try:
                for result in session.run(sql):
                    print_result(result)
            except SqlError as error:
                print(error.render(sql), file=sys.stderr)
                status = 1
    return status


def serve(database: Database, port: int) -> int:
    authenticator = Authenticator()
    with closing(Listener()) as listener, suppress(KeyboardInterrupt):
        port = listener.listen(LOOPBACK, port, lambda peer: converse(Channel(peer), database, authenticator, listener))
        password = f"PGPASSWORD={authenticator.password} " if authenticator.password else ""
        print(f"minidb is ready. Connect with: {password}psql -h {LOOPBACK} -p {port} minidb", flush=True)
        listener.serve_forever()
    return 0


def main() -> int:
    parser = argparse.ArgumentParser("python -m minidb.kernel", description="Run SQL from standard input.")
    parser.add_argument("--port", type=int, help="serve PostgreSQL's protocol on this port instead")
    port = parser.parse_args().port
    with closing(Database()) as database:
        try:
            return run_input(database) if port is None else serve(database, port)
        except SqlError as error:
            print(error.render(""), file=sys.stderr)
            return 1


if __name__ == "__main__":
    sys.exit(main())
