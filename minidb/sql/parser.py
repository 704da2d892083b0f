"""The parser: tokens to syntax trees, with SLY's LALR machine.

The machine *shifts* tokens onto a stack until the top of the stack is the right side of a production. It then
*reduces* those symbols to one, whose value the production's rule builds. Tables say which move to make.

>>> parse("SELECT -1 AS one")[0].body.targets
(Target(expression=Number(text='-1'), alias='one'),)
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any, NoReturn

import sly
from sly.lex import Token

from minidb.errors import Span
from minidb.sql import ast
from minidb.sql.grammar import PRECEDENCE, RULES
from minidb.sql.hints import syntax_hint
from minidb.sql.lexer import error_near, tokenize
from minidb.sql.rules import Located
from minidb.sql.tables import Grammar, Tables, cache_folders, cached_tables

GRAMMAR = Grammar([rule.productions for rule in RULES], PRECEDENCE)
NOWHERE = Span(0, 0)
"""The span of a production that matched no tokens."""


def parse(sql: str, qmark: bool = False) -> list[ast.Statement]:
    """The statements of `sql`. If any is wrong there is an error, and so none of them gets to run."""
    parser = Parser(sql)
    statements: list[ast.Statement] = parser.parse(parser.remember(tokenize(sql, qmark))).value
    return statements


class Parser(sly.Parser):  # type: ignore[misc]
    """Parses one text. Every symbol on its stack has a `Located` for a value."""

    track_positions = False  # SLY would record them by id(), which is reused

    @classmethod
    def _build(cls, definitions: object) -> None:
        """SLY would build its tables here, at every import."""

    def __init__(self, sql: str) -> None:
        self.sql = sql
        self.recent: tuple[Token, ...] = ()
        self._lrtable, self._grammar = _machine()

    def remember(self, tokens: Iterator[Token]) -> Iterator[Token]:
        for token in tokens:
            self.recent = (*self.recent[-2:], token)
            yield token

    def error(self, token: Token | None) -> NoReturn:
        """SLY would skip some tokens and carry on, and so run a statement that nobody wrote."""
        span = token.value.span if token else Span(len(self.sql), len(self.sql))
        before = [each for each in self.recent if each is not token]
        hint = syntax_hint(before, token, self._lrtable.lr_action[self.state].keys())
        raise error_near(self.sql, span, "syntax error", hint)


@cache
def _machine() -> tuple[Tables, SimpleNamespace]:
    """The tables and productions, in the form that SLY's `parse` reads."""
    tables = cached_tables(GRAMMAR, list(cache_folders()))
    builders = [*(rule.build for rule in RULES), _list_start, _list_more, _list_end]
    productions = [
        SimpleNamespace(name=name, len=length, namemap={}, func=_reducer(builders[rule], arguments))
        for name, length, rule, arguments in tables.productions
    ]
    return tables, SimpleNamespace(Productions=[None, *productions])  # SLY numbers them from 1


def _reducer(build: Callable[..., object], arguments: Sequence[tuple[int | None, bool, bool]]) -> Callable[..., Any]:
    def reduce(parser: Parser, production: Any) -> Located[object]:
        symbols = production._slice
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
