"""Other ways to do the buffer-pool lab, as edits to its solution. Each returns the checks that it should fail."""

from pathlib import Path

from examples.labs.editing import Source

_POOL = "features/buffer_pool/pool.py"


def buffer_pool_that_forgets_an_earlier_change(folder: Path) -> str:
    Source(folder, _POOL).replace("|= is_dirty", "= is_dirty")
    return "3.1 3.4 5.1 5.2"
