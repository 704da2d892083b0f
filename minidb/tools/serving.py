"""`minidb serve`: listen, load the scripts, serve clients until a signal arrives, and then perhaps write a dump."""

import argparse
import io
import signal
import sys

from minidb.kernel.errors import as_sql_error
from minidb.kernel.platform.console import command_line, stop_signals
from minidb.kernel.session.database import DEFAULT_DATABASE
from minidb.tools.arguments import File
from minidb.tools.files import check_writable, real_path, stored_version
from minidb.tools.password import MADE_PASSWORD, given_password
from minidb.tools.repl.running import run_sources
from minidb.tools.repl.shell import ReportedError, Shell
from minidb.tools.server.server import Server
from minidb.tools.server.tracing import Tracer


def serve(shell: Shell, options: argparse.Namespace) -> None:
    if options.dump_on_exit is not None:
        check_writable(options.dump_on_exit)
    stops = stop_signals()
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    # Listen first, so that a busy port wastes no load. A load that fails leaves the last dump as it is.
    trace = Tracer(sys.stderr).for_connection if options.trace else None
    password = given_password(options)
    with Server(shell.database, options.host, options.port, password, options.max_connections, trace) as server:
        mysql_port = None
        if options.mysql_port is not None:
            from minidb.tools.mysql.protocol import open_port  # most servers have no such port

            mysql_port = open_port(server, options.mysql_port)
        # Whoever started us may be waiting for our first line of standard output.
        shell.output.results, shell.output.shows_tags = sys.stderr, False
        _load_at_start(shell, options)
        shell.disconnect()
        shell.output.results = sys.stdout
        if isinstance(sys.stdout, io.TextIOWrapper):  # from here on, only an extension's print() writes much
            sys.stdout.reconfigure(line_buffering=True)
        for stop in stops:  # from here on a signal interrupts nothing, so a second one cannot spoil the dump
            signal.signal(stop, lambda *_: server.stop())
        _say_ready(shell, options.host, server.port, mysql_port)
        if server.password != password:
            shell.output.say(MADE_PASSWORD.format(server.password))
        try:
            server.serve_forever()
        finally:
            server.close()
            if options.dump_on_exit is not None:
                _dump_on_exit(shell, options.dump_on_exit)


def _say_ready(shell: Shell, host: str, port: int, mysql_port: int | None) -> None:
    database_name = shell.session.database_name
    command = command_line(["psql", "-h", host, "-p", str(port), database_name])
    shell.output.say(f"minidb is ready. Connect with: {command}")
    if mysql_port is not None:
        command = command_line(["mariadb", "-h", host, "-P", str(mysql_port), database_name])
        shell.output.say(f"Or with: {command}")


def _load_at_start(shell: Shell, options: argparse.Namespace) -> None:
    """Load what the server starts with, so that the same command is right on the first day and on every later one.

    The file of --dump-on-exit holds the results of the first day's scripts. So once it exists, it replaces --demo and
    the scripts that come before it. It comes last, unless -f gives it a place.
    """
    sources: list[File | str] = (options.sources or []) + options.files
    path = options.dump_on_exit
    if path is None:
        run_sources(shell, options.demo, sources)
        return
    files = [source for source in sources if isinstance(source, File)]
    same_files = [file for file in files if real_path(file.path) == real_path(path)]
    others = [source for source in sources if source not in same_files]
    if stored_version(path) is None:
        run_sources(shell, options.demo, others)
        return
    place = sources.index(same_files[0]) if same_files else len(sources)
    if options.demo or others[:place]:
        shell.output.say(f'"{path}" exists, so it is loaded instead of --demo and the scripts before it.')
    shell.run_file(path)
    if not same_files and DEFAULT_DATABASE in shell.database.catalogs:
        shell.connect(DEFAULT_DATABASE)
    run_sources(shell, False, others[place:])


def _dump_on_exit(shell: Shell, path: str) -> None:
    try:
        shell.saver.save(path, shell.output, keeps_names=True)
    except Exception as failure:
        error = as_sql_error(failure)
        shell.saver.rescue(shell.output)
        shell.output.error(error)
        raise ReportedError(error) from None
