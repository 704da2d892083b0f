"""Runs some checks against the minidb in a folder, and reports to `grader.py`, which starts it as a script.

The checks are imported as the package `checks`. Under `examples` they might be found in the student's folder, and
our own checkout, which holds another minidb, would have to be on the path.
"""

import faulthandler
import json
import os
import resource
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

LIMITS = {resource.RLIMIT_CORE: 0, resource.RLIMIT_DATA: 4 * 2**30, resource.RLIMIT_CPU: 600}
"""So a loop without end cannot fill the machine's memory, or spin for ever after its grader has been killed."""


def main(folder: str, descriptor: str, module: str, *functions: str) -> None:
    os.set_inheritable(int(descriptor), False)
    events = os.fdopen(int(descriptor), "w", buffering=1)
    faulthandler.enable(all_threads=False)
    for kind, most in LIMITS.items():
        with suppress(ValueError, OSError):  # the limit may be lower already
            resource.setrlimit(kind, (most, most))
    sys.path[:0] = [str(Path(__file__).parent), folder]  # workers are given the same path
    reports = import_module("checks.reports")

    def report(**event: str | None) -> None:
        print(json.dumps(event), file=events)

    def attempt(step: Callable[[], object]) -> None:
        if not os.read(events.fileno(), 1):
            sys.exit()  # the grader has gone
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
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if f"{folder}/minidb/" in frame.filename]
        lines += [
            f"          {at.filename}, line {at.lineno}: {at.line}" for at in own[-3:] if "dbapi" not in at.filename
        ]
    return "\n".join(lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
