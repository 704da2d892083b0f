"""Features: the SQL that minidb has beyond its kernel.

Each feature is one folder, which holds its grammar, its syntax nodes, its binder and its operators. The kernel imports
none of them. A feature adds itself to the kernel's registries when its modules are imported, and docs/design.md lists
those extension points. To remove a feature, delete its folder and its line in `FEATURES`.

The `__init__.py` of a feature imports nothing. It may set these names:

NEEDS       The other features that it imports.
IN_WORKERS  Its modules that register functions or casts. The worker processes of a parallel query import them too.
ON_DEMAND   True if it should be imported only when a statement names something unknown, for a quick start.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

FEATURES = (
    "scalar_functions",
    "numeric",
    "mathematics",
    "bytea",
    "characters",
    "strings",
    "aggregates",
    "encodings",
    "mysql_collations",
    "session_functions",
    "system_columns",
    "regular_expressions",
    "dates",
    "python_values",
    "deparser",
    "row_values",
    "comparisons",
    "arrays",
    "using_joins",
    "lateral",
    "ordinality",
    "set_operations",
    "common_tables",
    "decorrelation",
    "rollup",
    "windows",
    "set_returning",
    "distinct_on",
    "fetch_first",
    "for_update",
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
    "vacuum_full",
    "create_table_as",
    "views",
    "returning",
    "row_assignments",
    "upsert",
    "copy",
    "cursors",
    "drivers",
    "explain_formats",
    "system_views",
    "escape_strings",
    "syntax_hints",
    "unsupported",
    "pg_catalog",
)


@cache
def load_features() -> None:
    """Add every feature to the kernel. A program calls this before it runs its first statement."""
    for name in FEATURES:
        _load(name)


def _load(name: str) -> None:
    """Import all the modules of one feature. The rules in its `grammar.py` join the kernel's grammar."""
    from minidb.kernel import on_demand  # a worker process imports this package too, and has no use for the parser
    from minidb.kernel.parser.grammar import add_rules

    feature = import_module(f"{__name__}.{name}")
    for needed in getattr(feature, "NEEDS", ()):
        if needed not in FEATURES:
            raise ImportError(f"the feature {name} needs the feature {needed}, which is not in FEATURES")

    on_demand.IN_WORKERS.extend(f"{feature.__name__}.{part}" for part in getattr(feature, "IN_WORKERS", ()))
    for part in iter_modules(feature.__path__):
        module_name = f"{feature.__name__}.{part.name}"
        if getattr(feature, "ON_DEMAND", False):
            on_demand.offer(module_name)
        elif part.name == "grammar":
            add_rules(import_module(module_name))
        else:
            import_module(module_name)
