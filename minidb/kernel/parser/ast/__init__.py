"""The syntax tree: what a statement says, before anything is known of what its names mean.

The grammar turns SQL's many special forms into a few nodes. `a NOT LIKE b` is the operator `!~~`,
`EXTRACT(year FROM d)` is a call of `extract`, and `DATE '2024-01-02'` is a cast.
"""

# ruff: noqa: F403 (every node is known as `ast.Something`, whichever file it is in)
from minidb.kernel.parser.ast.definitions import *
from minidb.kernel.parser.ast.queries import *
from minidb.kernel.parser.ast.statements import *
