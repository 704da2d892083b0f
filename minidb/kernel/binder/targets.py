"""This module has become a part of select.py."""

from minidb.kernel.binder.select import own_name

__all__ = ["own_name"]
