"""The sample database of `--demo`, and some things to try on it."""

import os

SCRIPT = os.path.join(os.path.dirname(__file__), "demo.sql")

SUGGESTIONS = {
    "The tables, and the columns of one": "\\dt\n\\d reading",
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
