"""Storage options: pages and index nodes that are small enough to draw on a board.

    CREATE TABLE t (id int, PRIMARY KEY (id) WITH (fanout = 4)) WITH (page_rows = 4)

A real page holds thousands of rows, so a class would never see one fill up or split. With these options, each page of
the table has 4 slots, and each node of the index has at most 3 keys. PostgreSQL's own options, such as `fillfactor`,
tune a disk. They are accepted so that its scripts load, and change nothing.

The feature subclasses `Heap`, and uses `edit_with_clause`, `with_storage` and the deparser's `storage_text`.
"""

NEEDS = ("alter", "create_table_as", "deparser")
ON_DEMAND = True
