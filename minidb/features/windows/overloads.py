"""A window function has a meaning only with OVER."""

from collections.abc import Sequence

from minidb.features.windows.calls import WindowFunction
from minidb.kernel.binder.overloads import CALL_HOOKS
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Signature


def _refuse_without_over(function: Signature, arguments: Sequence[Expression]) -> None:
    raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"window function {function.name} requires an OVER clause")


CALL_HOOKS[WindowFunction] = _refuse_without_over
