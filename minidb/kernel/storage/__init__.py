"""Storage: where rows are kept, and how they are found.

A table is a heap of pages, and a page holds row versions. UPDATE and DELETE never overwrite a version. They record who
deleted it, and each reader's snapshot decides whether that deletion counts. Read `transactions.snapshots` for that
rule, and then these modules:

1. `page` and `heap`: how versions are stored, read and deleted.
2. `btree`: how an index finds versions by key.
3. `row_locks`: how two writers of one row take turns.
4. `vacuum`: how the memory of old versions is reused.

The other modules deal with bytes and arrays. `memory` allocates shared memory. `tuples`, `row_codec` and `out_of_line`
turn rows into bytes. `index_keys` turns several columns into one key. `page_table` reads many scattered versions.
`usage` counts the pages and the index nodes that are read.
"""
