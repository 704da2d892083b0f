"""How the grammar is written.

A *rule* is a Python function under one or more *productions*. A production says that the symbol on its left can be
made from the symbols on its right. Tokens are in upper case or in quotes, and the other symbols are made by rules:

    @rule("order_item: expression [@(ASC | DESC)]")
    def order_item(span, expression, direction): ...

The parser calls the function when it has read a whole production. The function gets the span of that text, and then the
value of each symbol that is in lower case or marked with @. It returns the value of the new symbol, usually a node.

    [a b]       is optional. If it is left out, its values are None.
    (a | b)     is either one. A choice that has fewer values than another is padded with None.
    a...  a,... is one or more, without or with commas. Its value is a tuple, which is empty if the list is left out.
    @a          gives the value together with its span, as a `Located`. On a group, it marks each choice's first symbol.
    %prec T     at the end, gives the production the precedence of the token T.

Two kinds of rule are so common that they need no function: see `passing` and `building`.

An LALR parser knows only plain sequences of symbols, so `expand` writes a production out as all that it stands for.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Generic, NamedTuple, TypeVar

from minidb.kernel.errors import Span

Value = TypeVar("Value")


class Located(NamedTuple, Generic[Value]):
    value: Value
    span: Span


Lexeme = Located[str]
"""A token: a word in lower case, a string without its quotes, or a number or operator as it was written."""


class Rule(NamedTuple):
    productions: tuple[str, ...]
    build: Callable[..., object]


class Origin(NamedTuple):
    """Where a rule is defined, for messages about mistakes in the grammar."""

    name: str
    file: str
    before_use: Callable[[], None] | None = None
    """It imports the rest of a feature that is loaded on demand. The parser calls it before it first uses the rule."""

    def __str__(self) -> str:
        return f"`{self.name}` in {self.file}"


class Grammar(NamedTuple):
    name: str
    rules: dict[Rule, Origin]
    """The first production of the first rule makes the start symbol."""
    precedence: list[str]
    """Levels such as `left + -`, from the loosest to the tightest."""
    keywords: set[str]
    other_tokens: set[str]
    """The lexer's other token types that have a name, such as NUMBER."""
    optional: set[str]
    """The symbols that may be left unmade or unused, because a feature is absent."""

    def ordered_rules(self) -> list[tuple[Rule, Origin]]:
        """Return the rules in an order that does not depend on the order of imports. The tables number them so."""
        start, *others = self.rules.items()
        return [start, *sorted(others, key=lambda item: item[0].productions)]


def rules_in(module: ModuleType) -> dict[Rule, Origin]:
    """Find the rules among a module's variables. A variable may also hold a list of rules."""
    file = module.__name__.replace(".", "/") + ".py"
    found = {}
    for name, value in vars(module).items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Rule):
                found[item] = Origin(name, file)
    return found


def rule(*productions: str) -> Callable[[Callable[..., object]], Rule]:
    """Make the decorated function into a rule."""
    return lambda build: Rule(productions, build)


def passing(*productions: str) -> Rule:
    """Make a rule that builds nothing. It passes on its one value, a tuple if it has several, or None."""
    return Rule(productions, pass_on)


def pass_on(span: Span, *values: object) -> object:
    return values[0] if len(values) == 1 else values or None


def building(node_class: Callable[..., object], *productions: str) -> Rule:
    """Make a rule that builds a syntax node, whose fields are the rule's values in order."""
    return Rule(productions, lambda span, *values: node_class(*values, span=span))


def phrase(*productions: str) -> Rule:
    """Make a rule whose value is its marked words, joined into one string such as `set null`."""
    return Rule(productions, lambda span, *words: " ".join(word.value for word in words if word))


def _list_more(span: object, items: list[object], item: object) -> list[object]:
    items.append(item)  # in place, because copying would take quadratic time
    return items


LIST_RULES = (lambda span, item: [item], _list_more, lambda span, items: tuple(items))
"""The functions that start, extend and finish a list such as `expression,...`."""


def one_of(tokens: Iterable[str]) -> str:
    """Return the notation for a choice among these tokens."""
    return f"({' | '.join(sorted(tokens))})"


class Argument(NamedTuple):
    """Where a rule's function gets one of its values."""

    position: int | None
    """Which symbol of the production. None if it was left out."""
    is_located: bool = False
    is_list: bool = False


class Expansion(NamedTuple):
    """One plain sequence of symbols, and where in it the values for the rule's function are."""

    symbols: tuple[str, ...] = ()
    arguments: tuple[Argument, ...] = ()

    def then(self, rest: "Expansion") -> "Expansion":
        """Return this sequence followed by another, whose positions move to the right."""
        shift = len(self.symbols)
        moved = [
            each if each.position is None else each._replace(position=each.position + shift) for each in rest.arguments
        ]
        return Expansion(self.symbols + rest.symbols, (*self.arguments, *moved))


def expand(notation: str) -> list[Expansion]:
    """Return the plain sequences that the right side of a production stands for.

    >>> [" ".join(expansion.symbols) for expansion in expand("(ROLLBACK | ABORT) [WORK] ';'")]
    ['ROLLBACK WORK ;', 'ROLLBACK ;', 'ABORT WORK ;', 'ABORT ;']
    """
    return _choices(iter(re.findall(r"'[^']+'|\w+(?:,?\.\.\.)?|\S", notation)))


def _choices(parts: Iterator[str], optional: bool = False) -> list[Expansion]:
    """Expand the parts up to the closing bracket. `current` has all the ways to read this choice so far."""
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
    choices = finished + current
    if optional:
        choices.append(Expansion())
    # The function must get equally many arguments from each choice, so the shorter ones are padded.
    fullest = max((choice.arguments for choice in choices), key=len)
    absent = tuple(argument._replace(position=None) for argument in fullest)
    return [Expansion(symbols, arguments + absent[len(arguments) :]) for symbols, arguments in choices]


def _item(part: str, parts: Iterator[str]) -> list[Expansion]:
    """Expand one symbol or one group in brackets."""
    if part == "@":
        marked = Argument(0, is_located=True)
        items = _item(next(parts), parts)
        return [Expansion(symbols, (marked, *(each for each in rest if each.position != 0))) for symbols, rest in items]
    if part in "([":
        return _choices(parts, optional=part == "[")
    arguments = (Argument(0, is_list=part.endswith("...")),) if part.islower() else ()
    return [Expansion((part.strip("'"),), arguments)]
