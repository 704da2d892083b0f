"""Routines: the functions, procedures and aggregates that users write, with CALL and DO.

    CREATE FUNCTION price_of(wanted int) RETURNS numeric LANGUAGE sql AS 'SELECT price FROM item WHERE id = wanted';
    SELECT price_of(7)

The catalog keeps a body as text. A session compiles it at the first call, in the way that its language says. Each piece
of SQL in it then runs as a statement of its own, inside the statement that made the call.

routine.py      A routine, as the catalog keeps it. ddl.py makes one, and definitions.py prints it.
binder.py       Chooses the routine that a call means. calls.py has the bound call.
calling.py      Runs a routine in its language. procedures.py has CALL and DO.
nested.py       Runs a statement inside a statement.
fragments.py    Turns the variables in a piece of SQL into parameters. frames.py holds their values.
sql_language.py The language SQL. The feature `plpgsql` adds another.
aggregates.py   CREATE AGGREGATE.
stored_uses.py  Refuses a change that would break a stored call, as in a view.
writes.py       Lets a routine see the rows that the statement which calls it has written so far.
"""

NEEDS = (
    *("alter", "arrays", "checks", "comments", "copy", "create_table_as", "deparser", "dependencies", "drivers"),
    *("row_values", "scalar_functions", "system_types", "system_views", "user_types", "views", "whole_rows"),
)
ON_DEMAND = True
