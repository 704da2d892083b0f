"""The two systems that load a dump, behind the same few methods."""

import io
import subprocess
from contextlib import closing, contextmanager

import psycopg

from minidb.features.deparser.printer import quote_path
from minidb.features.views.view import View
from minidb.kernel.catalog.table import Table
from minidb.kernel.session.database import Database
from minidb.tools.dump.files import dump_pieces
from minidb.tools.files import decode_script
from minidb.tools.repl.commands import run_command
from minidb.tools.repl.output import Output
from minidb.tools.repl.script import Script
from minidb.tools.repl.shell import ReportedError, Shell


class System:
    def rows(self, query):
        """The lines of COPY, header first."""
        header, *lines = self.copy(f"COPY ({query}) TO STDOUT (HEADER)").split(b"\n")[:-1]
        return [header, *sorted(lines)]

    def contents(self, relations):
        return {name: self.rows(f"TABLE {name}") for name in relations}


class Minidb(System):
    def __init__(self, database=None):
        self.database = database or Database()
        self.shell = Shell(self.database, Output(io.StringIO(), io.StringIO()), run_command)

    def run(self, text):
        """Gives the results, and keeps the rest in `messages`."""
        results, messages = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        self.shell.output = Output(results, messages, csv=True, shows_tags=False)
        try:
            self.shell.run(Script(text))
        except ReportedError as reported:
            raise reported.error from None
        self.messages = messages.buffer.getvalue().decode()
        return results.buffer.getvalue().decode()

    def copy(self, sql):
        return self.run(sql).encode()

    def load(self, dump):
        self.run(decode_script(dump, "dump.sql"))

    def dump(self):
        return b"".join(dump_pieces(self.database))

    def relations(self, kinds=Table | View):
        items = self.shell.session.names().catalog.without_temporary().objects.values()
        items = [item for item in items if getattr(item, "is_populated", True)]
        return [quote_path(item.schema, item.name) for item in items if isinstance(item, kinds)]

    def close(self):
        self.shell.close()
        self.database.close()


class Server(System):
    """PostgreSQL or `minidb serve`, loaded by psql."""

    def __init__(self, address, psql):
        self.address, self.psql = address, psql
        self.connection = psycopg.connect(address, autocommit=True, prepare_threshold=None)

    def run(self, sql):
        return self.connection.execute(sql)

    def copy(self, sql):
        with self.connection.cursor().copy(sql) as copy:
            return b"".join(copy)

    def try_load(self, dump):
        command = [self.psql, "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file=-", self.address]
        return subprocess.run(command, input=dump, capture_output=True)

    def load(self, dump):
        done = self.try_load(dump)
        assert done.returncode == 0, done.stderr.decode()

    def clear(self):
        """Empty this database, and drop the databases and roles that were made after it."""
        own = "SELECT oid FROM pg_database WHERE datname = current_database()"
        for (name,) in self.run(f"SELECT quote_ident(datname) FROM pg_database WHERE oid > ({own})"):
            self.run(f"DROP DATABASE {name} WITH (FORCE)")
        query = "SELECT quote_ident(nspname) FROM pg_namespace WHERE nspname !~ '^pg_|^information_schema$'"
        self.run(f"DROP SCHEMA {', '.join(name for (name,) in self.run(query))} CASCADE; CREATE SCHEMA public")
        for (name,) in self.run(f"SELECT quote_ident(rolname) FROM pg_roles WHERE oid > ({own})"):
            self.run(f"DROP OWNED BY {name}; DROP ROLE {name}")

    def close(self):
        self.connection.close()


@contextmanager
def minidb(script=""):
    with closing(Minidb()) as system:
        system.run(script)
        yield system


def check_round_trip(source, postgres, relations=None):
    """Both systems show what the source shows, and minidb dumps the same bytes again."""
    source.run("RESET TimeZone")
    dump, expected = source.dump(), source.contents(source.relations() if relations is None else relations)
    with minidb() as copy:
        copy.load(dump)
        assert copy.contents(expected) == expected
        assert copy.dump().split(b"\n") == dump.split(b"\n")
    postgres.clear()
    postgres.load(dump)
    assert postgres.contents(expected) == expected
    return expected
