"""The functions. Each computes an array, and `binder` makes the set-returning ones out of them."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from minidb.features.arrays.functions import in_batches
from minidb.features.arrays.spelled import Items
from minidb.features.arrays.types import TEXTS
from minidb.features.regular_expressions.functions import each_match, without_global
from minidb.features.regular_expressions.translation import Need, compile_pattern
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.kernel.expressions.registry import table_function
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.types.base import Column
from minidb.kernel.types.collation import Collation

Texts = Annotated[Items, TEXTS]


@scalar_function
def regexp_match(text: str, pattern: str, flags: str = "", *, collation: Collation) -> Texts | None:
    return next(_groups(text, pattern, without_global(flags), collation), None)


@scalar_function_named("printed matches")
def printed_matches(text: str, pattern: str, flags: str = "", *, collation: Collation) -> Texts:
    """The rows of `regexp_matches`. An array cannot hold arrays, so it holds their text."""
    matches = islice(_groups(text, pattern, flags, collation), None if "g" in flags else 1)
    return tuple(interruptible_list(map(TEXTS.format, matches)))


@table_function("parsed matches", TEXTS, returns=TEXTS)
def parsed_matches(printed: Items) -> Iterator[Column]:
    return in_batches(TEXTS, tuple(interruptible_list(map(TEXTS.parse, printed))))


def _groups(text: str, pattern: str, flags: str, collation: Collation) -> Iterator[Items]:
    """Yield the groups of each match. If the pattern has none, the whole match is the one group."""
    for match in each_match(compile_pattern(pattern, flags, collation, Need.GROUPS), text):
        yield match.groups() or (match[0],)


@scalar_function
def regexp_split_to_array(text: str, pattern: str, flags: str = "", *, collation: Collation) -> Texts:
    """An empty match does not count at either end of the text, or just after another match."""
    compiled = compile_pattern(pattern, without_global(flags), collation, Need.WHERE)

    def pieces() -> Iterator[str]:
        start = 0
        for match in each_match(compiled, text):
            if match.start() < len(text) and match.end() > start:
                yield text[start : match.start()]
                start = match.end()
        yield text[start:]

    return tuple(interruptible_list(pieces()))
