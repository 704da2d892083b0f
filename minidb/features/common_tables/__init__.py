"""Common table expressions: WITH and WITH RECURSIVE.

`WITH big AS (query) SELECT ... FROM big, big` gives a query a name for the length of one statement. The query runs
once, its rows are materialized, and each reader scans them. If there is only one reader, a rewrite rule *inlines* the
query in its place, so that the reader's conditions can be pushed into it.

A recursive query has the form `start UNION step`. The step reads the rows that the round before it gave, and runs
again and again until a round gives none:

    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n

Rounds of only a few rows run in the row executor, as small_rounds.py explains.

The feature adds a clause with `bind_leading_clause`, names with `Scope.local_tables`, two plan nodes and a rule.
"""

NEEDS = ("deparser", "repeat_limit", "set_operations")
