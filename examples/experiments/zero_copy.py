"""Idea 1: send tuples to Gather without copying them.

Workers filter their pages and pass half of the rows to the leader. With enable_zero_copy on, a worker writes them from
the page straight into its ring. With it off, it builds a private batch first and then copies that in.
"""

import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # so that this also runs as a file

import minidb
from examples.data import LETTERS
from examples.experiments.lab import Lab, main

QUERY = "SELECT * FROM tab WHERE id % 2 = 0"


def experiment(lab: Lab) -> None:
    db = minidb.connect(autocommit=True)
    words = lab.words(lab.size(quick=20_000, full=200_000))
    db.execute("CREATE TABLE word (n integer, v text); CREATE TABLE tab (id integer, v text)")
    lab.load(db, "word", [(n, (word + LETTERS)[:52]) for n, word in enumerate(words, 1)])
    rows = lab.size(quick=2_000_000, full=20_000_000)
    for done in lab.progress(range(0, rows, 500_000), f"{rows:,} rows of tab"):
        ids = f"generate_series({done + 1}, {min(done + 500_000, rows)}) AS ids(id)"
        db.execute(f"INSERT INTO tab SELECT id, v FROM {ids} JOIN word ON n = id % {len(words)} + 1")

    work = partial(db.execute, f"EXPLAIN ANALYZE {QUERY}")  # the rows cross the rings, and go no further

    def checksum() -> int:
        """Workers deliver in any order."""
        return sum(map(hash, db.execute(QUERY)))

    db.execute("SET debug_parallel_query = on")  # use workers however small the table is
    for title, leader in ("The leader scans too", "on"), ("The leader only collects", "off"):
        db.execute(f"SET parallel_leader_participation = {leader}")
        lab.flip(title, db, "enable_zero_copy", work, checksum, original="1.04× to 1.10× in PostgreSQL")


if __name__ == "__main__":
    main(experiment)
