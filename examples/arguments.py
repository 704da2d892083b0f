"""For the command lines of the experiments and the benchmark. A mistake is refused before the long run."""

import io
import math
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

INSTALL = 'pip install -e ".[experiments]"'


def tolerate_any_terminal() -> None:
    """One that has no × shows a ? instead."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise ArgumentTypeError(f"{text} is not a number above 0")
        return value

    return number


def output_path(text: str, *suffixes: str) -> Path:
    path = Path(text)
    if path.suffix not in suffixes:
        raise ArgumentTypeError(f"the name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"there is no folder {path.parent}")
    return path


def picture_path(text: str) -> Path:
    if not find_spec("matplotlib"):
        raise ArgumentTypeError(f"a plot needs matplotlib: {INSTALL}")
    return output_path(text, ".svg", ".png", ".pdf")
