"""SELECT ... FOR UPDATE, and the three weaker row locks.

A plain SELECT reads a snapshot and locks nothing. With FOR UPDATE it locks each row that it returns, just as UPDATE
would, so no other transaction can change the row until this one ends. The kernel has the LockRows operator, because
UPDATE and DELETE need it. This feature adds only the clause, and a last stage that puts a LockRows into the plan:

    Limit 1                  LockRows goes below the Limit, so a row that is skipped does not count.
      LockRows job
        Sort                 Each node in between passes the ctid of the row upward.
          Scan job

It uses `add_stage`, `node_text` and `restate_clause`.
"""

NEEDS = ("deparser",)
ON_DEMAND = True
