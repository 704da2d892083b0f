"""This module has become a part of coercion.py."""

from minidb.kernel.binder.coercion import CALL_HOOKS, call, choose

__all__ = ["CALL_HOOKS", "call", "choose"]
