"""How a check says what was wrong: what it gave the solution, what it expected, and what it got."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

listeners: list[Callable[[str], None]] = []


class WrongError(BaseException):
    """Not an Exception, so that the engine lets it through when a check raises it from inside a query."""

    def __init__(self, expected: str, got: str) -> None:
        super().__init__(f"Expected: {_hanging(expected)}\nGot:      {_hanging(got)}")


def given(description: str) -> None:
    """Say what comes next. It is told at once, so that it is known even if the solution then hangs."""
    for listener in listeners:
        listener(_hanging(description[:600]))


def require(holds: object, expected: str, got: str) -> None:
    if not holds:
        raise WrongError(expected, got)


def expect(got: object, expected: object, what: str = "") -> None:
    require(got == expected, f"{what} {brief(expected)}".strip(), brief(got))


def expect_list(got: Sequence[object], expected: Sequence[object], what: str = "item") -> None:
    """Long lists are reported by the first place where they differ."""
    if len(got) <= 8 and len(expected) <= 8:
        expect(list(got), list(expected), f"the {what}s")
    for place, (mine, wanted) in enumerate(zip_longest(got, expected, fillvalue="(nothing)")):
        if mine != wanted:
            raise WrongError(
                f"{len(expected):,} {what}s, with {brief(wanted)} at position {place:,}",
                f"{len(got):,} {what}s, with {brief(mine)} there",
            )


def expect_in_any_order(got: Iterable[object], expected: Iterable[object], what: str = "row") -> None:
    mine, wanted = Counter(got), Counter(expected)
    faults = {"lacking": wanted - mine, "with the extra": mine - wanted}
    found = [f"{label} {brief(list(items.elements())[:4])}" for label, items in faults.items() if items]
    require(not found, f"{wanted.total():,} {what}s, in any order", f"{mine.total():,} {what}s, {' and '.join(found)}")


def brief(value: object) -> str:
    return text if len(text := repr(value)) <= 200 else text[:200] + "..."


def _hanging(text: str) -> str:
    return text.replace("\n", "\n" + " " * 10)
