"""PREPARE and EXECUTE: a statement that is parsed once, and then run with different values.

    PREPARE find (int) AS SELECT name FROM student WHERE id = $1;
    EXECUTE find (3);

These are SQL's words for the protocol's Parse and Execute, and the two share one list of names. A prepared statement
belongs to the session, and a rollback does not remove it. DEALLOCATE does, and is in the feature `drivers`.

This feature uses `run_command` and `command_fields`.
"""

NEEDS = ("arrays", "system_views")
ON_DEMAND = True
