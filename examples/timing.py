"""Timing by interleaved rounds, so that a slow moment on the machine hits every contestant alike."""

import math
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple, Self

from attrs import frozen

Timer = Callable[[], float]
"""Does some work once, and gives the seconds that it took."""


def timer(work: Callable[[], object], before: Callable[[], object] = lambda: None, repeat: int = 1) -> Timer:
    """`before` is not timed. Work that is too quick for the clock can be repeated, and counts as the mean."""

    def seconds() -> float:
        before()
        start = time.perf_counter()
        for _ in range(repeat):
            work()
        return (time.perf_counter() - start) / repeat

    return seconds


class Contestant(NamedTuple):
    time: Timer
    answer: Callable[[], object]
    """Must be equal for all the contestants of a race."""


class Spread(NamedTuple):
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: list[float]) -> Self:
        return cls(median(values), min(values), max(values))

    def as_time(self) -> str:
        """
        >>> Spread.of([0.0021, 0.0025, 0.0042]).as_time()
        '2.50 ms (2.10 to 4.20)'
        """
        unit, size = _unit(self.median)
        return f"{figure(self.median / size)} {unit} ({figure(self.low / size)} to {figure(self.high / size)})"

    def as_speed(self) -> str:
        return f"{figure(self.median)}× ({figure(self.low)} to {figure(self.high)})"


@frozen
class Race:
    rounds: dict[str, list[float]]
    """The seconds that each contestant took in each round."""

    def time(self, name: str) -> Spread:
        return Spread.of(self.rounds[name])

    def speed(self, name: str, other: str) -> Spread:
        """How many times as fast `name` was as `other`, in each round that both ran."""
        return Spread.of([theirs / ours for ours, theirs in zip(self.rounds[name], self.rounds[other], strict=False)])


def race(timers: Mapping[str, Timer], rounds: int, allowance: float = math.inf) -> Race:
    """A contestant that has used up its allowance of seconds sits out the remaining rounds."""
    times: dict[str, list[float]] = {name: [] for name in timers}
    used = dict.fromkeys(timers, 0.0)
    for number in range(rounds):
        for name in list(timers)[:: -1 if number % 2 else 1]:  # nobody always goes first
            if used[name] < allowance:
                start = time.perf_counter()
                times[name].append(timers[name]())
                used[name] += time.perf_counter() - start
    return Race(times)


def figure(value: float) -> str:
    """At least three significant digits, and no exponent.

    >>> figure(0.04567), figure(4.567), figure(45678.9)
    ('0.0457', '4.57', '45,679')
    """
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


def duration(seconds: float) -> str:
    unit, size = _unit(seconds)
    return f"{figure(seconds / size)} {unit}"


def _unit(seconds: float) -> tuple[str, float]:
    return ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
