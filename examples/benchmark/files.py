"""Database files: the price of a durable commit, and the time that it takes to open a file."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path

import minidb
from examples.benchmark.bench import Bench
from examples.benchmark.servers import MINIDB, SQLITE
from examples.timing import Contestant, timer
from minidb.kernel.session.database import Database
from minidb.tools.repl.commands import run_command
from minidb.tools.repl.output import Output
from minidb.tools.repl.shell import Shell

TABLE = "CREATE TABLE reading (id integer PRIMARY KEY, sensor text, value double precision)"
FROM_DUMP = "minidb, loading the dump"


def commits(bench: Bench) -> None:
    """One-row commits to a file through the Python API, each of them synced, beside sqlite3 in WAL mode."""
    folder = _folder(bench)
    own = bench.cleanup.enter_context(closing(minidb.connect(folder / "minidb.db", autocommit=True)))
    peer = bench.cleanup.enter_context(closing(sqlite3.connect(folder / "sqlite.db", isolation_level=None)))
    peer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")

    def contestant(connection: minidb.Connection | sqlite3.Connection) -> Contestant:
        ids = count()

        def insert() -> None:
            connection.execute("INSERT INTO reading VALUES (?, ?, ?)", (next(ids), "north", 1.5))

        connection.execute(TABLE)
        insert()
        first_row = "SELECT * FROM reading WHERE id = 0"
        return Contestant(timer(insert, repeat=bench.size(1000)), lambda: connection.execute(first_row).fetchall())

    bench.race("a synced commit of one row", {MINIDB: contestant(own), SQLITE: contestant(peer)})
    bench.compare(SQLITE, bar=0.5)


def opening(bench: Bench) -> None:
    """Opening a file of a million rows with a primary key, beside loading their dump. Use --scale 10 for its growth."""
    folder, rows = _folder(bench), bench.size(1_000_000)
    file, dump = str(folder / "readings.db"), str(folder / "readings.sql")
    fill = f"INSERT INTO reading SELECT n, 'sensor ' || n % 1000, n * 0.37 FROM generate_series(1, {rows}) AS n"
    _command(file, "-c", TABLE, "-c", fill, "-c", f"\\dump '{dump}'")

    def contestant(*arguments: str) -> Contestant:
        """It runs in this process, so that Python's own start is not counted."""
        summary = "SELECT count(*), sum(id), max(sensor), max(value) FROM reading"
        return Contestant(timer(lambda: _load(*arguments)), lambda: _command(*arguments, "-c", summary))

    bench.race(f"opening {rows:,} rows", {MINIDB: contestant(file), FROM_DUMP: contestant("-f", dump)}, allowances=3)
    bench.compare(FROM_DUMP, bar=5)


def _folder(bench: Bench) -> Path:
    """It is in the current folder, because the system's temporary one may be in memory, where a sync costs nothing."""
    return Path(bench.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="benchmark-", dir=".")))


def _command(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-m", "minidb", "--csv", *arguments], text=True)


def _load(*arguments: str) -> None:
    match arguments:
        case "-f", dump:
            output = Output(sys.stderr, sys.stderr, shows_tags=False)
            with closing(Database()) as database, closing(Shell(database, output, run_command)) as shell:
                shell.run_file(dump)
        case (file,):
            minidb.connect(file).close()
