"""What the experiments share: their options, their data, and how two sides are checked and timed."""

import argparse
import inspect
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Protocol, TypeVar

from attrs import define, field
from rich.console import Console
from rich.progress import track

from examples import data
from examples.arguments import picture_path, positive, tolerate_any_terminal
from examples.experiments.pictures import flame_path, save_flames, save_plot
from examples.timing import Contestant, Race, race, timer

T = TypeVar("T")
LOADED_ROWS = 20_000
ALLOWANCE_SECONDS = 40
"""A side that has run for so long sits out the remaining rounds."""


class Database(Protocol):
    def execute(self, sql: str, /) -> object: ...


@define
class Lab:
    options: argparse.Namespace
    races: dict[str, Race] = field(factory=dict)
    _idle_since: float = field(factory=time.monotonic)

    def size(self, quick: int, full: int) -> int:
        return max(1, round((full if self.options.full else quick) * float(self.options.scale)))

    def words(self, count: int, repeat: bool = True) -> list[str]:
        """A real list that is too short is repeated, or else gives fewer."""
        if not (real := self.options.words):
            return data.seeded_words(count)
        return list(islice(cycle(real) if repeat else real, count))

    def progress(self, steps: Sequence[T], description: str) -> Iterable[T]:
        console = Console(stderr=True)
        return track(steps, description, console=console, transient=console.is_terminal, update_period=0.2)

    def load(self, db: Database, table: str, rows: Sequence[Sequence[object]]) -> None:
        for first in self.progress(range(0, len(rows), LOADED_ROWS), f"{len(rows):,} rows of {table}"):
            with data.csv_file(["header"], rows[first : first + LOADED_ROWS]) as path:
                db.execute(f"COPY {table} FROM '{path}' (FORMAT csv, HEADER)")

    def flip(
        self,
        title: str,
        db: Database,
        setting: str,
        work: Callable[[], object],
        rows: Callable[[], object],
        original: str,
        reset: Callable[[], object] = lambda: None,
    ) -> None:
        """Time `work` with a setting on and off. `rows` must give the same for both. `reset` comes before each run."""

        def prepare(value: str) -> None:
            db.execute(f"SET {setting} = {value}")
            reset()

        def answer(value: str) -> object:
            prepare(value)
            return rows()

        sides = {each: Contestant(timer(work, partial(prepare, each)), partial(answer, each)) for each in ("on", "off")}
        self.compare(f"{title}: {setting}", sides, original)
        db.execute(f"RESET {setting}")

    def compare(self, title: str, sides: dict[str, Contestant], original: str) -> None:
        """Check that the two sides agree, let them take turns, and print what they took."""
        if self.options.profile:
            self._keep_busy(sides.get(self.options.profile))
            return
        first, second = sides
        if sides[first].answer() != sides[second].answer():  # this warms both up, too
            sys.exit(f"{title}: the rows of {first} and {second} differ, so the times would mean nothing")
        timers = {name: side.time for name, side in sides.items()}
        self.races[title] = result = race(timers, self.options.rounds, ALLOWANCE_SECONDS)
        print(f"{title}. The rows are equal.")
        for name in sides:
            print(f"  {name:<10}{result.time(name).as_time()} in {len(result.rounds[name])} rounds")
        print(f"  {'speed':<10}{result.speed(first, second).as_speed()}, {first} against {second}")
        print(f"  {'original':<10}{original}\n", flush=True)

    def _keep_busy(self, side: Contestant | None) -> None:
        """The profiler also sees the data being built, so the work goes on for three times as long as that took."""
        until = time.monotonic() + max(3 * (time.monotonic() - self._idle_since), self.options.rounds / 10)
        while side and time.monotonic() < until:
            side.time()
        self._idle_since = time.monotonic()


def main(experiment: Callable[[Lab], None]) -> None:
    tolerate_any_terminal()
    summary = sys.modules[experiment.__module__].__doc__ or ""
    lab = Lab(options := _parser(summary).parse_args())
    print(f"{summary}\nEach figure is a median, with the range of the rounds.\n", flush=True)
    try:
        experiment(lab)
        if options.plot and not options.profile:
            save_plot(summary.splitlines()[0], lab.races, options.plot)
        if options.flame and not options.profile:
            save_flames([inspect.getfile(experiment), *sys.argv[1:]], options.flame)
    except KeyboardInterrupt:
        sys.exit(130)


def _parser(summary: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--full", action="store_true", help="use the original's size, not a quick one")
    add("--scale", type=positive(float), default=1, help="multiply the size by this")
    add("--rounds", type=positive(int), default=9, help="default: %(default)s")
    add("--words", type=_word_list, metavar="FILE", help="a real list, with a word on each line (default: made up)")
    add("--plot", type=picture_path, metavar="FILE", help="save the times as .svg, .png or .pdf")
    add("--flame", type=flame_path, metavar="FILE", help="save flame graphs: NAME.svg for on, NAME-off.svg for off")
    add("--profile", choices=["on", "off"], help="only run this side, again and again, for a profiler to watch")
    return parser


def _word_list(path: str) -> list[str]:
    try:
        return data.read_words(Path(path))
    except (OSError, EOFError, ValueError) as error:
        raise argparse.ArgumentTypeError(str(error)) from None
