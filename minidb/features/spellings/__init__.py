"""PostgreSQL's other ways to say what the kernel can already do, and its options that change nothing in minidb.

    TABLE t                              means   SELECT * FROM t
    SET TIME ZONE 'UTC'                  means   SET timezone = 'UTC'
    VACUUM (ANALYZE, FULL false) t       means   VACUUM ANALYZE t
    FROM ONLY t                          means   FROM t, because no table has child tables
    CREATE TABLE t (...) WITH (...)      ignores the options, which tune a disk

The feature consists of grammar rules, which make the kernel's own syntax nodes.
"""
