"""The grader. It never imports a student's code: `runner.py` does, in a process that may hang, crash or exit.

The runner reports each event as a line of JSON after a random mark, so nothing that a solution prints can be taken for
a result. When a runner dies, the check that it was on fails, and a new runner goes on with the next.
The runner cannot load the answers from another copy of minidb: `guard/sitecustomize.py` sees to that.
"""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from textwrap import indent
from typing import NamedTuple

from examples.labs.markers import LabError
from examples.labs.rubric import Check
from examples.marks import Mark, readable, summary, write_results

HERE = Path(__file__).resolve().parent
PATIENCE_SECONDS = 30
"""A check takes about a second at most. This only tells a hang from an answer."""
LOADING_SECONDS = 180
"""The first run builds the grammar's tables. If a busy machine cut that short, every check would fail."""
MOST_HANGS = 2
GRACE_SECONDS = 2
KEPT_LINES = 500
LONGEST_LINE = 2**20


class Outcome(NamedTuple):
    failure: str | None
    printed: str = ""


def grade(checks: Sequence[Check], folder: Path, patience: float = PATIENCE_SECONDS) -> bool:
    """Print each outcome and the score, and write results.json. Return whether it was full marks."""
    folder = folder.resolve()
    if not folder.is_dir():
        raise LabError(f"there is no folder {folder}")
    report = folder / "results.json"
    report.unlink(missing_ok=True)
    marks: list[Mark] = []
    for mark in marks_of(checks, folder, patience):
        print(f"{'FAIL' if mark.output else 'ok':4}  {mark.number}  {mark.name}", flush=True)
        if mark.output:
            is_repeated = any(mark.output == earlier.output for earlier in marks)
            print(indent("(for a reason given above)" if is_repeated else mark.output, " " * 11))
        marks.append(mark)
    print(summary(marks))
    write_results(report, marks)
    return all(mark.score == mark.max_score for mark in marks)


def marks_of(checks: Sequence[Check], folder: Path, patience: float) -> Iterator[Mark]:
    """Run the checks against the working copy in `folder`, which must be a resolved path."""
    for check, (failure, printed) in zip(checks, _outcomes(checks, folder, patience), strict=True):
        output = f"{failure}\nIt printed:\n{printed}" if failure and printed else failure or ""
        output = readable(output.replace(f"{folder}{os.sep}", ""))
        score = 0 if failure else check.points
        visibility = "after_published" if check.is_private else "visible"
        yield Mark(check.number, check.title, score, check.points, output, visibility)


def _outcomes(checks: Sequence[Check], folder: Path, patience: float) -> Iterator[Outcome]:
    waiting, hangs = list(checks), 0
    if not (folder / "minidb/__init__.py").exists():
        inner = [f" There is one in {path.parents[1]}." for path in folder.glob("*/minidb/__init__.py")]
        reason = f"The folder must be a working copy, with the package minidb at its top.{''.join(inner)}"
        yield from (Outcome(reason) for _ in waiting)
        return
    while waiting and hangs < MOST_HANGS:
        with closing(Runner(folder, waiting)) as runner:
            loading = runner.next_outcome(max(patience, LOADING_SECONDS))
            if loading.failure:
                reason = f"Nothing can be checked until minidb loads and runs a plain query.\n{loading.failure}"
                yield from (Outcome(reason, loading.printed) for _ in waiting)
                return
            while waiting and runner.is_running:
                yield runner.next_outcome(patience)
                del waiting[0]
            hangs += runner.has_hung
    yield from (Outcome(f"This was not run, because {MOST_HANGS} checks before it hung.") for _ in waiting)


class Runner:
    """One run of `runner.py`, in an empty folder, so that nothing is picked up from where the grader was started."""

    def __init__(self, folder: Path, checks: Sequence[Check]) -> None:
        self.is_running, self.has_hung = True, False
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._package = folder / "minidb"
        self._stack = Path(self._scratch.name, ".stack")
        self._stack.touch()
        self._mark = secrets.token_hex()
        self._events: SimpleQueue[dict[str, str] | None] = SimpleQueue()
        self._printed: deque[str] = deque(maxlen=KEPT_LINES)  # a solution may print without end
        steps = [f"{check.file}:{check.function}" for check in checks]
        environment = {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(HERE / "guard"), os.environ.get("PYTHONPATH")])),
            "MINIDB_GRADED_PATHS": json.dumps([str(self._package), *{str(check.file) for check in checks}]),
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONIOENCODING": "utf-8",
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", HERE / "runner.py", folder, self._stack, *steps],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._scratch.name,
            env=os.environ | environment,
        )
        threading.Thread(target=self._read_until_closed, daemon=True).start()

    def next_outcome(self, patience: float) -> Outcome:
        """Let the runner take one step. If that hangs, the runner notes where it is and ends by itself."""
        deadline, given = time.monotonic() + patience, ""
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.write(f"{self._mark} {patience}\n".encode())
        with suppress(Empty):
            while event := self._events.get(timeout=max(deadline + GRACE_SECONDS - time.monotonic(), 0)):
                if "failure" in event:
                    return Outcome(event["failure"] and given + event["failure"], self._take_output())
                given = f"Given:    {event['given']}\n"
        self.is_running, self.has_hung = False, time.monotonic() >= deadline
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        code = self._process.returncode or 0
        ending = f"a crash ({signal.strsignal(-code)})" if code < 0 else f"the process exited, with status {code}"
        ending = f"none in {patience:g} seconds, so it hangs" if self.has_hung else ending
        return Outcome(f"{given}Expected: an answer\nGot:      {ending}", self._take_output())

    def close(self) -> None:
        self._process.kill()  # its workers die with it
        self._process.wait()
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._scratch.cleanup()

    def _read_until_closed(self) -> None:
        """This has a thread of its own, because Windows cannot wait for a pipe with a timeout."""
        assert self._process.stdout is not None
        with (
            self._process.stdout as pipe,
            open(pipe.fileno(), encoding="utf-8", errors="replace", closefd=False) as lines,
        ):
            while line := lines.readline(LONGEST_LINE):
                if line.startswith(self._mark):
                    self._events.put(json.loads(line.removeprefix(self._mark)))
                elif line.strip():
                    self._printed.append(line[:1000].rstrip())
        self._events.put(None)

    def _take_output(self) -> str:
        """The last few lines, and then the top of the main thread's stack if the runner has written one as it died."""
        printed = [self._printed.popleft() for _ in range(len(self._printed))]
        stack = ""
        if not self.is_running:
            with suppress(OSError):  # a solution may have emptied its folder
                stack = self._stack.read_text("utf-8", "replace").rpartition("most recent call first")[2]
        frames = [line for line in stack.splitlines() if f"{self._package}{os.sep}" in line][:3]
        return "\n".join([*printed[-10:], *(["Its last place:", *frames] if frames else [])])
