"""Index order: a B+tree gives its entries in order, so a scan of it can take the place of a sort.

A sort must read all its input before it can give one row. An index scan can stop as soon as a LIMIT has enough, so the
cost of `ORDER BY id LIMIT 10` does not grow with the table:

    Limit: 10                        Limit: 10
      Sort by id             ->        Index Scan using t_pkey
        Seq Scan on t

    scan.py               walks key ranges in order, forward or backward, for both executors
    paths.py              finds the paths that have a wanted order, and estimates how far each would be read
    planning.py           chooses between such a path and a sort
    incremental_sort.py   finishes the job if the index has only the first keys of the order
    extremes.py           answers min and max by `ORDER BY ... LIMIT 1`

The feature uses `make_operator`, `row_operator` and `add_setting`.
"""
