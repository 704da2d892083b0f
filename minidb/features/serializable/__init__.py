"""SERIALIZABLE, by optimistic validation of what a transaction has read.

A serializable transaction reads from one snapshot, as at REPEATABLE READ. That alone allows *write skew*:

    T1   SELECT count(*) FROM doctor WHERE on_call   -- 2       UPDATE doctor SET on_call = false WHERE name = 'Ada'
    T2   SELECT count(*) FROM doctor WHERE on_call   -- 2       UPDATE doctor SET on_call = false WHERE name = 'Bo'

So each transaction keeps a *read set*. It does not list the rows that were read, but the *predicates* that chose them,
here `on_call`. Before a transaction that has written may commit, it is *validated*: every version that others have
inserted or deleted since its snapshot is tested against those predicates. If T1 commits first, then T2 finds that Ada's
old version passes `on_call`, and fails. A *phantom* is caught in the same way, because its new version passes.

If no changed version passes, each statement would read the same rows if it ran again now. So the result is as if the
whole transaction had run alone at the moment of its commit. A transaction that only reads is never validated, because
it is the same as one that ran alone at the moment of its snapshot.

This method is called precision locking, and HyPer uses it. PostgreSQL instead locks the rows and index pages that were
read, and fails a transaction only when it finds two conflicts in a row.

predicates.py   What has been read from one table, and whether a version passes.
validation.py   The read set of a transaction, and the search for the versions that have changed.
joins.py        The keys that an index nested loop looks up.

The feature subclasses `ReadSet`, and uses `BEFORE_STATEMENT`.
"""
