"""This has moved to types/integers.py."""

from minidb.kernel.types.integers import *  # noqa: F403
