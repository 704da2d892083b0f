"""Deferred constraints: a key that must hold when the transaction commits, but need not hold after each statement.

    CREATE TABLE hen (id int PRIMARY KEY, egg int REFERENCES egg DEFERRABLE INITIALLY DEFERRED);
    BEGIN; INSERT INTO hen VALUES (1, 7); INSERT INTO egg VALUES (7); COMMIT

A check that is deferred joins a list that belongs to the transaction. COMMIT runs the list, and so does
SET CONSTRAINTS ... IMMEDIATE. Each check looks at the rows as they are then, so a fault that has been mended passes.

    grammar.py   DEFERRABLE, INITIALLY DEFERRED and SET CONSTRAINTS
    pending.py   the list, which `foreign_keys` uses too
    keys.py      a PRIMARY KEY or UNIQUE that can be deferred

The feature uses `ConstraintOption`, `add_constraint`, `Participant`, `run_command`, `BEFORE_COMMIT` and `AFTER_CHANGE`.
"""

NEEDS = ("deparser",)
ON_DEMAND = True
