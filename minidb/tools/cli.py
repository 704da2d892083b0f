"""The `minidb` command. It reads the arguments, opens the database, and hands over to one of three modules.

    minidb          repl/running.py
    minidb serve    serving.py
    minidb proxy    proxy/command.py, which has no database

Most of a short run goes on imports, so each way of running imports only what it needs, once the arguments are read.
"""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from minidb.features import load_features
from minidb.kernel.errors import CANCELED_BY_USER, as_sql_error
from minidb.kernel.platform.console import obey_escape_codes
from minidb.tools.arguments import parse_arguments

FAILED = 1
INTERRUPTED = 128 + signal.SIGINT  # as a shell reports a command that the signal ended
READER_LEFT = 128 + 13  # SIGPIPE, which Windows has no name for


def main(arguments: Sequence[str] | None = None) -> int:
    # Until there is something to clean up, Ctrl-C may simply end the process.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    _prepare_streams()
    options = parse_arguments(arguments)
    _warn_of_other_copy()

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads for algebra that we never do
    if options.mode == "proxy":
        from minidb.tools.proxy.command import run_proxy

        return run_proxy(options)
    gc.disable()  # what imports create is never garbage, so searching it, now or at exit, is time lost
    from minidb.tools.csv_import import IMPORT
    from minidb.tools.opening import open_database
    from minidb.tools.repl.commands import COMMANDS, run_command
    from minidb.tools.repl.output import Output
    from minidb.tools.repl.running import run_shell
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
                from minidb.tools.serving import serve

                serve(shell, options)
            else:
                run_shell(shell, options)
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


def _prepare_streams() -> None:
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # We flush after each result. A system call for each line would make a long table crawl.
        sys.stdout.reconfigure(line_buffering=False, write_through=False)
    obey_escape_codes()
