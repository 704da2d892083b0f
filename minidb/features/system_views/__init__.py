"""System views: relations whose rows Python code makes each time that they are read.

This feature has the mechanism, and pg_catalog has the views themselves. It is a small example of a new kind of
relation, with its own plan node and operator. It uses `Relation`, `SYSTEM_RELATIONS` and `bind_relation`.
"""
