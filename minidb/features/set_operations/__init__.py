"""Set operations: UNION, INTERSECT and EXCEPT.

Each of them starts with an Append, which gives the rows of one query and then those of the other. UNION ALL is no
more than that. UNION then groups equal rows, as DISTINCT does. INTERSECT and EXCEPT also count, for each group, how
many of its rows came from either side:

    row   left   right   UNION   INTERSECT   EXCEPT   INTERSECT ALL   EXCEPT ALL
    a     3      1       once    once        no       once            twice
    b     1      0       once    no          once     no              once

psql's `\\d` sends queries that have a UNION, so it needs this feature as well as pg_catalog.

The feature adds a kind of query with `bind_body` and `body_text`, and checks its ORDER BY with `add_stage`.
"""

NEEDS = ("deparser",)
