"""Features: the SQL that minidb has beyond its kernel.

A feature is one file, or one folder if it is large. It holds its own syntax nodes, grammar rules, binder and operators,
and `returning.py` is a short one to read first. The kernel imports no feature. A feature adds itself to the kernel's
registries when it is imported, and docs/extension-points.md lists them. To remove a feature, delete it and its line in
`FEATURES`.

A feature may set these names, in its file or in its folder's `__init__.py`:

NEEDS       The other features that it imports, or whose statements it runs.
IN_WORKERS  True if this module registers functions or casts, so that the worker processes of a parallel query must
            import it too. A folder may list some of its modules instead. None of them may import the parser.
ON_DEMAND   True if only the folder's `grammar.py` should be imported at the start, which makes the start quicker. The
            other modules are imported when the parser first uses one of its rules, or when a statement names something
            unknown. Those modules must not add a setting, or change what other statements mean.
FOR_TOOLS   True if only the folder's `__init__.py` should be imported. A tool imports the rest when it needs it.
"""

import gc
import os
from functools import cache, partial
from importlib import import_module
from types import ModuleType

FEATURES = (
    "scalar_functions",
    "conditionals",
    "type_modifiers",
    "numeric",
    "mathematics",
    "bytea",
    "characters",
    "strings",
    "aggregate_clauses",
    "aggregates",
    "encodings",
    "mysql_collations",
    "session_functions",
    "system_columns",
    "regular_expressions",
    "dates",
    "python_values",
    "deparser",
    "any_subqueries",
    "row_values",
    "comparisons",
    "arrays",
    "regexp_arrays",
    "system_types",
    "using_joins",
    "ordinality",
    "set_operations",
    "repeat_limit",
    "common_tables",
    "condition_rewrites",
    "decorrelation",
    "semi_joins",
    "view_merging",
    "lateral",
    "index_union",
    "index_order",
    "row_subplans",
    "batch_coalescing",
    "gather_merge",
    "rollup",
    "windows",
    "set_returning",
    "distinct_on",
    "fetch_first",
    "for_update",
    "serializable",
    "dependencies",
    "alter",
    "schemas",
    "comments",
    "locales",
    "databases",
    "defaults",
    "checks",
    "sequences",
    "foreign_keys",
    "truncate",
    "autovacuum",
    "compaction",
    "vacuum_full",
    "create_table_as",
    "views",
    "durability",
    "returning",
    "row_assignments",
    "upsert",
    "copy",
    "cursors",
    "uuids",
    "money",
    "tsvectors",
    "json",
    "whole_rows",
    "user_types",
    "enums",
    "domains",
    "statistical_aggregates",
    "routines",
    "plpgsql",
    "triggers",
    "table_like",
    "generated_columns",
    "expression_indexes",
    "deferred_constraints",
    "materialized_views",
    "temporary",
    "writable_with",
    "lock_table",
    "prepare",
    "discard",
    "roles",
    "drivers",
    "plan_cache",
    "explain_formats",
    "system_views",
    "activity",
    "storage_options",
    "spellings",
    "escape_strings",
    "syntax_hints",
    "unsupported",
    "pg_catalog",
)


@cache
def load_features() -> None:
    """Add every feature to the kernel. A program calls this before it runs its first statement."""
    was_collecting = gc.isenabled()
    gc.disable()  # what imports create is not garbage, so searching it would be time lost
    try:
        for name in FEATURES:
            _add(name)
    finally:
        if was_collecting:
            gc.enable()


def import_all_syntax() -> None:
    """Import now what the rules would import at their first use. A tool that builds syntax trees itself needs this."""
    load_features()
    for name in FEATURES:
        if "grammar" in _parts(name):
            _import_whole(name)


def _add(name: str) -> None:
    """Import one feature, and add the rules in its modules to the kernel's grammar."""
    from minidb.kernel import on_demand  # a worker process imports this package too, and has no use for the parser
    from minidb.kernel.parser.grammar import add_rules

    feature = _module(name)
    for needed in getattr(feature, "NEEDS", ()):
        if needed not in FEATURES:
            raise ImportError(f"the feature {name} needs the feature {needed}, which is not in FEATURES")

    in_workers = getattr(feature, "IN_WORKERS", ())
    if in_workers is True:
        on_demand.IN_WORKERS.append(feature.__name__)
    else:
        on_demand.IN_WORKERS.extend(f"{feature.__name__}.{part}" for part in in_workers)

    add_rules(feature)
    for part in _parts(name):
        if not getattr(feature, "ON_DEMAND", False):
            add_rules(_module(f"{name}.{part}"))
        elif part == "grammar":
            add_rules(_module(f"{name}.grammar"), before_use=partial(_import_whole, name))
        else:
            on_demand.offer(f"{feature.__name__}.{part}")


@cache
def _import_whole(name: str) -> None:
    """Import all the modules of a feature, after those of the features that it needs.

    If two threads get here together, Python makes one wait for the other's import, so neither sees half a feature.
    """
    for needed in getattr(_module(name), "NEEDS", ()):
        _import_whole(needed)
    for part in _parts(name):
        _module(f"{name}.{part}")


def _parts(name: str) -> list[str]:
    """Return the names of the modules in a feature's folder. A feature that is one file has none."""
    feature = _module(name)
    if not hasattr(feature, "__path__") or getattr(feature, "FOR_TOOLS", False):
        return []
    files = sorted(os.listdir(feature.__path__[0]))
    return [file.removesuffix(".py") for file in files if file.endswith(".py") and file[0].isalpha()]


def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
