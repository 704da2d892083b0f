"""CREATE TABLE AS and SELECT INTO: a new table that has the columns and the rows of a query.

The statement creates an empty table, and then runs the plan of an INSERT into it. This feature uses `edit_catalog`.
"""
