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
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from runpy import run_path
from typing import Any

HERE = Path(__file__).resolve().parent
MEMORY_BYTES = 4 * 2**30
LONGEST_REPORT = 50_000


def limit_memory() -> None:
    """So a loop without end cannot fill the machine's memory. Windows has no such call."""
    if sys.platform != "win32":
        import resource

        for kind, most in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, MEMORY_BYTES):
            with suppress(ValueError, OSError):  # the limit may be lower already
                resource.setrlimit(kind, (most, most))


def main(folder: str, stack_path: str, *steps: str) -> None:
    """Each step names a check as FILE:FUNCTION. After a crash or a hang, the file at `stack_path` has the stack."""
    # These are copies of the standard streams, so a solution may close or read its own.
    orders, events = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    stack = os.open(stack_path, os.O_WRONLY)  # on the pipe, it could be mixed with what the solution is printing
    faulthandler.enable(stack, all_threads=False)
    limit_memory()
    mark = ""
    sys.path[:0] = [str(HERE), folder]  # workers are given the same path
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
        faulthandler.dump_traceback_later(float(patience), file=stack, exit=True)
        try:
            step()
        except reports.WrongError as wrong:
            report(failure=str(wrong))
        except BaseException as error:
            report(failure=describe(error, folder))
        else:
            report(failure=None)

    def load() -> None:
        reports.given("import minidb")
        import_module("minidb.features").load_features()
        import_module("checks.tools").Database("CREATE TABLE t AS SELECT 1 AS one", "SELECT * FROM t")

    def run(step: str) -> None:
        file, _, function = step.rpartition(":")
        names_in(Path(file))[function]()

    reports.listeners.append(lambda text: report(given=text))
    attempt(load)
    for step in steps:
        attempt(partial(run, step))


@cache
def names_in(file: Path) -> dict[str, Any]:
    """Load a file of checks. A private one runs as if it were in the package, so it imports the helpers as ours do."""
    if file.parent == HERE / "checks":
        return vars(import_module(f"checks.{file.stem}"))
    return run_path(str(file), run_name="checks.private")


def describe(error: BaseException, folder: str) -> str:
    """An exception that no check expected, and the last places in the student's code that it passed.

    If it passed none, it came from the check itself, and the place in the check is given.
    """
    while "internal error" in str(error) and (cause := error.__cause__ or error.__context__):
        error = cause
    lines = ["Expected: no error", f"Got:      {type(error).__name__}: {error}"]
    if isinstance(error, SyntaxError) and error.text:  # its place is in no frame
        lines.append(f"          {error.filename}, line {error.lineno}: {error.text.strip()}")
    elif "yours to write" not in str(error):
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(folder, "minidb"))]
        places = [frame for frame in own[-3:] if "dbapi" not in frame.filename] if own else frames[-1:]
        lines += [f"          {at.filename}, line {at.lineno}: {at.line}" for at in places]
    return "\n".join(lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
