"""Idea 5: parse only what the decision needs.

With enable_insert_shortcut on, the router stops reading after INSERT INTO name, and the engine scans rows of literals
straight into columns. With it off, the router parses the whole text, and the engine builds a tree node for each value.
"""

import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # so that this also runs as a file

import minidb
from examples.data import insert_of_size, long_insert
from examples.experiments.lab import Lab, main
from examples.timing import Contestant, timer

ORIGINAL = "6.56× in Pgpool-II, for a whole INSERT (314 ms against 2,060 ms)"


def experiment(lab: Lab) -> None:
    sql = insert_of_size(max(100, lab.size(quick=1_000_000, full=10_000_000)))
    short, full = (partial(minidb.route, sql, enable_insert_shortcut=is_on) for is_on in (True, False))
    sides = {"on": Contestant(timer(short, repeat=1000), short), "off": Contestant(timer(full), full)}
    lab.compare(f"route() of an INSERT of {len(sql):,} bytes", sides, ORIGINAL)

    db = minidb.connect(autocommit=True)
    db.execute("CREATE TABLE item (id integer, name text, price numeric(8, 2))")
    words = lab.words(lab.size(quick=3000, full=100_000))
    # A connection remembers how it parsed a short text. The padding makes it parse this one each time.
    insert = partial(db.execute, long_insert(lab.progress(words, f"{len(words):,} rows of literals")).ljust(20_000))
    empty = partial(db.execute, "TRUNCATE item")

    def inserted() -> list[object]:
        insert()
        return list(db.execute("SELECT * FROM item ORDER BY id"))

    lab.flip(f"An INSERT of {len(words):,} rows", db, "enable_insert_shortcut", insert, inserted, ORIGINAL, empty)


if __name__ == "__main__":
    main(experiment)
