"""The parser turns tokens into syntax trees. It is an LALR parser, whose main loop comes from the SLY library.

The parser has a stack and two moves. It *shifts* the next token onto the stack. Or, when the top of the stack is the
right side of a production, it *reduces*: it pops those symbols, calls the rule's function to build a value from theirs,
and pushes the production's left side with that value. Tables, which lalr.py builds, say which move to make.

    stack                           next token    move
    SELECT expression               +             shift
    SELECT expression +             NUMBER        shift, and then reduce the number to an expression
    SELECT expression + expression  the end       reduce: the rule `infix` builds an Operation
    SELECT expression               the end       reduce, and so on, until only a script is left

>>> parse("SELECT -1 AS one")[0].body.targets
(Target(expression=Number(text='-1'), alias='one'),)
"""

import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NoReturn

import sly
from attrs import evolve, field, frozen
from sly.lex import Token

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import GRAMMAR
from minidb.kernel.parser.lexer import Lexer, Mistake, syntax_error, tokenize
from minidb.kernel.parser.rules import LIST_RULES, Argument, Grammar, Located, pass_on
from minidb.kernel.parser.tables import cached_tables

NOWHERE = Span(0, 0)
"""The span of a production that matched no tokens."""
MAX_DEPTH = 2_000
"""The binder and the planner recurse over the tree, so its depth must have a limit."""


@frozen
class StatementWithText(ast.Statement):
    """Extension point: a statement that a system view shows as it was sent. The parser fills in the text."""

    text: str = field(default="", kw_only=True, eq=False, repr=False)


def parse(sql: str, insert_shortcut: bool = True, lexer_class: type[Lexer] = Lexer) -> list[ast.Statement]:
    """Return the statements of `sql`. If any has a syntax error, this raises, and so none of them runs."""
    return POSTGRESQL.parse(sql, tokenize(sql, insert_shortcut, lexer_class))


class Language:
    """A grammar with its tables. MySQL's port has a second one, in which a few rules are different."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar

    def parse(self, sql: str, tokens: Iterable[Token]) -> list[ast.Statement]:
        parser = Parser(sql, self)
        statements: list[ast.Statement] = parser.parse(parser.remember(tokens)).value
        if parser.token_count > MAX_DEPTH // 4:  # fewer tokens cannot be nested too deeply
            for statement in statements:
                _check_depth(statement)
        return [evolve(each, text=sql) if isinstance(each, StatementWithText) else each for each in statements]

    @cached_property
    def machine(self) -> SimpleNamespace:
        """The tables and productions, under the names that SLY reads. They are loaded late, after the features."""
        tables = cached_tables(self.grammar)
        rules = self.grammar.ordered_rules()  # the tables refer to the rules by their places in this list

        def moves(state: int) -> dict[str, int]:
            tokens, packed = tables.actions[state]
            return dict(zip(tokens, struct.unpack(f"<{len(tokens)}h", packed), strict=True))

        def production(number: int) -> SimpleNamespace:
            name, length, rule_number, arguments = tables.productions[number - 1]  # SLY numbers them from 1
            build: Callable[..., object]
            if rule_number < 0:
                build = LIST_RULES[rule_number]
            else:
                rule, origin = rules[rule_number]
                build = rule.build
                if origin.before_use:
                    origin.before_use()
            return SimpleNamespace(name=name, len=length, namemap={}, func=_reducer(build, length, arguments))

        return SimpleNamespace(
            lr_action=_LazyDict(moves),
            lr_goto=tables.gotos,
            defaulted_states=tables.defaulted_states,
            Productions=_LazyDict(production),
        )


class _LazyDict(dict[int, object]):
    """Makes each value when it is first looked up. To make them all would slow every start."""

    def __init__(self, make: Callable[[int], object]) -> None:
        self._make = make

    def __missing__(self, key: int) -> object:
        return self.setdefault(key, self._make(key))


POSTGRESQL = Language(GRAMMAR)


class Parser(sly.Parser):  # type: ignore[misc]
    """Parses one text. The value of every symbol on its stack is a `Located`."""

    track_positions = False  # SLY would record positions by id(), which Python reuses
    token_count = 0

    @classmethod
    def _build(cls, definitions: object) -> None:
        """Do nothing. SLY would build its tables here, at every import."""

    def __init__(self, sql: str, language: Language) -> None:
        self.sql = sql
        self.recent: deque[Token] = deque(maxlen=3)
        self._lrtable = self._grammar = language.machine

    def remember(self, tokens: Iterable[Token]) -> Iterator[Token]:
        """Pass the tokens on, and keep the last few for the hint of a syntax error."""
        for token in tokens:
            check_interrupts()
            self.token_count += 1
            self.recent.append(token)
            yield token

    def error(self, token: Token | None) -> NoReturn:
        """Stop at the first error. SLY would skip some tokens and carry on, and so run a statement nobody wrote."""
        span = token.value.span if token else Span(len(self.sql), len(self.sql))
        before = [each for each in self.recent if each is not token]
        expected = self._lrtable.lr_action[self.state].keys()
        raise syntax_error(Mistake("syntax error", self.sql[span.start : span.end], token, before, expected), span)


def _reducer(build: Callable[..., object], length: int, arguments: Sequence[Argument]) -> Callable[..., Any]:
    """Return the function that SLY calls to reduce by one production. It calls the rule's function, `build`."""
    if build is pass_on and length == 1 and arguments == (Argument(0),):  # such as `expression: primary`
        return lambda parser, production: production._slice[0].value

    def reduce(parser: Parser, production: Any) -> Any:
        symbols = production._slice
        if length == 1:  # the most common case
            span = symbols[0].value.span
        else:
            check_interrupts()  # the last token of `NOT NOT NOT ... x` starts any number of reductions
            spans = [symbol.value.span for symbol in symbols if symbol.value.span is not NOWHERE]
            span = Span(spans[0].start, spans[-1].end) if spans else NOWHERE
        values: list[object] = []
        for position, is_located, is_list in arguments:
            if position is None:  # an optional part was left out
                values.append(() if is_list else None)
            elif is_located:
                values.append(symbols[position].value)
            else:
                values.append(symbols[position].value.value)
        return Located(build(span, *values), span)

    return reduce


def _check_depth(statement: ast.Statement) -> None:
    for node, depth in ast.nodes_in(statement):
        check_interrupts()
        if depth > MAX_DEPTH:
            message = f"the statement is nested more than {MAX_DEPTH:,} levels deep"
            hint = "Each operator in a chain such as a + b + c is a level. AND, OR and lists are not."
            raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, message, node.span, hint=hint)
