"""The row executor: it runs a plan one row at a time. Read it before the batch executor.

A plan is a tree of operators. This is the plan for `SELECT name FROM student WHERE year = 3 LIMIT 2`:

    Limit: 2                        ("Ada",)         ("Edsger",)
      |                                ^                 ^
    Project: name                   ("Ada",)         ("Edsger",)
      |                                ^                 ^
    Filter: year = 3                (1, "Ada", 3)    (3, "Edsger", 3)
      |                                ^                 ^
    Seq Scan on student             (1, "Ada", 3)    (2, "Alan", 1), then (3, "Edsger", 3)

A row is a tuple of Python values, with None for NULL. Every operator has one method, `rows`, which is a generator.
Requests go down the tree and rows come up. Textbooks call this the iterator model, or the Volcano model.

1. The client asks Limit for a row. Limit asks Project, Project asks Filter, and Filter asks the scan.
2. The scan reads the first visible row of the table, (1, "Ada", 3). Filter finds that its year is 3 and passes it
   on. Project keeps only the name, and Limit hands ("Ada",) to the client.
3. The client asks again. The scan reads (2, "Alan", 1), which Filter rejects, so Filter asks for another row. The
   scan reads (3, "Edsger", 3), and that one goes all the way up.
4. Limit now has its two rows and stops asking. The rest of the table is never read.

A write is a plan too. This is the plan for `UPDATE student SET year = year + 1 WHERE id = 2`:

    Update on student               stores the new version, and marks the old one as deleted
    LockRows                        locks the old version, and waits if another transaction has it
    Project: id, name, year + 1     computes the new version: (2, "Alan", 2)
    Index Scan using student_pkey   finds the old version: (2, "Alan", 1)

Read the files in this order:

    operators.py     Values, Filter, Project, Limit and the nested loop joins
    scans.py         SeqScan, KeyLookup and IndexScan, which read tables
    expressions.py   how `year = 3` becomes a Python function of a row
    writes.py        LockRows, Insert, Update and Delete
    planning.py      which statements run here

Each row costs a few Python calls in every operator, so a million rows would take seconds. The batch executor, in the
folder above, passes thousands of rows at once as NumPy arrays. That is far faster for each row, but every NumPy call
has a fixed cost, which a statement that touches one row never earns back. So minidb has both executors, and gives
the small statements to this one (idea 6). Both use the same plans, pages, B+trees, snapshots and locks.
"""
