"""This module has become a part of queries.py."""

from minidb.kernel.parser.grammar.queries import Assignments, assignment

__all__ = ["Assignments", "assignment"]
