"""RETURNING: a write gives back the rows that it wrote, as a query would.

    INSERT INTO student (name) VALUES ('Ada') RETURNING id

A Modify node passes on each row that it writes, so that the rows can be counted. RETURNING is therefore only a Project
on top of the plan. It sees the new version of an inserted or updated row, and the old version of a deleted one.

The feature uses these extension points: the grammar, `ast.Clause` and `bind_write_clause`.
"""

ON_DEMAND = True
