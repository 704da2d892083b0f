"""Idea 3. ICU is the judge of order, and every call of a collator is counted."""

import random
from functools import cache, partial
from itertools import pairwise, product
from types import SimpleNamespace
from typing import Any

import icu

from minidb.kernel.types.ascii_weights import PRINTABLE, AsciiWeights, ascii_weights
from minidb.kernel.types.base import bytes_array
from minidb.kernel.types.collation import collator, find_collation

from .reports import WrongError, brief, expect_list, given, require
from .tools import Database, insert, work_of

calls: list[str] = []


class CountedCollator:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        def counted(*arguments: object) -> Any:
            calls.append(name)
            return getattr(self._real, name)(*arguments)

        return counted


@cache
def count_calls_from_now_on() -> None:
    real = icu.Collator
    constants = {name: getattr(real, name) for name in dir(real) if name.isupper()}
    icu.Collator = SimpleNamespace(
        **constants, createInstance=lambda *locale: CountedCollator(real.createInstance(*locale))
    )
    collator.cache_clear()


def ascii_texts(count: int) -> list[str]:
    chance = random.Random(count)
    return ["".join(chance.choices(PRINTABLE, k=chance.randrange(1, 20))) for _ in range(count)]


CASES = ["".join(letters) for length in range(4) for letters in product("aAb -", repeat=length)]
ACCENTED = [
    "é",
    "É",
    "e",
    "f",
    "résumé",
    "resume",
    "Resume",
    "résumé",
    "résume",
    "a\tb",
    "a\x01b",
    "ß",
    "ss",
    "😀",
    "z" * 300,
]


def table_for(name: str) -> AsciiWeights:
    count_calls_from_now_on()
    given(f"ascii_weights for the collation {name}")
    if not (weights := ascii_weights(find_collation(name))):
        raise WrongError("a table", "None")
    return weights


def check_order(name: str, texts: list[str], description: str) -> int:
    """Return how often the collator was called."""
    if find_collation(name).ignores_trailing_spaces:  # the engine strips them before it asks the table
        texts = [text.rstrip(" ") for text in texts]
    weights, column = table_for(name), bytes_array([text.encode() for text in texts])
    given(f"comparable, in the collation {name}, for {description}")
    calls.clear()
    mine, count = weights.comparable(column).tolist(), len(calls)
    require(len(mine) == len(texts), f"{len(texts):,} keys", f"{len(mine):,}")
    true = find_collation(name).sort_keys(column).tolist()
    for one, other in pairwise(sorted(range(len(texts)), key=true.__getitem__)):
        wanted, got = (
            "<" if keys[one] < keys[other] else "=" if keys[one] == keys[other] else ">" for keys in (true, mine)
        )
        if got != wanted:
            raise WrongError(*(f"{brief(texts[one])} {sign} {brief(texts[other])}" for sign in (wanted, got)))
    return count


def stage1_order() -> None:
    """The table gives ICU's order: all the letters first, and then their case."""
    for name in "en_US", "sv_SE", "en-u-kf-upper-x-icu":
        check_order(name, CASES + ascii_texts(500), "short strings of printable ASCII")


def stage1_equality() -> None:
    """Where the collation ignores case, so do the keys."""
    check_order("utf8mb4_general_ci", CASES + ascii_texts(500), "short strings of printable ASCII")


def stage1_no_calls() -> None:
    """ASCII needs no call of the collator, and no Python loop over the values."""
    count = check_order("en_US", texts := ascii_texts(4000), "4,000 strings of printable ASCII")
    require(not count, "no call of the collator", f"{count:,} calls")
    weights = table_for("en_US")
    given("comparable, in the collation en_US, for 4,000 strings of printable ASCII")
    work = work_of(partial(weights.comparable, bytes_array([text.encode() for text in texts])))
    require(max(work) < 1000, "a few calls of NumPy", f"{work.steps:,} lines of Python and {work.objects:,} objects")


def stage2_stand_aside() -> None:
    """No table is used where characters have no weights of their own."""
    texts = [*CASES, "ch", "cz", "h", "i", "aa", "z", "dzs", "dzt", "cs", "9", "10", "a9", "a10", "a-c", "ab"]
    db = Database("CREATE TABLE t (word text)", insert("t", [(text,) for text in texts]))
    for name in "cs_CZ", "da_DK", "hu_HU", "th_TH", "en-u-ka-shifted-x-icu", "en-u-kn-x-icu":
        query = f'SELECT word FROM t ORDER BY word COLLATE "{name}"'
        wanted = db.values(query, enable_ascii_weights="off")
        expect_list(db.values(query, enable_ascii_weights="on"), wanted, "word")


def stage3_mixed() -> None:
    """Values that the table does not cover find their places among the others."""
    for name in "en_US", "utf8mb4_general_ci":
        check_order(name, ascii_texts(2000) + ACCENTED, f"2,000 ASCII strings and {[text[:9] for text in ACCENTED]}")
        check_order(name, ACCENTED[:2], str(ACCENTED[:2]))


def stage3_few_accents_are_cheap() -> None:
    """A few accented values do not send all the others to the collator."""
    texts = ascii_texts(5000)
    texts[::100] = [f"{text}é" for text in texts[::100]]
    count = check_order("en_US", texts, "5,000 strings, of which 50 have an accent")
    require(count < 2000, "a search for each of the 50, which is about 700 calls of the collator", f"{count:,} calls")


def stage3_many_accents_cost_no_more() -> None:
    """With many accented values, it costs no more than a key for each."""
    texts = ascii_texts(2000)
    texts[::2] = [f"{text}é" for text in texts[::2]]
    count = check_order("en_US", texts, "2,000 strings, of which half have an accent")
    require(count <= 4000, "about 2,000 calls of the collator", f"{count:,} calls")


def stage4_through_sql() -> None:
    """ORDER BY uses the table, whatever the character set."""
    texts = [str(number * 7919 % 3001) for number in range(3000)]
    db = Database("CREATE TABLE t (narrow char(120) CHARACTER SET latin1, wide char(120) CHARACTER SET utf8mb4)")
    db.run(insert("t", [(text, text) for text in texts]))
    table_for("en_US")
    for column in "narrow", "wide":
        calls.clear()
        rows = db.values(f'SELECT {column}::text FROM t ORDER BY {column} COLLATE "en_US"', enable_ascii_weights="on")
        require(not calls, "no call of the collator", f"{len(calls):,} calls")
        expect_list(rows, sorted(texts), "value")
