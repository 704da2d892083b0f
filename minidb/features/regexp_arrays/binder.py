"""Binding the two set-returning functions.

A pattern's meaning depends on the collation, which only a scalar function is told. So one of those does the work:

    regexp_split_to_table(s, p)      becomes      unnest(regexp_split_to_array(s, p))
"""

from collections.abc import Sequence
from typing import NoReturn

from minidb.features.arrays.types import TEXTS
from minidb.features.strings.collations import need_exact_characters
from minidb.kernel.binder.coercion import CALL_HOOKS, call
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Signature, TableFunction, table_function
from minidb.kernel.types.text import TEXT

_SPELLED_OUT = {
    "regexp_matches": ("parsed matches", "printed matches"),
    "regexp_split_to_table": ("unnest", "regexp_split_to_array"),
}


@table_function("regexp_matches", TEXT, TEXT, returns=TEXTS)
@table_function("regexp_matches", TEXT, TEXT, TEXT, returns=TEXTS)
@table_function("regexp_split_to_table", TEXT, TEXT, returns=TEXT)
@table_function("regexp_split_to_table", TEXT, TEXT, TEXT, returns=TEXT)
def _never_called(*texts: str) -> NoReturn:
    raise AssertionError("the binder replaces these calls")


def _spell_out(function: Signature, arguments: Sequence[Expression]) -> Expression | None:
    if function.name not in _SPELLED_OUT:
        return None
    outer, inner = _SPELLED_OUT[function.name]
    return call(outer, call(inner, *arguments))


CALL_HOOKS[TableFunction] = _spell_out
need_exact_characters("regular expressions", "regexp_match", "printed matches", "regexp_split_to_array")
