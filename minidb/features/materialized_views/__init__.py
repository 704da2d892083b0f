"""Materialized views: a view whose rows are stored, and are brought up to date only by REFRESH.

    CREATE MATERIALIZED VIEW takings AS SELECT shop, sum(price) FROM sale GROUP BY shop;
    REFRESH MATERIALIZED VIEW takings

It is a table that holds a view. So it is scanned, indexed, vacuumed and logged as any table is. REFRESH gives it a new
heap, as TRUNCATE would, and inserts the view's rows. Older snapshots go on reading the old heap, so no reader waits.

The feature subclasses `Table`, and uses `edit_catalog`, `bind_relation`, `write_target` and `define`.
"""

NEEDS = ("alter", "comments", "create_table_as", "deparser", "dependencies", "views")
ON_DEMAND = True
