"""The `minidb` command.

Most of a short run goes on imports, so each way of running imports only what it needs, once the arguments are read.
"""

from __future__ import annotations

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from minidb.features import load_features
from minidb.kernel.errors import CANCELED_BY_USER, SqlError, as_sql_error
from minidb.kernel.platform.console import command_line, obey_escape_codes, stop_signals
from minidb.tools.arguments import File, parse_arguments

if TYPE_CHECKING:
    from minidb.tools.repl.shell import Shell

FAILED = 1
INTERRUPTED = 128 + signal.SIGINT  # as a shell reports a command that the signal ended
READER_LEFT = 128 + 13  # SIGPIPE, which Windows has no name for
MADE_PASSWORD = "This system cannot tell which user a client is, so clients need this password: {}"


def main(arguments: Sequence[str] | None = None) -> int:
    # Until there is something to clean up, Ctrl-C may simply end the process.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    _prepare_streams()
    options = parse_arguments(arguments)
    _warn_of_other_copy()

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads for algebra that we never do
    if options.mode == "proxy":
        return _proxy(options)
    gc.disable()  # what imports create is never garbage, so searching it, now or at exit, is time lost
    from minidb.tools.csv_import import IMPORT
    from minidb.tools.opening import open_database
    from minidb.tools.repl.commands import COMMANDS, run_command
    from minidb.tools.repl.output import Output
    from minidb.tools.repl.shell import ReportedError, Shell

    load_features()
    gc.freeze()
    gc.enable()
    COMMANDS["\\import"] = IMPORT
    output = Output(sys.stdout, sys.stderr, csv=options.csv, shows_tags=not options.csv)
    try:
        signal.signal(signal.SIGINT, on_interrupt)
        for path in options.load + getattr(options, "serve_load", []):
            from minidb.tools.loading import load_file

            load_file(path)
        shell = Shell(open_database(options.database, options.max_memory), output, run_command)
        with ExitStack() as stack:
            stack.callback(lambda: shell.database.close())  # \crash gives the shell another database
            stack.callback(shell.close)
            if options.mode == "serve":
                _serve(shell, options)
            else:
                _run(shell, options)
    except ReportedError as reported:
        error = reported.error
    except (Exception, KeyboardInterrupt) as failure:
        error = as_sql_error(failure)
        output.error(error)
    else:
        return 0
    if output.reader_left:
        return READER_LEFT
    return INTERRUPTED if error.message == CANCELED_BY_USER else FAILED


def _warn_of_other_copy() -> None:
    """Inside a working copy, the command `minidb` may run an installed copy, and then edits seem to have no effect."""
    with suppress(OSError):  # the current folder may have been deleted, or be unreadable
        running, here = Path(__file__).parents[1], Path.cwd()
        copies = (folder / "minidb" for folder in (here, *here.parents))
        nearest = next((copy for copy in copies if (copy / "tools/cli.py").exists()), running)
        if not nearest.samefile(running):
            print(f"WARNING: this is the minidb in {running}, and not the working copy in {nearest}.", file=sys.stderr)
            print(f"HINT: To run the working copy, use `python -m minidb` in {nearest.parent}.", file=sys.stderr)


def _run(shell: Shell, options: argparse.Namespace) -> None:
    if options.sources or not sys.stdin.isatty():
        _run_scripts(shell, options.demo, options.sources or [File("-")])
        shell.refuse_waiting()
        return

    from minidb.tools.demo import SUGGESTIONS
    from minidb.tools.repl.prompt import interact

    _run_scripts(shell, options.demo, [])
    interact(shell, SUGGESTIONS.items() if options.demo else (), set(stop_signals()) - {signal.SIGINT})


def _run_scripts(shell: Shell, with_demo: bool, sources: Sequence[File | str]) -> None:
    from minidb.tools.demo import load_demo
    from minidb.tools.interrupts import CtrlC
    from minidb.tools.repl.script import Script, typed_text

    if with_demo:
        with CtrlC(shell.session):
            load_demo(shell.session)
    for source in sources:
        if isinstance(source, File):
            script = shell.run_file(source.path)
        else:
            script = Script(typed_text(source), holds_data=False)
            shell.run(script)
        if script.has_quit:
            return


def _serve(shell: Shell, options: argparse.Namespace) -> None:
    from minidb.tools.server.server import Server
    from minidb.tools.server.tracing import Tracer

    if options.dump_on_exit is not None:
        from minidb.tools.files import check_writable

        check_writable(options.dump_on_exit)
    stops = stop_signals()
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    # Listen first, so that a busy port wastes no load. A load that fails leaves the last dump as it is.
    trace = Tracer(sys.stderr).for_connection if options.trace else None
    password = _password(options)
    with Server(shell.database, options.host, options.port, password, options.max_connections, trace) as server:
        if options.mysql_port is not None:
            from minidb.tools.mysql.protocol import open_port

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
        command = command_line(["psql", "-h", options.host, "-p", str(server.port), shell.session.database_name])
        shell.output.say(f"minidb is ready. Connect with: {command}")
        if options.mysql_port is not None:
            command = command_line(["mariadb", "-h", options.host, "-P", str(mysql_port), shell.session.database_name])
            shell.output.say(f"Or with: {command}")
        if server.password != password:
            shell.output.say(MADE_PASSWORD.format(server.password))
        try:
            server.serve_forever()
        finally:
            server.close()
            if options.dump_on_exit is not None:
                _dump_on_exit(shell, options.dump_on_exit)


def _load_at_start(shell: Shell, options: argparse.Namespace) -> None:
    """Load what the server starts with, so that the same command is right on the first day and on every later one.

    The file of --dump-on-exit holds the results of the first day's scripts. So once it exists, it replaces --demo and
    the scripts that come before it. It comes last, unless -f gives it a place.
    """
    from minidb.kernel.session.database import DEFAULT_DATABASE
    from minidb.tools.files import real_path, stored_version

    sources: list[File | str] = (options.sources or []) + options.files
    if (path := options.dump_on_exit) is None:
        _run_scripts(shell, options.demo, sources)
        return
    files = [source for source in sources if isinstance(source, File)]
    same_files = [file for file in files if real_path(file.path) == real_path(path)]
    others = [source for source in sources if source not in same_files]
    if stored_version(path) is None:
        _run_scripts(shell, options.demo, others)
        return
    place = sources.index(same_files[0]) if same_files else len(sources)
    if options.demo or others[:place]:
        shell.output.say(f'"{path}" exists, so it is loaded instead of --demo and the scripts before it.')
    shell.run_file(path)
    if not same_files and DEFAULT_DATABASE in shell.database.catalogs:
        shell.connect(DEFAULT_DATABASE)
    _run_scripts(shell, False, others[place:])


def _dump_on_exit(shell: Shell, path: str) -> None:
    from minidb.tools.repl.shell import ReportedError

    try:
        shell.saver.save(path, shell.output, keeps_names=True)
    except Exception as failure:
        error = as_sql_error(failure)
        shell.saver.rescue(shell.output)
        shell.output.error(error)
        raise ReportedError(error) from None


def _proxy(options: argparse.Namespace) -> int:
    from minidb.tools.proxy import Address, Proxy

    primary, replicas = Address(*options.primary), [Address(*each) for each in options.replica]
    lists = options.writing_function, options.primary_pattern
    try:
        password = _password(options)
        with Proxy(options.port, primary, replicas, options.max_connections, *lists, password=password) as proxy:
            for stop in stop_signals():
                signal.signal(stop, lambda *_: proxy.stop())
            print(f"minidb is ready. Connect with: psql -h 127.0.0.1 -p {proxy.port}", flush=True)
            if proxy.password != password:
                print(MADE_PASSWORD.format(proxy.password), flush=True)
            proxy.serve_forever()
    except SqlError as error:
        print(error.render(""), file=sys.stderr)
        return FAILED
    return 0


def _password(options: argparse.Namespace) -> str | None:
    from minidb.tools.files import decode_script, read_file

    inherited = os.environ.pop("MINIDB_PASSWORD", None)  # workers have no need of it
    if (path := options.password_file) is not None:
        return decode_script(b"".join(read_file(path)), path).partition("\n")[0].removesuffix("\r")
    return inherited if options.password is None else str(options.password)


def _prepare_streams() -> None:
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # We flush after each result. A system call for each line would make a long table crawl.
        sys.stdout.reconfigure(line_buffering=False, write_through=False)
    obey_escape_codes()
