"""CREATE TABLE ... LIKE: a new table that copies the columns of another, and with INCLUDING, more of its definition.

The deparser can already print each part of a table. So LIKE prints the parts that it is asked for, parses that text,
and puts the result in its own place:

    CREATE TABLE b (LIKE a INCLUDING DEFAULTS, note text)
    CREATE TABLE b (id integer DEFAULT 0 NOT NULL, note text)

The two tables have nothing to do with each other afterwards. The feature uses `edit_with_clause`.
"""

NEEDS = ("checks", "comments", "defaults", "deparser", "sequences")
ON_DEMAND = True
