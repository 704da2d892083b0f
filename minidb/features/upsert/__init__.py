"""Upsert: an INSERT that skips or updates a row whose key is already in the table.

    INSERT INTO stock VALUES ('pen', 5) ON CONFLICT (item) DO UPDATE SET amount = stock.amount + excluded.amount

The unique indexes that the clause names are its *arbiters*. The row that the INSERT proposed is called `excluded`.
The Upsert operator takes the place of the INSERT's Modify, and looks each proposed row up in the arbiters first.

The feature uses these extension points: the grammar, `ast.Clause`, `bind_write_clause` and `make_operator`.
"""

ON_DEMAND = True

NEEDS = (
    "expression_indexes",
    "serializable",
)
