"""Views: a query with a name.

A view stores no rows. Wherever a statement reads one, the binder binds the view's query and puts that plan in the
view's place. So the planner never sees a view, and optimizes the whole statement as one:

    CREATE VIEW adult AS SELECT name, age FROM person WHERE age >= 18;
    SELECT name FROM adult WHERE age < 30      is planned as      ... FROM person WHERE age >= 18 AND age < 30

A view keeps its meaning when its tables are renamed or get new columns. To that end it remembers each relation as it
was, and `definition.py` restates the query in today's names.

Some views can be written through, as `writes.py` and `check_option.py` explain.

This feature uses `Relation`, `bind_relation`, `edit_catalog` and ALTER's `BEFORE_COLUMN_CHANGE`.
"""

NEEDS = ("alter", "create_table_as", "deparser", "dependencies", "repeat_limit")
ON_DEMAND = True
