r"""The cell magic. A cell is a script, so it may hold SQL, backslash commands and COPY's data.

    %%minidb --demo
    SELECT name FROM student WHERE major = 'MATH';
    \index student_pkey

All cells go on in the same shell, with its sessions and their open transactions.
"""

import atexit
import io
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from IPython.core.error import UsageError
from IPython.display import publish_display_data

from minidb.kernel.errors import unsupported
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Batch
from minidb.tools.csv_import import IMPORT
from minidb.tools.dbapi.connection import Connection, connect
from minidb.tools.dbapi.display import as_table
from minidb.tools.dbapi.exceptions import translating_errors
from minidb.tools.demo import load_demo
from minidb.tools.interrupts import CtrlC
from minidb.tools.notebook.pictures import figure_of
from minidb.tools.notebook.svg import document
from minidb.tools.repl.commands import COMMANDS, run_command
from minidb.tools.repl.output import Inspected, Output
from minidb.tools.repl.script import Script
from minidb.tools.repl.shell import ReportedError, Shell


class CellError(Exception):
    """It stops "Run All" at a cell whose error has already been printed."""

    def _render_traceback_(self) -> list[str]:
        return [""]


class NotebookOutput(Output):
    def print_rows(self, fields: Sequence[Field], batches: Iterable[Batch]) -> None:
        if self.is_expanded:
            super().print_rows(fields, batches)
        else:
            publish_display_data(as_table(fields, batches))

    def picture(self, inspected: Inspected, as_text: Callable[[Output, Inspected], None]) -> None:
        """A front end that cannot show pictures, such as IPython in a terminal, shows the text."""
        text = io.TextIOWrapper(io.BytesIO(), "utf-8")
        as_text(Output(text, text), inspected)
        text.seek(0)
        figure = figure_of(inspected)
        publish_display_data({"text/plain": text.read()} | ({"image/svg+xml": document(figure)} if figure else {}))

    def data(self, pieces: Iterable[bytes]) -> None:
        self.results.write(b"".join(pieces).decode(errors="replace"))


class Magic:
    def __init__(self, variables: dict[str, Any]) -> None:
        self._variables = variables
        self._shells: dict[Connection, Shell] = {}
        self._current: Connection | None = None

    def run(self, line: str, cell: str) -> None:
        """Run SQL and backslash commands: %%minidb [--demo] [CONNECTION]

        CONNECTION is a variable from minidb.connect(), whose database this cell and later ones use.
        --demo loads the sample tables, unless the database has tables.
        """
        words = line.split()
        shell = self._shell([word for word in words if word != "--demo"])
        shell.output.results, shell.output.messages = sys.stdout, sys.stderr  # %%capture replaces them
        if "--demo" in words:
            with translating_errors(), CtrlC(shell.session):
                load_demo(shell.session)
        try:
            shell.run(Script(cell))
        except ReportedError as reported:
            raise CellError(reported.error.message) from None

    def _shell(self, names: list[str]) -> Shell:
        connection = self._variables.get(" ".join(names)) if names else self._current or connect()
        if not isinstance(connection, Connection):
            raise UsageError("%%minidb takes --demo, and the name of a variable that holds a minidb connection")
        if connection.closed:
            raise UsageError("The connection has been closed. Name another, as in %%minidb CONNECTION.")
        if connection not in self._shells:
            shell = Shell(connection._database, NotebookOutput(sys.stdout, sys.stderr), _run_command)
            shell.connect(connection._session.database_name)
            atexit.register(shell.close)
            self._shells[connection] = shell
        self._current = connection
        return self._shells[connection]


def _run_command(shell: Shell, line: str) -> None:
    if line.startswith("\\crash"):
        raise unsupported("\\crash in a notebook", hint="Python's connections share this database. Use the REPL.")
    run_command(shell, line)


def register(ipython: Any) -> None:
    COMMANDS["\\import"] = IMPORT
    ipython.register_magic_function(Magic(ipython.user_ns).run, "cell", "minidb")
