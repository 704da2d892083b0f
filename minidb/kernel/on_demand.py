"""The modules outside the kernel that it may have to import. The kernel knows them only by their names.

Such a module registers types, functions or system views when it is imported. Some are large and seldom used, such as
those of pg_catalog. They are only *offered* at the start, and the kernel imports them the first time that a statement
names something that nobody has registered.
"""

from importlib import import_module

OFFERED: list[str] = []
IN_WORKERS: list[str] = []
"""The modules that each worker process imports when it starts, because plans call their functions."""

_changes = 0


def offer(module: str) -> None:
    OFFERED.append(module)


def load_offered() -> None:
    for module in OFFERED:
        import_module(module)


def bump_registry_version() -> None:
    """A user's extension has added or replaced something, so the plans that were made until now are out of date."""
    global _changes
    _changes += 1


def registry_version() -> int:
    return _changes
