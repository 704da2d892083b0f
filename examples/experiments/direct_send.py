"""Idea 4: let each type send itself.

With enable_direct_send on, a column's digits or stored bytes go straight into the messages. With it off, each value
becomes a string that is converted to the client's character set. Only results that cross a socket are sent like this,
so the script starts a server of its own.
"""

import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # so that this also runs as a file

from examples.data import long_insert
from examples.experiments.lab import Lab, main
from examples.experiments.wire import served


def experiment(lab: Lab) -> None:
    with served() as db:
        db.execute("CREATE TABLE t1 (a bigint); CREATE TABLE item (id integer, name text, price numeric(8, 2))")
        rows = lab.size(quick=200_000, full=1_000_000)
        for first in lab.progress(range(0, rows, 10_000), f"{rows:,} rows of t1"):
            db.execute(f"INSERT INTO t1 SELECT 100000000000 FROM generate_series(1, {min(10_000, rows - first)})")
        db.execute(long_insert(lab.words(rows // 4 + 1)))

        db.execute("SET max_parallel_workers_per_gather = 0")  # so the rows come in one order, and the bytes are equal
        cases = {
            "Bigints": ("SELECT * FROM t1", "1.12× in MariaDB (62.1 s against 69.3 s)"),
            "Words and numbers": ("SELECT * FROM item", "not measured"),
        }
        for title, (query, original) in cases.items():
            receive = partial(db.execute, query)
            lab.flip(title, db, "enable_direct_send", receive, receive, original)


if __name__ == "__main__":
    main(experiment)
