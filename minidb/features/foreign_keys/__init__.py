"""Foreign keys: each row of a child table must have a matching row in its parent table.

    CREATE TABLE exam (id int PRIMARY KEY, course int REFERENCES course ON DELETE CASCADE)

A foreign key is checked at the end of each statement, so one statement may insert a child before its parent. The check
takes a KEY SHARE lock on the parent row. Other transactions may still update that row, but they must wait before they
delete it or change its key. A key that is deferred hands its checks to `deferred_constraints` instead.

    key.py       a foreign key in the catalog
    ddl.py       adding one to a table
    checks.py    finding the parents of some rows, or their children
    actions.py   what happens at the end of a statement

The feature uses these extension points: the grammar, `Constraint`, `add_constraint`, `add_setting`, BEFORE_STATEMENT
and AFTER_STATEMENT.
"""

NEEDS = ("alter", "characters", "dates", "deferred_constraints", "deparser", "serializable")
ON_DEMAND = True
