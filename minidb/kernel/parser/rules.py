"""How the grammar is written.

A rule is a function under one or more productions. Tokens are in upper case or quotes, and the rest are other rules:

    @rule("order_item: expression [@(ASC | DESC)]")
    def order_item(span, expression, direction): ...

The function gets the span of the whole production, and then the value of each lower-case or marked symbol.

    [a b]       may be left out, and its values are then None
    (a | b)     either one; a choice that has fewer values than another is padded with None
    a...  a,... one or more, without or with commas, as a tuple; one that is left out is empty
    @a          the value together with its span, as a `Located`; on a group, it marks each choice's first symbol
    %prec T     at the end, gives the production the precedence of the token T

An LALR parser knows only plain sequences of symbols, so `expand` writes a production out as all that it stands for.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

from minidb.kernel.errors import Span, unsupported

Value = TypeVar("Value")


class Located(NamedTuple, Generic[Value]):
    value: Value
    span: Span


Lexeme = Located[str]
"""A token: a word in lower case, a string without its quotes, or a number or operator as it was written."""


class Rule(NamedTuple):
    productions: tuple[str, ...]
    build: Callable[..., object]


def rule(*productions: str) -> Callable[[Callable[..., object]], Rule]:
    return lambda build: Rule(productions, build)


def passing(*productions: str) -> Rule:
    """A rule with nothing to build. It passes on its one value, a tuple if it has several, or None."""
    return Rule(productions, lambda span, *values: values[0] if len(values) == 1 else values or None)


def phrase(*productions: str) -> Rule:
    """A rule whose value is its marked words, as one string such as `set null`."""
    return Rule(productions, lambda span, *words: " ".join(word.value for word in words if word))


def lacking(feature: str, *productions: str, hint: str | None = None) -> Rule:
    """A rule for valid SQL that minidb lacks. A production need only go far enough to be sure of the feature.

    The error points at the marked token, which also fills any `{}` in `feature`.
    """

    def refuse(span: Span, *values: Any) -> NoReturn:
        marked = next((value for value in values if isinstance(value, Located)), Located("", span))
        raise unsupported(feature.format(marked.value.upper()), marked.span, hint)

    return Rule(productions, refuse)


def one_of(tokens: Iterable[str]) -> str:
    return f"({' | '.join(sorted(tokens))})"


class Argument(NamedTuple):
    """Where a rule's function gets one of its values."""

    position: int | None
    """Which symbol of the production. None if it was left out."""
    located: bool
    is_list: bool


class Expansion(NamedTuple):
    symbols: tuple[str, ...] = ()
    arguments: tuple[Argument, ...] = ()

    def then(self, rest: "Expansion") -> "Expansion":
        shift = len(self.symbols)
        moved = [
            each if each.position is None else each._replace(position=each.position + shift) for each in rest.arguments
        ]
        return Expansion(self.symbols + rest.symbols, (*self.arguments, *moved))


def expand(notation: str) -> list[Expansion]:
    """The plain sequences that the right side of a production stands for.

    >>> [" ".join(expansion.symbols) for expansion in expand("(ROLLBACK | ABORT) [WORK] ';'")]
    ['ROLLBACK WORK ;', 'ROLLBACK ;', 'ABORT WORK ;', 'ABORT ;']
    """
    return _choices(iter(re.findall(r"'[^']+'|\w+(?:,?\.\.\.)?|\S", notation)))


def _choices(parts: Iterator[str], optional: bool = False) -> list[Expansion]:
    """Expand up to the closing bracket."""
    finished: list[Expansion] = []
    current = [Expansion()]
    for part in parts:
        if part in ")]":
            break
        if part == "|":
            finished, current = finished + current, [Expansion()]
        else:
            endings = _item(part, parts)
            current = [start.then(ending) for start in current for ending in endings]
    choices = finished + current + [Expansion()] * optional
    fullest = max((choice.arguments for choice in choices), key=len)
    absent = tuple(argument._replace(position=None) for argument in fullest)
    return [Expansion(symbols, arguments + absent[len(arguments) :]) for symbols, arguments in choices]


def _item(part: str, parts: Iterator[str]) -> list[Expansion]:
    if part == "@":
        marked = Argument(0, located=True, is_list=False)
        items = _item(next(parts), parts)
        return [Expansion(symbols, (marked, *(each for each in rest if each.position != 0))) for symbols, rest in items]
    if part in "([":
        return _choices(parts, optional=part == "[")
    arguments = (Argument(0, located=False, is_list=part.endswith("...")),) if part.islower() else ()
    return [Expansion((part.strip("'"),), arguments)]
