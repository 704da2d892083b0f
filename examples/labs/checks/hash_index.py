"""A hash index. Its keys count how often they are compared, and the checks look into its buckets."""

from collections.abc import Iterable
from decimal import Decimal
from importlib import import_module
from typing import Any

from .reports import expect, expect_in_any_order, given, require
from .tools import Database, calls_of

Hash = import_module("minidb.features.hash_index.index").Hash


class Key:
    """It has a hash and an equality, and no order."""

    uses = 0

    def __init__(self, number: int, hashed: int | None = None) -> None:
        self.number, self._hash = number, number if hashed is None else hashed

    def __hash__(self) -> int:
        Key.uses += 1
        return self._hash

    def __eq__(self, other: object) -> bool:
        Key.uses += 1
        return isinstance(other, Key) and self.number == other.number

    def __repr__(self) -> str:
        return str(self.number)


def filled(values: Iterable[object], description: str) -> Any:
    given(f"add for {description}, with row ids from 0")
    index = Hash()
    for row_id, value in enumerate(values):
        index.add(value, row_id)
    return index


def check_search(index: Any, value: object, wanted: Iterable[int]) -> None:
    found = index.search("=", value)
    require(found is not None, f"row ids for {value!r}", "None, which asks for every row to be tested")
    expect(sorted(found), sorted(wanted), f"for {value!r} the row ids")


def entry_count(index: Any) -> int:
    return sum(map(len, index.buckets))


def stage1_search() -> None:
    """A search finds the rows with an equal value, and no others."""
    values = ["fig", "pear", "fig", "", Decimal("1.5"), Decimal("1.50"), 0.0, -0.0, Key(1, 7), Key(2, 7)]
    index = filled(values, f"{values}, of which the last two have one hash")
    for value in *values, "plum", Key(3, 7):
        check_search(index, value, [row_id for row_id, other in enumerate(values) if other == value])
    index = filled((Decimal(f"{number}.5") for number in range(100)), "the numerics 0.5 to 99.5")
    for number in range(100):
        check_search(index, Decimal(f"{number}.50"), [number])


def stage1_in_buckets() -> None:
    """Each distinct value has one entry, and the buckets are all that a search goes by."""
    index = filled("abab" * 500, "'a' and 'b' in turn, 2,000 times")
    entries = [(entry.value, len(entry.row_ids)) for bucket in index.buckets for entry in bucket]
    expect_in_any_order(entries, [("a", 1000), ("b", 1000)], "(value, number of row ids) pair")
    given("a search for 'a', after every bucket has been emptied")
    for bucket in index.buckets:
        bucket.clear()
    check_search(index, "a", [])


def stage2_grows() -> None:
    """The table grows with its entries, so that a search stays short."""
    index = filled(map(Key, range(3000)), "the keys 0 to 2,999")
    count = len(index.buckets)
    require(750 <= count <= 3000, "1 to 4 entries a bucket on average", f"{count:,} buckets")
    Key.uses = 0
    for number in range(3100):
        check_search(index, Key(number), [number] * (number < 3000))
    require(Key.uses < 31_000, "a few comparisons for each of 3,100 searches", f"{Key.uses:,} in all")
    count = len(filled(map(str, [*range(100)] * 20), "100 strings, 20 times each").buckets)
    require(25 <= count <= 100, "25 to 100 buckets, since only entries count and not rows", f"{count:,} buckets")


def stage2_a_bucket_at_a_time() -> None:
    """No one add has to move many entries."""
    index, places = Hash(), dict[int, int]()
    given("add for the keys 0 to 599, one after another")
    for number in range(600):
        Key.uses, count = 0, len(index.buckets)
        index.add(Key(number), number)
        require(
            len(index.buckets) <= count + 1, f"at most {count + 1} buckets after key {number}", f"{len(index.buckets)}"
        )
        before, places = places, {item.value.number: at for at, bucket in enumerate(index.buckets) for item in bucket}
        left = {at for key, at in before.items() if places.get(key) != at}
        require(len(left) <= 1, f"key {number} to split one bucket at most", f"entries that left {len(left)} buckets")
        require(Key.uses < 100, f"key {number} to take a few hashes and comparisons", f"{Key.uses:,}")
    require(len(index.buckets) >= 150, "at least 150 buckets in the end", f"{len(index.buckets)}")


def stage2_regular_keys() -> None:
    """Keys with a pattern spread out too."""
    for step in 1024, 2**32, 1000:
        index = filled(range(0, 2000 * step, step), f"2,000 multiples of {step:,}")
        expect(entry_count(index), 2000, "the number of entries to be")
        longest = max(map(len, index.buckets))
        require(longest <= 40, "a few entries in each bucket", f"a bucket with {longest:,}")


def stage3_remove() -> None:
    """A row id goes, and an entry goes with its last."""
    index = filled("abab", "'a', 'b', 'a', 'b'")
    for row_id, rest, entries in (0, [2], 2), (2, [], 1):
        given(f"an index of 'a', 'b', 'a', 'b', and remove for 'a' up to row id {row_id}")
        index.remove("a", row_id)
        check_search(index, "a", rest)
        check_search(index, "b", [1, 3])
        expect(entry_count(index), entries, "the number of entries to be")


def stage3_shrinks() -> None:
    """The table shrinks again, a bucket at a time."""
    index = filled(range(2000), "the keys 0 to 1,999")
    given("the keys 0 to 1,999, a second row added and removed for each, and remove for all but every 100th")
    for number in range(2000):
        index.add(number, 2000 + number)
        index.remove(number, 2000 + number)
        if number % 100:
            count = len(index.buckets)
            index.remove(number, number)
            require(len(index.buckets) >= count - 1, "one bucket fewer at most", f"{count}, then {len(index.buckets)}")
    expect(entry_count(index), 20, "the number of entries to be")
    require(len(index.buckets) <= 40, "at most 40 buckets for 20 entries", f"{len(index.buckets):,}")
    for number in range(2000):
        check_search(index, number, [] if number % 100 else [number])
    given("that index, remove for its last 20 keys, and then add for the keys 0 to 99")
    for number in range(0, 2000, 100):
        index.remove(number, number)
    for number in range(100):
        index.add(number, number)
    for number in range(101):
        check_search(index, number, [number] * (number < 100))


def stage4_through_sql() -> None:
    """Queries use the index for equality, through updates, a rollback and VACUUM."""
    db = Database("CREATE TABLE t AS SELECT i AS id, nullif(i % 500, 0) AS k FROM generate_series(1, 1000) i")
    db.run("CREATE INDEX by_k ON t USING hash (k)")
    for statement in "UPDATE t SET k = 7 WHERE id = 1", "DELETE FROM t WHERE id = 507", "BEGIN", "DELETE FROM t":
        db.run(statement)
    db.run("ROLLBACK")
    db.run("VACUUM t")
    with calls_of(Hash, "search") as searches:
        expect_in_any_order(db.values("SELECT id FROM t WHERE k = 7", enable_seqscan="off"), [1, 7], "id")
        expect(len(searches), 1, "the number of searches to be")
        expect_in_any_order(db.values("SELECT id FROM t WHERE k < 3", enable_seqscan="off"), [2, 501, 502], "id")
        expect(len(searches), 1, "no search for a range, so still")
