"""This has moved to types/base.py."""

from minidb.kernel.types.base import *  # noqa: F403
