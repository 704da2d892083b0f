"""An aggregate has no context. So one that must print a time in the session's zone gets it as one more argument."""

from collections.abc import Sequence

from minidb.features.json.types import JsonType
from minidb.kernel.binder.coercion import CALL_HOOKS, call
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import ANY, Aggregate, Signature
from minidb.kernel.types.base import Category
from minidb.kernel.types.text import TEXT


def _add_zone(function: Signature, arguments: Sequence[Expression]) -> Expression | None:
    is_builder = isinstance(function, Aggregate) and isinstance(function.returns, JsonType)
    if is_builder and function.parameters[-1] == ANY and any(each.type.format_reads_session for each in arguments):
        return call(f"{function.name} in a zone", *arguments, call("current_setting", Constant(TEXT, "timezone")))
    return None


CALL_HOOKS[Category.OTHER] = _add_zone
