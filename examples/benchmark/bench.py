"""What a workload works with: it starts engines, races contestants on them, and says which ratios matter."""

import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from attrs import define, field, frozen

from examples.benchmark import memory
from examples.benchmark.clients import Client, Rows
from examples.benchmark.results import Bar, Heat, Ratio, Results, engine_of
from examples.benchmark.servers import MINIDB, Engine, running, why_missing
from examples.timing import Contestant, race, timer


class SkippedError(Exception):
    """A workload cannot run at all without something that is missing."""


Entry = Callable[[Engine], Contestant]
"""How to make a contestant, should its engine be installed."""


@frozen
class Options:
    rounds: int
    allowance: float
    """The seconds after which a contestant sits out the remaining rounds of a race."""
    scale: float
    """1 for the full sizes."""
    data: Path
    timeout: float
    """The seconds after which a TPC-H query is stopped."""
    without: frozenset[str] = frozenset()
    """Engines to leave out."""


@define
class Bench:
    options: Options
    results: Results
    cleanup: ExitStack
    _engines: dict[str, Engine] = field(factory=dict)

    def size(self, full: int) -> int:
        return max(1, round(full * self.options.scale))

    def why_missing(self, name: str) -> str | None:
        return f"{name} was left out" if name in self.options.without else why_missing(name)

    def require(self, *names: str) -> None:
        if reason := next(filter(None, map(self.why_missing, names)), None):
            raise SkippedError(reason)

    def start(self, *names: str) -> list[Engine]:
        """New engines: those of the named ones that are installed."""
        engines = [self.cleanup.enter_context(running(name)) for name in names if not self.why_missing(name)]
        self._engines |= {engine.name: engine for engine in engines}
        return engines

    def race(self, work: str, entries: Mapping[str, Entry | Contestant], allowances: int = 1) -> None:
        """A contestant is named for its engine, as in "PostgreSQL, serial". The first one is the subject.

        A close race of long rounds needs several `allowances`.
        """
        contestants = {
            name: entry if isinstance(entry, Contestant) else entry(self._engines[engine_of(name)])
            for name, entry in entries.items()
            if isinstance(entry, Contestant) or engine_of(name) in self._engines
        }
        subject, *others = contestants
        cold = contestants[subject].time()
        peaks: dict[str, int] = {}
        for name, contestant in contestants.items():
            engine = self._engines.get(engine_of(name))
            if engine and engine.process and engine.name not in peaks:
                peaks[engine.name] = memory.peak(engine.process, contestant.time)
        expected = contestants[subject].answer()
        check(expected, f"{subject} gave no rows")
        for name in others:  # this warms them up, too
            check(contestants[name].answer() == expected, f"the rows of [{name}] differ from those of [{subject}]")
        timers = {name: contestant.time for name, contestant in contestants.items()}
        heat = Heat(work, race(timers, self.options.rounds, allowances * self.options.allowance), cold, peaks)
        self.results.heats.append(heat)
        note(f"  {work}", *(f"    {name}: {heat.race.time(name).as_time()}" for name in timers))

    def compare(self, against: str, bar: float | Bar | None = None, subject: str | None = None) -> None:
        """Report a speed from the last race. Against an engine with several contestants, its fastest counts."""
        heat = self.results.heats[-1]
        bar = Bar(bar) if isinstance(bar, int | float) else bar
        work = f"{heat.work}, {subject.partition(', ')[2]}" if subject else heat.work
        if rival := heat.fastest(against):
            ratio = Ratio(
                work, rival.replace(subject or MINIDB, MINIDB), bar, heat.race.speed(subject or heat.subject, rival)
            )
        else:
            ratio = Ratio(work, against, bar, why_skipped=self.why_missing(engine_of(against)))
        self.results.ratios.append(ratio)


def query(sql: str, answer: Callable[[Client], object] | None = None, **connection: Any) -> Entry:
    """A contestant that runs one statement, on a connection of its own."""

    def enter(engine: Engine) -> Contestant:
        client = engine.connect(**connection)
        return Contestant(timer(partial(client.run, sql)), partial(answer or partial(rows_of, sql=sql), client))

    return enter


def rows_of(client: Client, sql: str) -> Rows:
    """In a form that is the same for all engines."""
    rows = [tuple(map(str, row)) for row in client.rows(sql)]
    return rows if "ORDER BY" in sql else sorted(rows)


def check(holds: object, fault: str) -> None:
    if not holds:
        raise RuntimeError(f"{fault}, so the times would mean nothing")


def note(*lines: str) -> None:
    """Progress goes to the standard error, which leaves the standard output to the tables."""
    print(*lines, sep="\n", file=sys.stderr, flush=True)
