"""A setting, a cost, and a Sort under each side of the operator."""

import math

from minidb.kernel.executor.batches.joins import Join, JoinKind
from minidb.kernel.executor.batches.operators import Project
from minidb.kernel.executor.batches.sort import Sort, SortKey
from minidb.kernel.executor.operator import Operator
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.planner.costs import JOINED_ROW_COST, sort_cost
from minidb.kernel.planner.join_order import JOIN_METHODS, JoinMethod
from minidb.kernel.settings import SWITCH, Settings, add_setting
from minidb.kernel.types.base import SqlType

from .operator import MergeJoin

add_setting("enable_mergejoin", True, SWITCH, "Plans may use merge joins.")


def merge_join_cost(left_rows: float, right_rows: float, joined_rows: float, settings: Settings) -> float:
    """Most of the cost is the two sorts."""
    if not settings["enable_mergejoin"]:
        return math.inf
    return sort_cost(left_rows) + sort_cost(right_rows) + joined_rows * JOINED_ROW_COST


def make_merge_join(
    left: Operator,
    kind: JoinKind,
    conditions: tuple[Expression, ...],
    left_types: tuple[SqlType, ...],
    right_types: tuple[SqlType, ...],
    right: Operator,
    left_keys: tuple[Expression, ...],
    right_keys: tuple[Expression, ...],
) -> Join:
    left = _sorted_by(left, left_types, left_keys)
    right = _sorted_by(right, right_types, right_keys)
    return MergeJoin(left, kind, conditions, left_types, right_types, right, left_keys, right_keys)


def _sorted_by(side: Operator, types: tuple[SqlType, ...], keys: tuple[Expression, ...]) -> Operator:
    """The keys are computed as extra columns before the sort, and dropped after it."""
    columns = tuple(InputColumn(sql_type, at, f"column {at + 1}") for at, sql_type in enumerate(types))
    order = tuple(SortKey(len(columns) + at) for at in range(len(keys)))
    description = (f"Sort Key: {', '.join(map(str, keys))}",)
    return Project(Sort(Project(side, columns + keys), order, description), columns)


JOIN_METHODS.append(JoinMethod(merge_join_cost, make_merge_join))
