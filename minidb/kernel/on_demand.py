"""Extensions that cost nothing until they are used.

An extension is a module that registers types, functions or system views when it is imported. The core knows it only by
its name, and imports it the first time that a statement asks for something that nobody has registered.
"""

from importlib import import_module

_OFFERED: list[str] = []
_changes = 0


def offer(module: str) -> None:
    _OFFERED.append(module)


def load_extensions() -> None:
    for module in _OFFERED:
        import_module(module)


def note_change() -> None:
    """A user's extension has added or replaced something, so the plans that were made until now are out of date."""
    global _changes
    _changes += 1


def change_count() -> int:
    return _changes
