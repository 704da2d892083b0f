"""What a collation means for a search in text.

LIKE follows a collation that ignores case or accents. The other searches need exact characters, so they refuse one.
"""

from functools import partial

from attrs import evolve

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import FunctionCall
from minidb.kernel.planner.collations import COLLATED_CALLS, Collator, derive
from minidb.kernel.types.base import Category
from minidb.kernel.types.collation import DEFAULT


def _like(collator: Collator, call: FunctionCall) -> FunctionCall:
    return evolve(call, arguments=collator.for_equality(*call.arguments))


def _check_search(what: str, collator: Collator, call: FunctionCall) -> FunctionCall:
    """Literals alone are searched exactly, and so is text under `COLLATE "default"`, which psql's \\d sends."""
    texts = [argument for argument in call.arguments if argument.type.category is Category.STRING]
    if call.function.name == "substring" and len(texts) == 1:  # by position
        return call
    if derive(texts).collation != DEFAULT and not collator.equality(texts).is_deterministic:
        message = f"nondeterministic collations are not supported for {what}"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, call.span, hint='Add COLLATE "C" to the text.')
    return call


def need_exact_characters(what: str, *names: str) -> None:
    COLLATED_CALLS.update(dict.fromkeys(names, partial(_check_search, what)))


COLLATED_CALLS.update(dict.fromkeys(["~~", "!~~"], _like))
need_exact_characters("ILIKE", "~~*", "!~~*")
need_exact_characters("substring searches", "position", "strpos", "replace", "split_part", "starts_with")
