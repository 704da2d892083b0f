"""Triggers: functions that run by themselves when a table is written.

    CREATE TRIGGER stamp BEFORE UPDATE ON item FOR EACH ROW EXECUTE FUNCTION set_last_update()

One statement fires its triggers in this order. Those of one step go in the order of their names.

    1. BEFORE, FOR EACH STATEMENT
    2. For each row: BEFORE, FOR EACH ROW. These may change the row or skip it. Then the row is checked and written.
    3. The foreign keys are checked, and their actions run.
    4. For each row: AFTER, FOR EACH ROW.
    5. AFTER, FOR EACH STATEMENT

On a view, an INSTEAD OF trigger takes the place of steps 2 to 4.

trigger.py   A trigger, as the catalog keeps it. ddl.py makes and prints it.
firing.py    Calls the functions of the triggers that are due.
tables.py    The writer of a table that has triggers. Other tables keep the kernel's, and lose no time.
views.py     INSTEAD OF.

The feature uses `WRITER_FINDERS`, `WRITE_HOOKS`, `TARGET_FINDERS`, `AFTER_STATEMENT` and `TRUNCATE_HOOKS`.
"""

NEEDS = (
    *("alter", "arrays", "comments", "deparser", "dependencies", "foreign_keys", "routines", "scalar_functions"),
    *("system_types", "system_views", "truncate", "views", "whole_rows"),
)
ON_DEMAND = True
