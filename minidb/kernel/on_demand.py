"""Modules outside the kernel that it may have to import. The kernel knows them only by their names.

Such a module registers types, functions or system views when it is imported. Some are large and seldom used, such as
those of pg_catalog. To keep start-up quick they are only *offered* at first, and are imported on demand:

1. The feature loader calls `offer` for each module of pg_catalog.
2. A user runs `SELECT * FROM pg_class`, and the catalog finds no relation of that name.
3. Before it reports an error, the catalog calls `load_offered` and looks again. Now it finds the view.

A feature that only adds syntax is offered too. It is also imported when the parser first uses one of its rules.
"""

from importlib import import_module

OFFERED: list[str] = []
"""The modules to import when a statement names something that nobody has registered."""
IN_WORKERS: list[str] = []
"""The modules that each worker process imports when it starts, because plans call their functions."""

_registry_version = 0


def offer(module: str) -> None:
    OFFERED.append(module)


def load_offered() -> None:
    for module in OFFERED:
        import_module(module)


def bump_registry_version() -> None:
    """Note that a user has added or replaced a function, type or rule. This makes all cached plans out of date."""
    global _registry_version
    _registry_version += 1


def registry_version() -> int:
    """Return how many such changes there have been."""
    return _registry_version
