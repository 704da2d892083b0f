"""Cursors: DECLARE, FETCH, MOVE and CLOSE.

    BEGIN; DECLARE c CURSOR FOR SELECT name FROM student; FETCH 10 FROM c

A cursor is SQL's name for a portal: a query that has been started, and whose rows are pulled as the client asks for
them. It only goes forward, and it ends with its transaction.

A cursor WITH HOLD outlives the commit. Its query cannot, because a snapshot belongs to a transaction. So DECLARE runs
that query to its end, and keeps the rows in memory.

This feature uses `run_command` and `command_fields`.
"""

NEEDS = ("system_views",)
ON_DEMAND = True
