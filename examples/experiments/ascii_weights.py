"""Idea 3: a wider character set need not be slower.

This is sysbench's query, which sorts a range of 1,000 rows by a CHAR(120), in a collation that ignores case. With
enable_ascii_weights on, ASCII values take their weights from a table. With it off, each value goes to the collator.
"""

import random
import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # so that this also runs as a file

import minidb
from examples.experiments.lab import Lab, main
from examples.timing import Contestant, timer


def experiment(lab: Lab) -> None:
    rows, chance = lab.size(quick=20_000, full=1_000_000), random.Random(1)
    words = [word.encode("ascii", "ignore").decode() for word in lab.words(20_000)]
    phrases = [" ".join(chance.choices(words, k=14))[:119] for _ in range(rows)]
    starts = [chance.randrange(max(1, rows - 1000)) for _ in range(lab.size(quick=20, full=500))]

    for percent in 0, 1, 100:
        values = [accented(phrase, chance) if chance.random() < percent / 100 else phrase for phrase in phrases]
        sides = {}
        for charset in "latin1", "utf8mb4":
            db = minidb.connect(autocommit=True)
            text = f"char(120) CHARACTER SET {charset} COLLATE {charset}_swedish_ci"
            db.execute(f"CREATE TABLE sbtest (id integer PRIMARY KEY, c {text})")
            lab.load(db, "sbtest", list(enumerate(values)))

            work, answer = partial(sort_ranges, db, starts), partial(sorted_rows, db, starts)
            title = f"{len(starts)} ranges, {charset}, {percent}% accented"
            lab.flip(title, db, "enable_ascii_weights", work, answer, original="no cure was offered")
            sides[charset] = Contestant(timer(work), answer)
        lab.compare(f"{len(starts)} ranges, {percent}% accented", sides, original="1.216× in MariaDB, on ASCII")


def accented(phrase: str, chance: random.Random) -> str:
    place = chance.randint(0, len(phrase))
    return f"{phrase[:place]}é{phrase[place + 1 :]}"


def sort_ranges(db: minidb.Connection, starts: list[int]) -> list[minidb.Cursor]:
    return [db.execute("SELECT c FROM sbtest WHERE id BETWEEN ? AND ? ORDER BY c", [n, n + 999]) for n in starts]


def sorted_rows(db: minidb.Connection, starts: list[int]) -> list[object]:
    return [cursor.fetchall() for cursor in sort_ranges(db, starts)]


if __name__ == "__main__":
    main(experiment)
