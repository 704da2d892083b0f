"""Undo and recovery for the paged tables of the buffer-pool lab, by the method ARIES.

    CREATE TABLE t (id int, name text) WITH (file = 't.pages', log = 't.log')

functions.py     `crash`, `recover`, `take_checkpoint`, and the view `pg_log_records`
logged_file.py   a heap file that tells the manager of each change, commit and rollback, and of each write of a page
manager.py       logging, rollback, analysis, redo, undo and checkpoints (students write this)
log.py           the log and its records, and the power supply that a crash cuts
"""

NEEDS = ("buffer_pool", "scalar_functions", "system_views")
