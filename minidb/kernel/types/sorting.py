"""This has moved to types/keys.py."""

from minidb.kernel.types.keys import *  # noqa: F403
