"""Idea 6: do not pay for batches when there is only one row.

With enable_row_executor on, a statement that reads few rows runs on tuples of Python values. With it off, every
statement runs on NumPy arrays, whose calls cost about as much for one row as for a thousand. The last race forces the
row executor onto a whole table, to show why it is not used for everything.
"""

import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # so that this also runs as a file

import minidb
from examples.experiments.lab import Lab, main

ORIGINAL = "none, because PostgreSQL runs every statement one row at a time"


def experiment(lab: Lab) -> None:
    db = minidb.connect(autocommit=True)
    db.execute("CREATE TABLE account (id integer PRIMARY KEY, owner text, balance integer)")
    owners = lab.words(lab.size(quick=50_000, full=1_000_000))
    lab.load(db, "account", [(number, owner, 0) for number, owner in enumerate(owners)])
    keys = range(0, len(owners), max(1, len(owners) // 500))

    def look_up() -> list[object]:
        return [db.execute("SELECT owner, balance FROM account WHERE id = ?", [key]).fetchone() for key in keys]

    def deposit() -> None:
        for key in keys:
            db.execute("UPDATE account SET balance = balance + 10 WHERE id = ?", [key])

    def deposited() -> list[object]:
        deposit()
        return look_up()

    def scan() -> list[object]:
        return list(db.execute("SELECT id FROM account WHERE id % 1000 = 0"))

    empty_accounts = partial(db.execute, "UPDATE account SET balance = 0 WHERE balance <> 0")
    setting = "enable_row_executor"
    lab.flip(f"{len(keys):,} lookups by key", db, setting, look_up, look_up, ORIGINAL)
    lab.flip(f"{len(keys):,} updates by key", db, setting, deposit, deposited, ORIGINAL, empty_accounts)
    db.execute("SET max_parallel_workers_per_gather = 0")
    lab.flip(f"A scan of {len(owners):,} rows", db, "debug_row_executor", scan, scan, ORIGINAL)


if __name__ == "__main__":
    main(experiment)
