"""A buffer pool, and a kind of table that is kept in a file and read through that pool.

    CREATE TABLE t (id int, name text) WITH (file = 't.pages')

From the top down:

ddl.py         CREATE TABLE with the option `file`, and what such a table refuses
functions.py   `new_pool`, `flush_pool`, and the views `pg_buffer_pools` and `pg_buffer_frames`
table.py       the operators that read and write the table, and turn its rows into records of bytes
heap_file.py   scans, inserts and deletes records, a page at a time
page.py        the layout of a slotted page
pool.py        the buffer pool (students write this)
policies.py    LRU, clock and LRU-K (students write these)
disk.py        reads and writes pages of the file, and counts them
"""

NEEDS = ("deparser", "scalar_functions", "storage_options", "system_views", "truncate", "upsert")
