"""What a run has measured, and its tables in Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attrs import field, frozen

from examples.timing import Race, Spread, duration, figure


def engine_of(contestant: str) -> str:
    return contestant.partition(",")[0]


class Bar(NamedTuple):
    """The least speed that minidb aims for."""

    speed: float
    in_every_round: bool = False

    def is_met(self, measured: Spread) -> bool:
        return measured.low > self.speed if self.in_every_round else measured.median >= self.speed

    def __str__(self) -> str:
        return f"over {self.speed:g} in every round" if self.in_every_round else f"{self.speed:g}"


BEYOND_THE_SPREAD = Bar(1, in_every_round=True)


@frozen
class Heat:
    """One race."""

    work: str
    race: Race
    cold: float
    """The seconds of the subject's very first run, which is not among the rounds."""
    peaks: dict[str, int]
    """The bytes of each server."""

    @property
    def subject(self) -> str:
        return next(iter(self.race.rounds))

    def fastest(self, name: str) -> str | None:
        """The contestant of that name, or else the fastest on the engine of that name."""
        on_engine = (each for each in self.race.rounds if engine_of(each) == name)
        return name if name in self.race.rounds else min(on_engine, key=self.race.time, default=None)


@frozen
class Ratio:
    work: str
    against: str
    bar: Bar | None = None
    speed: Spread | None = None
    why_skipped: str | None = None

    @property
    def is_against_peer(self) -> bool:
        return not self.against.startswith("minidb")

    def cells(self) -> list[str]:
        speed = self.speed.as_speed() if self.speed else f"skipped: {self.why_skipped}"
        verdict = ("yes" if self.bar.is_met(self.speed) else "**no**") if self.bar and self.speed else ""
        return [self.work, self.against.removeprefix("minidb, "), speed, str(self.bar or ""), verdict]


@frozen
class Results:
    heats: list[Heat] = field(factory=list)
    ratios: list[Ratio] = field(factory=list)
    sections: list[str] = field(factory=list)
    """Whatever a workload reports in a form of its own."""

    def markdown(self, tenth: "Results") -> str:
        """`tenth` has the same races at a tenth of the size."""
        header = ["work", "against", "minidb's speed", "bar", "met"]
        sections = [
            table("Against the peers", header, (each.cells() for each in self.ratios if each.is_against_peer)),
            table("On against off", header, (each.cells() for each in self.ratios if not each.is_against_peer)),
            table("Times", ["work", "contestant", "median and range", "rounds", "first run"], self._times()),
            table("Peak memory", ["work", "minidb", "peer"], self._peaks()),
            table("Growth from a tenth of the size", ["work", "contestant", "time", "memory"], self._growth(tenth)),
            *self.sections,
        ]
        return "\n\n".join(filter(None, sections))

    def _times(self) -> Iterator[list[str]]:
        for heat in self.heats:
            for name, rounds in heat.race.rounds.items():
                work, cold = (heat.work, duration(heat.cold)) if name == heat.subject else ("", "")
                yield [work, name, heat.race.time(name).as_time(), str(len(rounds)), cold]

    def _peaks(self) -> Iterator[list[str]]:
        for heat in self.heats:
            if heat.peaks:
                (_, ours), *peers = heat.peaks.items()
                yield [heat.work, megabytes(ours), ", ".join(f"{name} {megabytes(size)}" for name, size in peers)]

    def _growth(self, tenth: "Results") -> Iterator[list[str]]:
        smaller = {heat.work: heat for heat in tenth.heats}
        for heat in self.heats:
            if small := smaller.get(heat.work):
                for engine in dict.fromkeys(map(engine_of, small.race.rounds)):
                    name = heat.subject if engine == engine_of(heat.subject) else heat.fastest(engine) or engine
                    time = f"{figure(heat.race.time(name).median / small.race.time(name).median)}×"
                    memory = f"{figure(heat.peaks[engine] / small.peaks[engine])}×" if engine in heat.peaks else ""
                    yield [heat.work if name == heat.subject else "", name, time, memory]


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"## {title}", "", *lines]) if len(lines) > 2 else ""


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"
