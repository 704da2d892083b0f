"""The sample database of `--demo` and `connect(demo=True)`, and some things to try on it."""

from pathlib import Path

from minidb.kernel.catalog.table import Table
from minidb.kernel.session.session import Session

SCRIPTS = ("samples.sql", "university.sql", "readings.sql")

SUGGESTIONS = {
    "The tables, and the columns of one": "\\dt\n\\d enrolment",
    'Each language has its own order. Try COLLATE "C" and "de_DE" too': (
        "SELECT * FROM word WHERE language = 'Swedish' ORDER BY word COLLATE \"sv_SE\";"
    ),
    "A query on its way through the planner, and the page that it reads": (
        "\\plan SELECT name FROM mineral WHERE hardness >= 3 + 4\n\\page mineral"
    ),
    "Worker processes scan a large table, and here the leader only gathers": (
        "SET parallel_leader_participation = off;\n"
        "EXPLAIN ANALYZE SELECT place, avg(celsius) FROM reading GROUP BY place;"
    ),
    "Turn an optimisation off, and compare the bytes copied on the way to Gather": (
        "EXPLAIN ANALYZE SELECT * FROM reading WHERE id % 2 = 0;\n"
        "SET enable_zero_copy = off;\n"
        "EXPLAIN ANALYZE SELECT * FROM reading WHERE id % 2 = 0;"
    ),
}
"""With the greeting and the prompt, they fit a screen of 80 by 24."""


def load_demo(session: Session) -> None:
    """A database that has any table is left as it is, since a file may have the sample from an earlier run."""
    if any(versions.at().every(Table) for versions in session.database.catalogs.values()):
        return
    for name in SCRIPTS:
        for result in session.run(Path(__file__).with_name(name).read_text("utf-8")):
            result.close()
