"""The sample database of `--demo`, and some things to try on it."""

import os

SCRIPT = os.path.join(os.path.dirname(__file__), "demo.sql")

SUGGESTIONS = {
    "The tables, and the columns of one": "\\dt\n\\d reading",
    "Sort and filter": "SELECT name, formula, hardness FROM mineral WHERE hardness >= 7 ORDER BY hardness DESC;",
    "Worker processes scan a large table, and here the leader only gathers what they find": (
        "SET parallel_leader_participation = off;\n"
        "EXPLAIN ANALYZE SELECT place, avg(celsius) FROM reading GROUP BY place;"
    ),
    'Each language has its own order. Try these with COLLATE "C" and "de_DE" too': (
        "SELECT word, meaning FROM word WHERE language = 'Swedish' ORDER BY word COLLATE \"sv_SE\";\n"
        "SELECT word, meaning FROM word WHERE language = 'Czech' ORDER BY word COLLATE \"cs_CZ\";"
    ),
    "Turn an optimisation off, and compare the bytes copied on the way to Gather": (
        "SET parallel_leader_participation = off;\n"
        "EXPLAIN ANALYZE SELECT * FROM reading WHERE id % 2 = 0;\n"
        "SET enable_zero_copy = off;\n"
        "EXPLAIN ANALYZE SELECT * FROM reading WHERE id % 2 = 0;"
    ),
}
