"""`serve --trace`: a line for each message, with its connection's number and `>` if it came from the client."""

import itertools
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TextIO, TypeAlias

LONGEST_LINE = 400

Trace: TypeAlias = Callable[[str, str], None]
"""It takes a direction and the text of a message."""


class Tracer:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def for_connection(self) -> Trace:
        return partial(self._print, next(self._numbers))

    def _print(self, number: int, direction: str, text: str) -> None:
        """Clients chose this text, and must not get to steer the terminal with it."""
        harmless = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[:LONGEST_LINE])
        with self._lock, suppress(OSError, UnicodeError):  # a trace that nobody can read must not end a connection
            self._stream.write(f"{number} {direction} {harmless}{'...' * (len(text) > LONGEST_LINE)}\n")
            self._stream.flush()
