"""The data of the experiments and the benchmark. It is seeded, so every run and every engine gets the same."""

import csv
import gzip
import random
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from minidb.kernel.errors import SqlError
from minidb.tools.files import decode_script

LETTERS = "abcdefghijklmnopqrstuvwxyz" * 2
_ONSETS = [*"bcdfghjklmnprstvwz", "", "", "br", "ch", "cl", "gr", "ph", "pl", "qu", "sh", "st", "th", "tr"]
_RIMES = [*"aaeeiioouy", "al", "an", "ar", "ea", "el", "en", "er", "ic", "in", "is", "on", "or", "ou", "un"]
_ENDINGS = ["", "", "", "s", "'s", "'s", "ed", "ing", "ly", "ness"]


def seeded_words(count: int) -> list[str]:
    """Made-up words with the habits of a real list: shared beginnings, capitals, apostrophes and a few accents."""
    chance = random.Random(1)
    syllables = [onset + rime for onset in _ONSETS for rime in _RIMES]
    words = []
    for _ in range(count):
        word = "".join(chance.choices(syllables, k=chance.randint(2, 4))) + chance.choice(_ENDINGS)
        word = word.replace("e", "é", 1) if chance.random() < 0.004 else word
        words.append(word.capitalize() if chance.random() < 0.2 else word)
    return words


def read_words(path: Path) -> list[str]:
    """A word on each line, in a file that may be gzipped. They are shuffled, since a sorted list is too easy."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    try:
        lines = decode_script(data, str(path)).splitlines()
    except SqlError as error:
        raise ValueError(f"{error.context}: {error.message}. Save the list as UTF-8.") from None
    if not (words := [word for line in lines if (word := line.strip())]):
        raise ValueError(f"{path} has no words")
    random.Random(1).shuffle(words)
    return words


def sysbench_rows(count: int, accented: float) -> Iterator[tuple[int, int, str, str]]:
    """Rows for sysbench's table `(id, k, c, pad)`. In the given share of them, one digit of `c` is an é."""
    chance = np.random.default_rng(1)
    characters = chance.integers(ord("0"), ord("9"), (count, 180), np.uint8, endpoint=True)
    characters[:, 11::12] = ord("-")
    chosen = chance.choice(count, round(count * accented), replace=False)
    characters[chosen, 12 * chance.integers(10, size=len(chosen)) + chance.integers(11, size=len(chosen))] = ord("é")
    for number, row in enumerate(characters, 1):
        text = row.tobytes().decode("latin-1")
        yield number, number * 7919 % count, text[:119], text[120:179]


def long_insert(words: Iterable[str]) -> str:
    """For a table `item (id integer, name text, price numeric(8, 2))`.

    >>> long_insert(["cat", "dog's"])
    "INSERT INTO item VALUES (1, 'cat', 1.01), (2, 'dog''s', 2.02)"
    """
    names = (word.replace("'", "''") for word in words)
    rows = (f"({number}, '{name}', {number % 1000}.{number % 100:02})" for number, name in enumerate(names, 1))
    return f"INSERT INTO item VALUES {', '.join(rows)}"


def insert_of_size(size: int) -> str:
    """An INSERT of about so many bytes. Its rows are long, which is the kind that a full parse minds least.

    >>> len(insert_of_size(100)), len(insert_of_size(100_000)) // 1000
    (100, 100)
    """
    return long_insert([(LETTERS * 3)[: size - 37]] * max(1, size // 174))


@contextmanager
def csv_file(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", prefix="minidb-", suffix=".csv") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        writer.writerows(rows)
        file.flush()
        yield Path(file.name)
