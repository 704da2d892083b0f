"""One picture of every ratio, wins and losses alike."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from examples.benchmark.results import Ratio
from examples.timing import figure

WIN, LOSS = "#1b6ca8", "#d1495b"
BAR = {"marker": "|", "markersize": 12, "markeredgewidth": 1.5, "color": "black", "linestyle": ""}
LEAST, MOST = 0.02, 200
"""A ratio beyond these is drawn at the edge, since one of many thousands would squeeze the rest together."""


def save(ratios: Sequence[Ratio], path: Path) -> None:
    groups = {
        "Against the peers": [ratio for ratio in ratios if ratio.speed and ratio.is_against_peer],
        "On against off": [ratio for ratio in ratios if ratio.speed and not ratio.is_against_peer],
    }
    groups = {title: group for title, group in groups.items() if group}
    heights = [len(group) + 1 for group in groups.values()] or [1]
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "minidb", "font.size": 9}):  # a small file
        picture = Figure(figsize=(10, 1.2 + 0.22 * sum(heights)), layout="constrained")
        panels = picture.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for axes, (title, group) in zip(panels, groups.items(), strict=False):
            _draw(axes, title, group)
        panels[-1].set_xlabel("minidb's speed: the median, with the range of the rounds")
        dots = [Line2D([], [], marker="o", color=color) for color in (WIN, LOSS)]
        keys = [*dots, Line2D([], [], **BAR)]  # type: ignore[arg-type]
        picture.legend(keys, ["faster", "slower", "the bar"], loc="outside lower right", ncols=3, frameon=False)
        picture.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def _draw(axes: Axes, title: str, ratios: list[Ratio]) -> None:
    for row, ratio in enumerate(ratios):
        assert ratio.speed
        median, low, high = map(_drawn, ratio.speed)
        color, marker = WIN if median >= 1 else LOSS, "o" if median == ratio.speed.median else "<>"[median > 1]
        axes.plot([low, median, high], [row] * 3, color=color, marker=marker, markevery=[1], markersize=5)
        axes.text(1.01, row, f"{figure(ratio.speed.median)}×", transform=axes.get_yaxis_transform(), va="center")
        if ratio.bar:
            axes.plot(_drawn(ratio.bar.speed), row, **BAR)  # type: ignore[arg-type]
    axes.axvline(1, color="gray", linewidth=1, zorder=0)
    axes.set(xscale="log", xlim=(0.9 * LEAST, 1.1 * MOST), ylim=(len(ratios) - 0.3, -0.7))
    axes.set_title(title, loc="left", fontweight="bold")
    ticks = [0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.set_yticks(range(len(ratios)), [" against ".join(ratio.cells()[:2]) for ratio in ratios])
    axes.minorticks_off()
    axes.tick_params(length=0)
    axes.grid(color="#eeeeee")
    axes.spines[:].set_visible(False)


def _drawn(speed: float) -> float:
    return min(max(speed, LEAST), MOST)
