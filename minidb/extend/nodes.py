"""The nodes that a rewrite rule is shown, and may build. An extension imports them from here.

They are defined, and explained, in kernel/planner/logical.py and kernel/expressions. Those files may move.
"""

from minidb.features.conditionals.nodes import Case, Coalesce
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.conditional import InConstants, Logical
from minidb.kernel.expressions.nodes import Cast, Collate, Constant, Expression, FunctionCall
from minidb.kernel.planner.logical import (
    Aggregate,
    Definition,
    Filter,
    Join,
    Limit,
    LockRows,
    Modify,
    Ordering,
    Plan,
    Project,
    ProjectSet,
    Scan,
    Sort,
    Subquery,
    SubqueryKind,
    Values,
    Variable,
)

__all__ = [
    "Aggregate",
    "AggregateCall",
    "Case",
    "Cast",
    "Coalesce",
    "Collate",
    "Constant",
    "Definition",
    "Expression",
    "Filter",
    "FunctionCall",
    "InConstants",
    "Join",
    "JoinKind",
    "Limit",
    "LockRows",
    "Logical",
    "Modify",
    "Ordering",
    "Plan",
    "Project",
    "ProjectSet",
    "Scan",
    "Sort",
    "Subquery",
    "SubqueryKind",
    "Values",
    "Variable",
]
