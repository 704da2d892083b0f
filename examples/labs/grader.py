"""The grader. It never imports a student's code: `runner.py` does, in a process that may hang, crash or exit.

The runner reports over a socket of its own, a line of JSON for each event, so nothing that a solution prints can be
taken for a result. When a runner dies, the check that it was on fails, and a new runner goes on with the next.
"""

import ast
import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from examples.labs.markers import LabError

HERE = Path(__file__).resolve().parent
PATIENCE_SECONDS = 30
"""A check takes about a second at most. This only tells a hang from an answer."""
LOADING_SECONDS = 180
"""The first run builds the grammar's tables. If a busy machine cut that short, every check would fail."""
MOST_HANGS = 2
KEPT_OUTPUT_BYTES = 20_000


class Check(NamedTuple):
    function: str
    number: str
    title: str


class Outcome(NamedTuple):
    failure: str | None
    printed: str = ""


def grade(name: str, folder: Path, patience: float = PATIENCE_SECONDS) -> bool:
    """Print each outcome and the score, and write results.json. Return whether it was full marks."""
    folder = folder.resolve()
    if not folder.is_dir():
        raise LabError(f"there is no folder {folder}")
    (report := folder / "results.json").unlink(missing_ok=True)
    module = name.replace("-", "_")
    checks, tests, shown = checks_of(module), [], set()
    for check, (failure, printed) in zip(checks, _outcomes(module, checks, folder, patience), strict=True):
        output = _readable(f"{failure}\nIt printed:\n{printed}" if failure and printed else failure or "", folder)
        print(f"{'FAIL' if failure else 'ok':4}  {check.number}  {check.title}", flush=True)
        if output:
            print(indent("(for a reason given above)" if output in shown else output, " " * 11))
        shown.add(output)
        score = int(not failure)
        tests.append({"number": check.number, "name": check.title, "score": score, "max_score": 1, "output": output})
    total = sum(not test["output"] for test in tests)
    print(summary := f"Score: {total}/{len(checks)}")
    report.unlink(missing_ok=True)
    report.write_text(json.dumps({"score": total, "output": summary, "tests": tests}, indent=2) + "\n")
    return total == len(checks)


def checks_of(module: str) -> list[Check]:
    """A check is a function named `stage1_...`, `stage2_...` and so on. Its docstring's first line is its title."""
    checks: list[Check] = []
    for node in ast.parse((HERE / "checks" / f"{module}.py").read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef) and (stage := re.match(r"stage(\d)_", node.name)):
            place = 1 + sum(check.function.startswith(stage[0]) for check in checks)
            checks.append(Check(node.name, f"{stage[1]}.{place}", (ast.get_docstring(node) or "").splitlines()[0]))
    return checks


def _outcomes(module: str, checks: list[Check], folder: Path, patience: float) -> Iterator[Outcome]:
    waiting, hangs = [check.function for check in checks], 0
    if not (folder / "minidb/__init__.py").exists():
        inner = [f" There is one in {path.parents[1]}." for path in folder.glob("*/minidb/__init__.py")]
        reason = f"The folder must be a working copy, with the package minidb at its top.{''.join(inner)}"
        yield from (Outcome(reason) for _ in waiting)
        return
    while waiting and hangs < MOST_HANGS:
        with closing(Runner(folder, module, waiting)) as runner:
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

    def __init__(self, folder: Path, module: str, functions: list[str]) -> None:
        self.is_running, self.has_hung = True, False
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._events, events_end = (end.detach() for end in socket.socketpair())
        self._output, output_end = os.pipe()
        self._received = {self._events: b"", self._output: b""}
        self._open = [self._output, self._events]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", HERE / "runner.py", folder, str(events_end), module, *functions],
            stdin=subprocess.DEVNULL,
            stdout=output_end,
            stderr=output_end,
            pass_fds=[events_end],
            cwd=self._scratch.name,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
        os.close(events_end)
        os.close(output_end)

    def next_outcome(self, patience: float) -> Outcome:
        deadline, given = time.monotonic() + patience, ""
        with suppress(ConnectionError):
            os.write(self._events, b"\n")  # it waits to be told, so that what it prints belongs to this check
        while line := self._next_line(deadline):
            match json.loads(line):
                case {"given": text}:
                    given = f"Given:    {text}\n"
                case {"failure": failure}:
                    self._receive(0)
                    return Outcome(failure and given + failure, self._take_output())
        self.is_running, self.has_hung = False, time.monotonic() >= deadline
        if self.has_hung:
            self._process.send_signal(signal.SIGABRT)  # it prints where it is, and ends
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.2)
        grace = time.monotonic() + 2
        while self._receive(0) or self._process.poll() is None:
            if time.monotonic() > grace:
                break
        code = self._process.returncode or 0
        ending = f"a crash ({signal.strsignal(-code)})" if code < 0 else f"the process exited, with status {code}"
        ending = f"none in {patience:g} seconds, so it hangs" if self.has_hung else ending
        return Outcome(f"{given}Expected: an answer\nGot:      {ending}", self._take_output())

    def close(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)  # its workers die with it
        self._process.wait()
        os.close(self._events)
        os.close(self._output)
        self._scratch.cleanup()

    def _next_line(self, deadline: float) -> bytes | None:
        while b"\n" not in self._received[self._events]:
            if time.monotonic() >= deadline or not (self._receive(0.1) or self._process.poll() is None):
                return None
        line, _, self._received[self._events] = self._received[self._events].partition(b"\n")
        return line

    def _receive(self, seconds: float) -> bool:
        """Whether anything came. Only the end of the output is kept, since a solution may print without end."""
        ready, _, _ = select.select(self._open, [], [], seconds if self._open else min(seconds, 0.01))
        for descriptor in ready:
            data = b""
            with suppress(ConnectionError):
                data = os.read(descriptor, 2**16)
            if not data:
                self._open.remove(descriptor)
            self._received[descriptor] += data
        self._received[self._output] = self._received[self._output][-KEPT_OUTPUT_BYTES:]
        return bool(ready)

    def _take_output(self) -> str:
        """The last few lines, and then the top of the stack if the runner has printed one as it died."""
        text, self._received[self._output] = self._received[self._output].decode(errors="replace"), b""
        printed, marker, stack = text.partition("Fatal Python error")
        frames = [line for line in stack.splitlines() if "/minidb/" in line and "/checks/" not in line][:3]
        return "\n".join([*printed.splitlines()[-10:], *(["Its last place:", *frames] if marker and frames else [])])


def _readable(text: str, folder: Path) -> str:
    """With short paths and short lines, and nothing that a terminal would obey."""
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text.replace(f"{folder}/", ""))
    return "\n".join(line if len(line) <= 400 else line[:400] + "..." for line in text.split("\n")[:60])
