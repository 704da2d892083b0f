"""Transactions: how many sessions read and write the same tables at once.

minidb uses multi-version concurrency control (MVCC). A write makes a new version of a row and leaves the old one, so
readers never wait. Read the modules in this order:

1. `snapshots`: the rule that decides which versions a statement sees.
2. `transactions`: isolation levels, savepoints, commit and rollback.
3. `locks`: how writers wait for each other, and how deadlocks are found.
"""
