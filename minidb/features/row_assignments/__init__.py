"""An item of SET that assigns to several columns.

    UPDATE t SET (a, b) = (1, 2), (c, d) = (SELECT x, y FROM u WHERE u.id = t.id)

The grammar turns such an item into one ordinary assignment for each column, so the kernel's UPDATE needs no change.

The feature uses these extension points: the grammar and `add_binder`.
"""

NEEDS = ("row_values",)
ON_DEMAND = True
