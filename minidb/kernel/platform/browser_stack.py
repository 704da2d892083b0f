"""Keeping deep statements from overflowing a browser's stack, which would kill the interpreter.

WebAssembly has two stacks. Calls go on the browser's own, which has about 500 kB in a web worker. A few variables of C
go on a second stack, which is far larger. Python can measure only the second, so it never sees an overflow coming.
There are three ways to use up the first:

1. Recursion through C, as in `str(node)`. `limit_c_stack` turns this into a RecursionError.
2. Freeing a deep tree, because Python frees a node's children from inside the call that frees the node. A limit on
   nesting does not help, since a tree that is refused must be freed too. `take_apart` frees a tree in a loop.
3. Reading deep JSON, whose parser in C hardly touches the second stack. `json_decoder` uses the one in Python.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from attrs import fields

from minidb.kernel.platform import IS_BROWSER

if TYPE_CHECKING:
    from json import JSONDecoder

C_STACK_BYTES = 40 * 2**10
"""How much of the second stack Python may use. A call takes up to ten times as much of the first.

It must be well over 32 kB. With less room than that, Python puts off the freeing of objects.
"""
PYTHONS_RESERVE = 16 * 2**10
"""Python raises a RecursionError when this much of the stack is left."""
THREAD_STATE_WORDS = 256
"""Python's record of a thread has the limits of its stack among this many words."""
LATE_IMPORTS = ("difflib", "fractions", "hashlib", "hmac", "json", "tempfile", "zoneinfo")
"""The library modules that statements import only when they need them. A browser has only their source, and to compile
that can take more stack than a statement is allowed. So there they are imported before the limit is set."""

_waiting: list[list[object]] = []
"""The parts of dead nodes. This is empty unless a call of `take_apart` is running."""


def limit_c_stack() -> None:
    """Tell Python that its stack is so small that it is full before the browser's is."""
    import ctypes

    for name in LATE_IMPORTS:
        import_module(name)

    python = ctypes.pythonapi
    size = C_STACK_BYTES + PYTHONS_RESERVE
    lowest_address = python.emscripten_stack_get_base() - size  # the stack grows downward
    thread = python.PyThreadState_Get()
    python.PyUnstable_ThreadState_SetStackProtection(thread, lowest_address, size)

    # Python aborts if it finds half of its reserve used, and one call of NumPy can take all of it. The stack is really
    # far larger, so this limit is moved to the true end. No function sets it, so it is found by its value.
    words = (ctypes.c_size_t * THREAD_STATE_WORDS).from_address(thread)
    hard_limit = list(words).index(lowest_address + PYTHONS_RESERVE // 2)
    words[hard_limit] = python.emscripten_stack_get_end()


def c_stack_left() -> int:
    """Return how many of the `C_STACK_BYTES` are still free."""
    import ctypes

    python = ctypes.pythonapi
    used: int = python.emscripten_stack_get_base() - python.emscripten_stack_get_current()
    return C_STACK_BYTES - used


def json_decoder(**options: Any) -> "JSONDecoder":
    """Return a decoder that raises a RecursionError if a document is too deep, on any system."""
    import json.scanner

    decoder: Any = json.JSONDecoder(**options)
    if IS_BROWSER:
        decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder  # type: ignore[no-any-return]


def take_apart(node: Any) -> None:
    """The `__del__` of a node. It moves the node's parts to a list, which only the outermost call empties."""
    is_outermost = not _waiting
    _waiting.append(_remove_parts(node))
    if is_outermost:
        _waiting.insert(0, [])  # this marks the list as in use while its last parts are being freed
        try:
            while len(_waiting) > 1:
                _waiting.pop()  # any node that dies here adds its own parts
        finally:
            _waiting.clear()


def _remove_parts(node: Any) -> list[object]:
    names = [field.name for field in fields(type(node))]
    names += getattr(node, "__dict__", ())  # such as cached properties
    parts: list[object] = [getattr(node, name, None) for name in names]
    for name in names:
        object.__setattr__(node, name, None)  # the node is frozen
    return parts
