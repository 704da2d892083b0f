"""LOCK TABLE: it takes a table lock now, and holds it until the transaction ends.

    BEGIN;
    LOCK TABLE seat IN EXCLUSIVE MODE;      -- other writers of `seat` now wait
    INSERT INTO seat SELECT max(number) + 1 FROM seat;
    COMMIT;

PostgreSQL has eight modes and the kernel has three. Each of the eight becomes the weakest of the three that keeps out
the same writers. No mode keeps out a reader, because readers use snapshots and take no locks.

This feature uses `run_command`.
"""

ON_DEMAND = True
