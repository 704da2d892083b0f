"""Runs some checks against the minidb in a folder, and reports to `grader.py`, which starts it as a script.

The checks are imported as the package `checks`. Under `examples` they might be found in the student's folder, and
our own checkout, which holds another minidb, would have to be on the path.
"""

import faulthandler
import json
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

MEMORY_BYTES = 4 * 2**30
LONGEST_REPORT = 50_000


def limit_memory() -> None:
    """So a loop without end cannot fill the machine's memory. Windows has no such call."""
    if sys.platform != "win32":
        import resource

        for kind, most in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, MEMORY_BYTES):
            with suppress(ValueError, OSError):  # the limit may be lower already
                resource.setrlimit(kind, (most, most))


def main(folder: str, module: str, *functions: str) -> None:
    # These are copies of the standard streams, so a solution may close or read its own.
    orders, events = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable(events, all_threads=False)
    limit_memory()
    mark = ""
    sys.path[:0] = [str(Path(__file__).parent), folder]  # workers are given the same path
    reports = import_module("checks.reports")

    def report(**event: str | None) -> None:
        shortened = {name: text and text[:LONGEST_REPORT] for name, text in event.items()}
        print(f"\n{mark}{json.dumps(shortened)}", file=events, flush=True)

    def attempt(step: Callable[[], object]) -> None:
        """Wait to be told, so that what is printed belongs to this step."""
        nonlocal mark
        if not (order := orders.readline()):
            sys.exit()  # the grader has gone
        mark, patience = order.split()
        faulthandler.dump_traceback_later(float(patience), file=events, exit=True)
        try:
            step()
        except reports.WrongError as wrong:
            report(failure=str(wrong))
        except BaseException as error:
            report(failure=describe(error, folder))
        else:
            report(failure=None)

    def load() -> None:
        import_module("checks.origin").check_origin(Path(folder))
        reports.given("import what this lab is about")
        import_module(f"checks.{module}")

    def run(function: str) -> None:
        getattr(import_module(f"checks.{module}"), function)()

    reports.listeners.append(lambda text: report(given=text))
    attempt(load)
    for function in functions:
        attempt(partial(run, function))


def describe(error: BaseException, folder: str) -> str:
    """An exception that no check expected, and the last places in the student's code that it passed."""
    while "internal error" in str(error) and (cause := error.__cause__ or error.__context__):
        error = cause
    lines = ["Expected: no error", f"Got:      {type(error).__name__}: {error}"]
    if isinstance(error, SyntaxError) and error.text:  # its place is in no frame
        lines.append(f"          {error.filename}, line {error.lineno}: {error.text.strip()}")
    elif "yours to write" not in str(error):
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(folder, "minidb"))]
        lines += [
            f"          {at.filename}, line {at.lineno}: {at.line}" for at in own[-3:] if "dbapi" not in at.filename
        ]
    return "\n".join(lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
