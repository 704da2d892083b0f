"""The executor runs a plan. A plan is a tree of *operators*, and each operator pulls rows from the ones below it.

minidb has two executors. They run the same plans, over the same pages. Read them in this order:

    rows/      The row executor passes one row at a time, as a Python tuple. It is the textbook's iterator model.
    batches/   The batch executor answers the question "why is that slow, and what do real engines do?".
               It passes thousands of rows at a time, as NumPy arrays.

The other files serve both executors:

    operator.py         the base class of a plan's nodes, and the context that a plan runs in
    explain.py          EXPLAIN, which prints a plan and can measure it
    writing.py          INSERT, UPDATE and DELETE
    lock_rows.py        the row locks that a write takes first
    constraints.py      the checks on new rows
    system_columns.py   ctid, xmin and xmax
"""
