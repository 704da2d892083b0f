"""This has moved to expressions/registry.py."""

from minidb.kernel.expressions.registry import *  # noqa: F403
