"""This has moved to expressions/nodes.py."""

from minidb.kernel.expressions.nodes import *  # noqa: F403
