"""What keeps the work on a huge statement in bounds: room to recurse, and a cap on the size of trees."""

import resource
import sys
import threading

from minidb.kernel.errors import SqlError, SqlState

MAX_NODES = 1_000_000
"""In an expression, and in the views that a statement reads, with every repeated part written out."""
STACK_BYTES = 8 * 2**20
FRAME_BYTES = 1024
"""A generous figure for the C stack that one Python call takes. Running out of that would kill the process."""


def allow_deep_recursion() -> None:
    """Make room for the deepest tree that the parser accepts. What is deeper still ends in a RecursionError.

    Both settings belong to the whole process, so they are only ever raised.
    """
    given, _ = resource.getrlimit(resource.RLIMIT_STACK)
    stack = STACK_BYTES if given == resource.RLIM_INFINITY else min(given, STACK_BYTES)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), stack // FRAME_BYTES))
    threading.stack_size(max(threading.stack_size(), STACK_BYTES))


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        message = f"the statement is too complex: written out in full, it has more than {MAX_NODES:,} parts"
        hint = "A view counts each time that it is read, and the operand of BETWEEN counts twice."
        raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, message, hint=hint)
