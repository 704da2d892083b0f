"""How a check says what was wrong: what it gave the solution, what it expected, and what it got.

Short values are shown in full. Of long ones, the report shows where they differ.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from pprint import pformat

SHORT = 1000
"""A value is short if it takes at most this many characters."""

listeners: list[Callable[[str], None]] = []


class WrongError(BaseException):
    """Not an Exception, so that the engine lets it through when a check raises it from inside a query."""

    def __init__(self, expected: str, got: str) -> None:
        super().__init__(f"Expected: {_hanging(expected)}\nGot:      {_hanging(got)}")


class _Nothing:
    """What a list has past its end."""

    def __repr__(self) -> str:
        return "nothing"


def given(description: str) -> None:
    """Say what comes next. It is told at once, so that it is known even if the solution then hangs."""
    for listener in listeners:
        listener(_hanging(_cut(description, SHORT)))


def require(holds: object, expected: str, got: str) -> None:
    if not holds:
        raise WrongError(expected, got)


def expect(got: object, expected: object, what: str = "") -> None:
    if got == expected:
        return
    mine, wanted = repr(got), repr(expected)
    if not _are_short(got, expected):
        alike = next((at for at, (one, other) in enumerate(zip_longest(mine, wanted)) if one != other), 0)
        start = max(alike - 60, 0)
        mine, wanted = (("..." if start else "") + _cut(text[start:], 200) for text in (mine, wanted))
    raise WrongError(f"{what} {wanted}".strip(), mine)


def expect_list(got: Sequence[object], expected: Sequence[object], what: str = "item") -> None:
    """The report names the first place where the lists differ."""
    for place, (mine, wanted) in enumerate(zip_longest(got, expected, fillvalue=_Nothing())):
        if mine != wanted:
            expectation = f"{_count(len(expected), what)}, with {brief(wanted)} at position {place:,}"
            outcome = f"{_count(len(got), what)}, with {brief(mine)} there"
            raise _wrong_items(expectation, list(expected), outcome, list(got))


def expect_in_any_order(got: Iterable[object], expected: Iterable[object], what: str = "row") -> None:
    """The report names the first few items that are lacking, and the first few that are extra."""
    mine, wanted = Counter(got), Counter(expected)
    faults = {"lacking": wanted - mine, "with the extra": mine - wanted}
    found = [f"{label} {_first_few(list(items.elements()))}" for label, items in faults.items() if items]
    if found:
        expectation = f"{_count(wanted.total(), what)}, in any order"
        outcome = f"{_count(mine.total(), what)}, {' and '.join(found)}"
        raise _wrong_items(expectation, sorted(wanted.elements(), key=repr), outcome, sorted(mine.elements(), key=repr))


def brief(value: object) -> str:
    """Return the value in full if it is short, and otherwise its beginning."""
    return repr(value) if _are_short(value) else _cut(repr(value), 200)


def _wrong_items(expectation: str, expected: list[object], outcome: str, got: list[object]) -> WrongError:
    """Each list that is short is shown under its description."""

    def described(description: str, items: list[object]) -> str:
        return f"{description}\n{pformat(items, width=100, compact=True)}" if _are_short(items) else description

    return WrongError(described(expectation, expected), described(outcome, got))


def _are_short(*values: object) -> bool:
    return all(len(repr(value)) <= SHORT for value in values)


def _count(number: int, what: str) -> str:
    return f"{number:,} {what}" if number == 1 else f"{number:,} {what}s"


def _first_few(items: list[object]) -> str:
    more = f" (and {len(items) - 4:,} more)" if len(items) > 4 else ""
    return _cut(repr(items[:4]), 400) + more


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "..."


def _hanging(text: str) -> str:
    return text.replace("\n", "\n" + " " * 10)
