"""Extend minidb from a file of your own. Each name is a decorator, and docs/extending.md has an example of each.

These are thin adapters over the registries that minidb's own functions, types and rules are in. They let an extension
deal in plain Python values (`values`), turn its faults into SQL errors (`blame`), and get it to workers (`shipping`).
"""

from minidb.extend.functions import aggregate, scalar_function, table_function
from minidb.extend.indexes import index_kind
from minidb.extend.orders import collation, data_type
from minidb.extend.plans import plan_operator, rewrite_rule
from minidb.features import load_features

load_features()  # before any extension, which may use or replace what a feature defines

__all__ = [
    "aggregate",
    "collation",
    "data_type",
    "index_kind",
    "plan_operator",
    "rewrite_rule",
    "scalar_function",
    "table_function",
]
