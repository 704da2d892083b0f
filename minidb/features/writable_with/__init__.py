"""INSERT, UPDATE and DELETE inside WITH. The rows of their RETURNING are what the rest of the statement reads.

    WITH moved AS (DELETE FROM inbox WHERE is_read RETURNING *) INSERT INTO archive SELECT * FROM moved

Three rules make the order of the parts hard to notice:

- Each write runs once and to its end, even if nobody reads its rows.
- All the parts have one snapshot and one command id, so none sees what another has written.
- Foreign keys are checked when all the parts have run.

The feature uses `bind_common_table`, `make_operator` and `Context.postponed`.
"""

NEEDS = ("common_tables",)
ON_DEMAND = True
