"""The types that PostgreSQL's system views are made of: oid, name, "char", int2vector and oidvector.

They are a feature of their own, so that any feature can declare a system view without importing pg_catalog.
"""

NEEDS = ("arrays", "characters", "scalar_functions")
ON_DEMAND = True
