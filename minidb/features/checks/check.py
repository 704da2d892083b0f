"""A CHECK constraint, as the catalog keeps it."""

from attrs import frozen

from minidb.kernel.catalog.table import RowConstraint
from minidb.kernel.errors import SqlState
from minidb.kernel.parser import ast


@frozen
class Check(RowConstraint):
    kind = "check"
    state = SqlState.CHECK_VIOLATION

    source: ast.Expression
