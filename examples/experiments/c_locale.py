"""Idea 2: do not pay for locales in the C locale.

With enable_c_locale_shortcut on, a sort in the C collation compares the stored bytes. With it off, it builds a key for
each value first, as it has to for a real locale.
"""

import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # so that this also runs as a file

import minidb
from examples.experiments.lab import Lab, main


def experiment(lab: Lab) -> None:
    db = minidb.connect(autocommit=True)
    db.execute("CREATE TABLE test (word text)")
    lab.load(db, "test", [(word,) for word in lab.words(lab.size(quick=100_000, full=454_240), repeat=False)])

    in_c = partial(db.execute, "SELECT * FROM test ORDER BY 1")
    original = "1.34× in PostgreSQL (58 s against 78 s)"
    lab.flip("Sorting in C", db, "enable_c_locale_shortcut", in_c, lambda: in_c().fetchall(), original)

    # This is what a real locale costs, and what idea 3 takes back.
    in_english = partial(db.execute, 'SELECT * FROM test ORDER BY word COLLATE "en_US"')
    original = "no such cure, and en_US took twice as long as C (118 s)"
    lab.flip("Sorting in en_US", db, "enable_ascii_weights", in_english, lambda: in_english().fetchall(), original)


if __name__ == "__main__":
    main(experiment)
