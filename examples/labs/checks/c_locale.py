"""Idea 2. The checks count the keys that are built, and the words of each row that a sort reads."""

import random
from functools import partial
from typing import Any

import numpy as np

from minidb.kernel.types.collated import CollatedText
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.keys import KeyPart, bytes_as_words, prefix_sort

from .reports import expect, expect_list, given, require
from .tools import Database, calls_of, database, insert, work_of

WORDS = ["zebra", "Zebra", "apple", "Äpfel", "", "a", "a b", "applesauce and cream", "applesauce and cake", "é"]
IN_BYTE_ORDER = sorted(WORDS, key=str.encode)
IN_ENGLISH = ["", "a", "a b", "Äpfel", "apple", "applesauce and cake", "applesauce and cream", "é", "zebra", "Zebra"]


def words() -> Database:
    table = 'CREATE TABLE t (word text, english text COLLATE "en_US")'
    return database(table, insert("t", [(word, word) for word in WORDS]))


class CountedPart:
    """A `KeyPart` that knows how many of its rows have been read."""

    def __init__(self, values: Any, descending: bool = False) -> None:
        self._word, self.descending, self.read = KeyPart(np.array(values, np.uint64), descending), descending, 0

    def of(self, rows: Any) -> Any:
        self.read += len(found := self._word.of(rows))
        return found

    @property
    def values(self) -> Any:
        self.read += len(self._word.values)
        return self._word.values


def check_order(columns: list[list[int]], last_descends: bool = False) -> list[CountedPart]:
    counted: Any = [CountedPart(values, last_descends and values is columns[-1]) for values in columns]
    keys = [(*row[:-1], -row[-1] if last_descends else row[-1]) for row in zip(*columns, strict=True)]
    order = prefix_sort(iter(counted), len(keys))
    expect_list(order.tolist(), sorted(range(len(keys)), key=keys.__getitem__), "position")
    return list(counted)


def stage1_no_keys() -> None:
    """In the C collation, under any of its names, no key is built."""
    for sql, wanted in {
        "SELECT word FROM t ORDER BY word": IN_BYTE_ORDER,
        'SELECT english FROM t ORDER BY english COLLATE "C"': IN_BYTE_ORDER,
        'SELECT word FROM t ORDER BY word COLLATE "POSIX" DESC': IN_BYTE_ORDER[::-1],
        "SELECT word FROM t WHERE word < 'a'": ["Zebra", ""],
        "SELECT max(word) FROM t": ["é"],
    }.items():
        with calls_of(Collation, "key_function") as keys, calls_of(CollatedText, "comparable") as detours:
            expect_list(words().values(sql, enable_c_locale_shortcut="on"), wanted, "word")
        require(not keys and not detours, "the stored bytes to be compared", "a CollatedText, which builds keys")


def stage1_only_in_c() -> None:
    """Other collations keep their order, and so does C with the setting off."""
    for order in "english", 'word COLLATE "en_US"':
        rows = words().values(f"SELECT word FROM t ORDER BY {order}", enable_c_locale_shortcut="on")
        expect_list(rows, IN_ENGLISH, "word")
    with calls_of(Collation, "key_function") as keys:
        rows = words().values("SELECT word FROM t ORDER BY word", enable_c_locale_shortcut="off")
    expect_list(rows, IN_BYTE_ORDER, "word")
    require(keys, "the slow path, which builds keys", "no keys")


def stage2_bytes_as_words() -> None:
    """Strings become normalized keys with no Python loop over them."""
    for strings in [b"b", b"", b"ab"], [b"exactly8", b"\xc3\xa9"], [b"one past8", b"x", b"seventeen letters"]:
        given(f"bytes_as_words for {strings}, which lie apart in memory as a page's do")
        found = [word.tolist() for word in bytes_as_words(np.array(strings).repeat(2)[::2])]
        places = range(0, max(map(len, strings)), 8)
        expect(found, [[int.from_bytes(item[at : at + 8].ljust(8, b"\0")) for item in strings] for at in places])
    given("bytes_as_words for 5,000 strings of 12 bytes")
    work = work_of(partial(bytes_as_words, np.array([b"%12d" % number for number in range(5000)])))
    require(max(work) < 500, "a few calls of NumPy", f"{work.steps:,} lines of Python and {work.objects:,} objects")


def stage3_first_word_decides() -> None:
    """If the first word tells all rows apart, the second is never read."""
    given("prefix_sort for 1,000 rows of two words, whose first words all differ")
    firsts = [number << 54 for number in random.Random(1).sample(range(1000), 1000)]
    _, second = check_order([firsts, [7] * 1000])
    expect(second.read, 0, "the number of second words read to be")


def stage3_only_ties_go_on() -> None:
    """Only the rows that tie go on to the next word, and equal rows keep their order."""
    chance = random.Random(2)
    cases: Any = [[5, 3, 5, 3], [2, 9, 1, 9]], [[1, 1, 2, 2], [0, 4, 4, 4], [9, 8, 7, 6]], [[], []], [[4] * 40]
    for columns in cases:
        for descending in False, True:
            given(f"prefix_sort for the words {columns}" + ", the last descending" * descending)
            check_order([list(values) for values in columns], descending)
    given("prefix_sort for 2,000 rows of three words. 100 rows tie on the first, and 50 of those on the second.")
    rows = [(n // 2, n % 2 * (n < 50), chance.randrange(3)) if n < 100 else (n, 0, 0) for n in range(2000)]
    chance.shuffle(rows)
    _, second, third = check_order([list(values) for values in zip(*rows, strict=True)])
    require(second.read <= 300, "about 100 second words read", f"{second.read:,}")
    require(third.read <= 150, "about 50 third words read", f"{third.read:,}")


def stage3_all_runs_at_once() -> None:
    """Many runs of ties are settled together."""
    given("prefix_sort for 6,000 rows of three words, which tie in pairs on the first and differ on the second")
    columns = [[number % 3000 for number in range(6000)], list(range(6000, 0, -1)), [0] * 6000]
    expect(check_order(columns)[2].read, 0, "the number of third words read to be")
    steps = work_of(partial(prefix_sort, [KeyPart(np.array(values, np.uint64)) for values in columns], 6000)).steps
    require(steps < 1500, "no line of Python for each run of ties", f"{steps:,} lines run")
