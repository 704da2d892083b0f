"""The calls that would make an array which minidb cannot have."""

from collections.abc import Sequence

from minidb.features.strings.collations import need_exact_characters
from minidb.kernel.binder.coercion import coerce
from minidb.kernel.binder.overloads import CALL_HOOKS, MISSING_CALL_HOOKS
from minidb.kernel.errors import unsupported
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Signature
from minidb.kernel.planner.collations import required_collation
from minidb.kernel.types.base import Category, SqlType


def _refuse_collated_items(function: Signature, arguments: Sequence[Expression]) -> None:
    """The items of an array would lose their collation."""
    if function.returns.element:
        parameters = function.parameters_for(len(arguments)) or ()
        collation = required_collation(map(coerce, arguments, parameters))
        if not (collation.is_c or collation.is_default):
            raise unsupported("arrays of text with a collation")


def _refuse_other_items(name: str, types: tuple[SqlType, ...]) -> None:
    if name in ("array", "array_agg") and types:
        raise unsupported(f"arrays of {types[0].name}")


CALL_HOOKS[Category.ARRAY] = _refuse_collated_items
MISSING_CALL_HOOKS.append(_refuse_other_items)


need_exact_characters("array_position", "array_position")
