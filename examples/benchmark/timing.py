"""Timing by interleaved rounds, so that a slow moment on the machine hits every contestant alike."""

import time
from collections.abc import Callable, Mapping
from statistics import median

from attrs import frozen


@frozen
class Race:
    """The seconds that each contestant took in each round, and in one round before those, when it was cold."""

    cold: dict[str, float]
    rounds: dict[str, list[float]]

    def seconds(self, name: str) -> float:
        return median(self.rounds[name])

    def ratios(self, name: str, other: str) -> list[float]:
        """How many times as fast `name` was as `other`, round by round."""
        return sorted(theirs / ours for ours, theirs in zip(self.rounds[name], self.rounds[other], strict=True))

    def times(self, name: str) -> str:
        return f"{self.seconds(name) * 1000:,.0f} ms (first run {self.cold[name] * 1000:,.0f})"

    def speed(self, name: str, other: str) -> str:
        ratios = self.ratios(name, other)
        return f"{median(ratios):.2f}× ({ratios[0]:.2f} to {ratios[-1]:.2f})"


def race(contestants: Mapping[str, Callable[[], object]], rounds: int) -> Race:
    cold = {name: _timed(work) for name, work in contestants.items()}
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for number in range(rounds):
        for name in list(contestants)[:: -1 if number % 2 else 1]:  # nobody always goes first
            times[name].append(_timed(contestants[name]))
    return Race(cold, times)


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
