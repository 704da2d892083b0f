"""Plots and flame graphs. Both need the extra `experiments`, and nothing else here does."""

import shutil
import subprocess
import sys
import sysconfig
from argparse import ArgumentTypeError
from pathlib import Path

from examples.arguments import INSTALL, output_path
from examples.timing import Race, figure

COLORS = "#1b6ca8", "#d1495b"
NO_ACCESS = """\
py-spy has to read the memory of the processes that it starts. On macOS that needs sudo. In a container it may need
--cap-add SYS_PTRACE, and on Linux kernel.yama.ptrace_scope must be 0 or 1."""


def save_plot(title: str, races: dict[str, Race], path: Path) -> None:
    """A panel for each race, with a bar for each side's median and a dot for each round."""
    from matplotlib.figure import Figure

    picture = Figure(figsize=(8, 0.8 + 1.15 * len(races)), layout="constrained")
    picture.suptitle(title, fontweight="bold")
    picture.supxlabel("milliseconds: the median, and each round", fontsize=10)
    for axes, (name, race) in zip(picture.subplots(len(races), squeeze=False)[:, 0], races.items(), strict=True):
        for (side, seconds), color in zip(race.rounds.items(), COLORS, strict=True):
            axes.barh(side, 1000 * race.time(side).median, color=color, alpha=0.7)
            axes.plot([1000 * each for each in seconds], [side] * len(seconds), "k.", markersize=4)
        axes.set_title(name, loc="left", fontsize=10)
        axes.set_title(f"{figure(race.speed(*race.rounds).median)}×", loc="right", fontsize=10, fontweight="bold")
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    picture.savefig(path)
    print(f"Saved {path}")


def flame_path(text: str) -> Path:
    if not _find_py_spy():
        raise ArgumentTypeError(f"a flame graph needs py-spy: {INSTALL}")
    return output_path(text, ".svg")


def save_flames(script: list[str], path: Path) -> None:
    """Run the script again for each side. py-spy starts it, because most systems let a process watch only its own."""
    for side, file in ("on", path), ("off", path.with_stem(f"{path.stem}-off")):
        print(f"Profiling with the idea {side}...", flush=True)
        file.unlink(missing_ok=True)
        record = [str(_find_py_spy()), "record", "--subprocesses", "--nonblocking", f"--output={file}"]
        done = subprocess.run(
            [*record, "--", sys.executable, *script, "--profile", side], capture_output=True, text=True
        )
        if not (file.exists() and file.stat().st_size):  # its status can be 1 after a good recording
            sys.exit(f"py-spy saved no flame graph: {done.stderr.strip()[-500:]}\n{NO_ACCESS}")
        print(f"Saved {file}")


def _find_py_spy() -> str | None:
    """It is installed beside Python, which need not be on the PATH."""
    return shutil.which("py-spy", path=sysconfig.get_path("scripts")) or shutil.which("py-spy")
