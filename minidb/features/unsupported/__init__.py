"""The error 0A000 for valid SQL that minidb lacks, so that it is not mistaken for a typing error.

    SELECT * FROM t TABLESAMPLE SYSTEM (1)      ERROR 0A000: minidb does not support TABLESAMPLE

The grammar has a rule for the first few tokens of each missing form, and that rule only raises the error. The other
files do the same for PostgreSQL's types and functions. This feature needs no other: a rule that continues another
feature's syntax is left out when that feature is absent.
"""
