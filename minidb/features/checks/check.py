"""A CHECK constraint, as the catalog keeps it."""

from attrs import frozen

from minidb.kernel.catalog.table import Constraint
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast


@frozen
class Check(Constraint):
    condition: Expression
    """It reads the table's columns by position."""
    source: ast.Expression
