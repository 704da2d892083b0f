"""The parser: tokens to syntax trees, with SLY's LALR machine.

The machine *shifts* tokens onto a stack until the top of the stack is the right side of a production. It then
*reduces* those symbols to one, whose value the production's rule builds. Tables say which move to make.

>>> parse("SELECT -1 AS one")[0].body.targets
(Target(expression=Number(text='-1'), alias='one'),)
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NoReturn

import sly
from sly.lex import Token

from minidb.kernel.errors import Span
from minidb.kernel.guard import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import PRECEDENCE, RULES
from minidb.kernel.parser.hints import syntax_hint
from minidb.kernel.parser.lexer import error_near, tokenize
from minidb.kernel.parser.limits import MAX_DEPTH, check_depth, check_length
from minidb.kernel.parser.rules import Located, Rule
from minidb.kernel.parser.tables import Grammar, Tables, cache_folders, cached_tables

NOWHERE = Span(0, 0)
"""The span of a production that matched no tokens."""


def parse(sql: str, qmark: bool = False, insert_shortcut: bool = True) -> list[ast.Statement]:
    """The statements of `sql`. If any is wrong there is an error, and so none of them gets to run."""
    check_length(sql)
    return POSTGRESQL.parse(sql, tokenize(sql, qmark, insert_shortcut))


class Language:
    """Some rules, and the tables that parse by them. A dialect is the usual rules with a few changed."""

    def __init__(self, name: str, rules: Sequence[Rule], precedence: Sequence[str] = PRECEDENCE) -> None:
        self.name, self.rules, self.precedence = name, rules, precedence

    @property
    def grammar(self) -> Grammar:
        return Grammar([rule.productions for rule in self.rules], self.precedence)

    def parse(self, sql: str, tokens: Iterable[Token]) -> list[ast.Statement]:
        parser = Parser(sql, self)
        statements: list[ast.Statement] = parser.parse(parser.remember(tokens)).value
        for statement in statements if len(sql) > MAX_DEPTH // 2 else ():  # a shorter text cannot be that deep
            check_depth(statement)
        return statements

    @cached_property
    def machine(self) -> tuple[Tables, SimpleNamespace]:
        """The tables and productions, in the form that SLY's `parse` reads."""
        tables = cached_tables(self.grammar, list(cache_folders()), self.name)
        builders = [*(rule.build for rule in self.rules), _list_start, _list_more, _list_end]
        productions = [
            SimpleNamespace(name=name, len=length, namemap={}, func=_reducer(builders[rule], arguments))
            for name, length, rule, arguments in tables.productions
        ]
        return tables, SimpleNamespace(Productions=[None, *productions])  # SLY numbers them from 1


POSTGRESQL = Language("grammar", RULES)


class Parser(sly.Parser):  # type: ignore[misc]
    """Parses one text. Every symbol on its stack has a `Located` for a value."""

    track_positions = False  # SLY would record them by id(), which is reused

    @classmethod
    def _build(cls, definitions: object) -> None:
        """SLY would build its tables here, at every import."""

    def __init__(self, sql: str, language: Language) -> None:
        self.sql = sql
        self.recent: deque[Token] = deque(maxlen=3)
        self._lrtable, self._grammar = language.machine

    def remember(self, tokens: Iterable[Token]) -> Iterator[Token]:
        for token in tokens:
            check_interrupts()
            self.recent.append(token)
            yield token

    def error(self, token: Token | None) -> NoReturn:
        """SLY would skip some tokens and carry on, and so run a statement that nobody wrote."""
        span = token.value.span if token else Span(len(self.sql), len(self.sql))
        before = [each for each in self.recent if each is not token]
        hint = syntax_hint(before, token, self._lrtable.lr_action[self.state].keys())
        raise error_near(self.sql, span, "syntax error", hint)


def _reducer(build: Callable[..., object], arguments: Sequence[tuple[int | None, bool, bool]]) -> Callable[..., Any]:
    def reduce(parser: Parser, production: Any) -> Located[object]:
        if len(symbols := production._slice) == 1:  # most are like this
            span = symbols[0].value.span
        else:
            check_interrupts()  # the last token of `NOT NOT NOT ... x` sets off any number of reductions
            spans = [span for symbol in symbols if (span := symbol.value.span) is not NOWHERE] or [NOWHERE]
            span = spans[0] if len(spans) == 1 else Span(spans[0].start, spans[-1].end)
        values: list[object] = []
        for position, located, is_list in arguments:
            if position is None:
                values.append(() if is_list else None)
            else:
                values.append(symbols[position].value if located else symbols[position].value.value)
        return Located(build(span, *values), span)

    return reduce


def _list_start(span: Span, item: object) -> list[object]:
    return [item]


def _list_more(span: Span, items: list[object], item: object) -> list[object]:
    items.append(item)  # in place, or a long list would take quadratic time
    return items


def _list_end(span: Span, items: list[object]) -> tuple[object, ...]:
    return tuple(items)
