"""Durability: database files, with a write-ahead log, checkpoints and recovery.

minidb keeps all its data in memory, and never reads a page from disk to answer a query. The files only have to bring
that memory back after a crash. There are two:

    school.db       a *checkpoint*: all that had been committed at one moment
    school.db-wal   the *write-ahead log*: the changes of each transaction that has committed since

COMMIT appends the transaction's changes to the log, followed by a commit record. It then *syncs* the log, which means
that it waits until the disk has it. Only after that do the changes become visible, and is the client told.

    7 INSERT student   7 COMMIT   9 DELETE student   8 INSERT course   9 COMMIT   (crash)

*Recovery* reads the checkpoint, and then redoes each transaction that has a commit record: here 7 and 9. It discards 8.
Uncommitted changes never reach a checkpoint, so there is nothing to undo. A textbook calls this a no-steal, no-force
policy with redo logging. A new checkpoint from time to time keeps the log, and so the time of recovery, short.

Read the files in this order. docs/file-format.md describes the bytes.

disk.py         The few calls to the operating system. Tests replace them with a disk that loses power.
records.py      A record, with its checksum. Both files are a header followed by records.
log.py          Appending and syncing, with group commit.
changes.py      The records that describe a transaction, or a whole snapshot.
rows.py         Rows as bytes.
database.py     A server with a file: the order of events in a commit and in a checkpoint.
gate.py         How a checkpoint finds a moment at which no commit is half done.
files.py        Replacing the two files so that a crash at any point loses nothing.
recovery.py     Reading both files, and telling a torn tail from damage.
loading.py      Building the tables from what was read.

The feature subclasses `Database`, and uses `run_command`, `add_setting` and the deparser's `define`.
"""

NEEDS = ("alter", "create_table_as", "databases", "deparser", "encodings", "locales", "schemas")
ON_DEMAND = True
