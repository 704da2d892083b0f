"""The `minidb` command.

Most of a short run goes on imports, so each way of running imports only what it needs, once the arguments are read.
"""

from __future__ import annotations

import argparse
import gc
import io
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

from minidb.errors import as_sql_error
from minidb.version import VERSION

if TYPE_CHECKING:
    from minidb.frontends.repl.shell import Shell

FAILED = 1
INTERRUPTED = 128 + signal.SIGINT  # as a shell reports a command that the signal ended
READER_LEFT = 128 + signal.SIGPIPE


class File(NamedTuple):
    """The argument of -f. It shares a list with the plain strings of -c, which keeps them in order."""

    path: str


def main(arguments: Sequence[str] | None = None) -> int:
    # Until there is something to clean up, Ctrl-C may simply end the process.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    _prepare_streams()
    options = _parser().parse_args(arguments)

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads for algebra that we never do
    gc.disable()  # what imports create is never garbage, so searching it, now or at exit, is time lost
    from minidb.engine.database import Database
    from minidb.frontends.repl.output import Output
    from minidb.frontends.repl.shell import ReportedError, Shell

    gc.freeze()
    gc.enable()
    output = Output(sys.stdout, sys.stderr, csv=options.csv, shows_tags=not options.csv)
    try:
        signal.signal(signal.SIGINT, on_interrupt)
        with closing(Database()) as database, closing(Shell(database, output)) as shell:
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
    return INTERRUPTED if error.message == as_sql_error(KeyboardInterrupt()).message else FAILED


def _run(shell: Shell, options: argparse.Namespace) -> None:
    if options.sources or not sys.stdin.isatty():
        _run_scripts(shell, options.demo, options.sources or [File("-")])
        return

    from minidb.frontends.repl.demo import SUGGESTIONS
    from minidb.frontends.repl.prompt import interact

    _run_scripts(shell, options.demo, [])
    interact(shell, SUGGESTIONS.items() if options.demo else ())


def _run_scripts(shell: Shell, with_demo: bool, sources: Sequence[File | str]) -> None:
    from minidb.frontends.repl import demo
    from minidb.frontends.repl.script import Script, typed_text

    if with_demo:
        showed_tags, shell.output.shows_tags = shell.output.shows_tags, False
        shell.run(shell.load(demo.SCRIPT))
        shell.output.shows_tags = showed_tags
    for source in sources:
        script = shell.load(source.path) if isinstance(source, File) else Script(typed_text(source), holds_data=False)
        shell.run(script)
        if script.has_quit:
            return


def _serve(shell: Shell, options: argparse.Namespace) -> None:
    from minidb.frontends.server import Server

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with Server(shell.database, options.host, options.port) as server:  # first, so that a busy port wastes no load
        # Whoever started us may be waiting for our one line of standard output.
        shell.output.results, shell.output.shows_tags = sys.stderr, False
        _run_scripts(shell, options.demo, (options.sources or []) + options.files)
        shell.disconnect()
        shell.output.results = sys.stdout
        with suppress(KeyboardInterrupt):
            command = shlex.join(["psql", "-h", options.host, "-p", str(server.port), shell.session.database_name])
            shell.output.say(f"minidb is ready. Connect with: {command}")
            server.serve_forever()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minidb",
        description="A miniature in-memory SQL engine. With -f, -c or piped input it runs them in order and exits. "
        "Otherwise it starts the REPL.",
    )
    demo_help, file_help = "load a small sample database first", "run a script; - is the standard input"
    parser.add_argument("--version", action="version", version=f"minidb {VERSION}")
    parser.add_argument("--demo", action="store_true", help=demo_help)
    parser.add_argument("-f", "--file", dest="sources", action="append", type=File, metavar="FILE", help=file_help)
    parser.add_argument(
        "-c", "--command", dest="sources", action="append", metavar="SQL", help="run SQL or a \\command"
    )
    parser.add_argument("--csv", action="store_true", help="print results as CSV, and nothing else")

    purpose = "serve PostgreSQL's clients, such as psql"
    serve = parser.add_subparsers(dest="mode").add_parser("serve", help=purpose, description=purpose)
    serve.add_argument("--host", default="127.0.0.1", help="a loopback address (default: %(default)s)")
    serve.add_argument("--port", default=5432, type=_port, help="0 takes any free port (default: %(default)s)")
    serve.add_argument("--demo", action="store_true", default=argparse.SUPPRESS, help=demo_help)
    serve.add_argument(
        "-f", "--file", dest="files", action="append", default=[], type=File, metavar="FILE", help=file_help
    )
    return parser


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)


def _prepare_streams() -> None:
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # We flush after each result. A system call for each line would make a long table crawl.
        sys.stdout.reconfigure(line_buffering=False, write_through=False)
