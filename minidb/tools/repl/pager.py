"""A table that does not fit the screen goes to `$PAGER`. Where there is no such program, it is simply printed."""

import math
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from types import FrameType
from typing import TextIO

from rich.cells import cell_len

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # these are all ours, since a value's escapes have been made visible


def page(lines: Iterator[str], screen: TextIO) -> None:
    width, height = shutil.get_terminal_size()
    first = list(islice(lines, height))
    rows_taken = sum(math.ceil(cell_len(_COLOUR.sub("", line)) / width) or 1 for line in first)
    lines = chain(first, lines)
    if rows_taken < height or not (pager := _start(screen)):
        screen.writelines(lines)
        return

    def on_ctrl_c(number: int, frame: FrameType | None) -> None:
        """While the pager runs, the key is meant for it."""
        if pager.poll() is not None and callable(usual):
            usual(number, frame)

    assert pager.stdin is not None
    usual = signal.signal(signal.SIGINT, on_ctrl_c)
    try:
        with suppress(OSError), pager.stdin:  # its user may have seen enough
            pager.stdin.writelines(lines if _is_less(_command()) else (_COLOUR.sub("", line) for line in lines))
    finally:
        try:
            pager.wait()
        finally:
            signal.signal(signal.SIGINT, usual)


def _command() -> list[str]:
    """A backslash in a Windows path must not be taken for an escape."""
    return shlex.split(os.environ.get("PAGER", "less").replace(os.sep, "/"))


def _is_less(command: list[str]) -> bool:
    return Path(command[0]).stem == "less"


def _start(screen: TextIO) -> "subprocess.Popen[str] | None":
    with suppress(OSError, ValueError):
        if command := _command():
            # Show colours, cut long lines rather than fold them, and leave the table on the screen.
            options = ["-RSXF"] if _is_less(command) else []
            command[0] = shutil.which(command[0]) or command[0]  # on Windows, `more` is more.com
            return subprocess.Popen(command + options, stdin=subprocess.PIPE, stdout=screen, encoding=screen.encoding)
    return None
