"""The parser turns tokens into syntax trees. It is an LALR parser, and its main loop is `Language._run`.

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
from functools import cache, cached_property
from typing import Any, NamedTuple

from attrs import evolve, field, frozen
from sly.lex import Token

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import GRAMMAR
from minidb.kernel.parser.lalr import Tables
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


class Reduction(NamedTuple):
    """What the parser needs in order to reduce by one production."""

    name: str
    """The symbol that it makes."""
    length: int
    """How many symbols it pops."""
    build: Callable[..., object]
    """The rule's function."""
    arguments: Sequence[Argument]
    keeps_value: bool = False
    """Whether it only gives a value a new symbol, as `expression: primary` does. Then there is nothing to apply."""

    def apply(self, stack: list[Located[Any]]) -> None:
        """Replace the values of the right side, which are on top of the stack, by the value of the left side."""
        if self.length == 1:  # the most common case
            popped = stack[-1:]
            span = popped[0].span
        else:
            check_interrupts()  # the last token of `NOT NOT NOT ... x` starts any number of reductions
            popped = stack[len(stack) - self.length :]
            spans = [each.span for each in popped if each.span is not NOWHERE]
            span = Span(spans[0].start, spans[-1].end) if spans else NOWHERE
        values: list[object] = []
        for position, is_located, is_list in self.arguments:
            if position is None:  # an optional part was left out
                values.append(() if is_list else None)
            else:
                values.append(popped[position] if is_located else popped[position].value)
        stack[len(stack) - self.length :] = [Located(self.build(span, *values), span)]


class Language:
    """A grammar with its tables. MySQL's port has a second one, in which a few rules are different."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        # A run uses few of the states and productions, so each is unpacked when it is first needed.
        self._moves = cache(self._unpack_moves)
        self._reduction = cache(self._make_reduction)

    @cached_property
    def tables(self) -> Tables:
        """They are loaded at the first statement, because by then the features have added their rules."""
        self._rules = self.grammar.ordered_rules()  # the tables refer to the rules by their places in this list
        return cached_tables(self.grammar)

    def parse(self, sql: str, tokens: Iterable[Token]) -> list[ast.Statement]:
        statements, token_count = self._run(sql, iter(tokens))
        if token_count > MAX_DEPTH // 4:  # fewer tokens cannot be nested too deeply
            for statement in statements:
                _check_depth(statement)
        return [evolve(each, text=sql) if isinstance(each, StatementWithText) else each for each in statements]

    def _run(self, sql: str, tokens: Iterator[Token]) -> tuple[list[ast.Statement], int]:
        """Shift and reduce until the text is used up. Return its statements, and the number of its tokens."""
        _, gotos, defaulted_states, _ = self.tables
        stack: list[Located[Any]] = []  # the value of each symbol
        states = [0]  # the state before the first symbol, and then the state after each symbol
        recent: deque[Token] = deque(maxlen=2)  # for the hint of a syntax error
        token, token_count = None, 0
        while True:
            move = defaulted_states.get(states[-1])
            if move is None:  # the move depends on the next token
                token = token or next(tokens, None)
                move = self._moves(states[-1]).get(token.type if token else "$end")

            if move is None:
                span = token.value.span if token else Span(len(sql), len(sql))
                text, expected = sql[span.start : span.end], self._moves(states[-1]).keys()
                raise syntax_error(Mistake("syntax error", text, token, list(recent), expected), span)
            if move == 0:  # accept
                return stack[-1].value, token_count
            if move > 0:  # shift
                assert token is not None
                check_interrupts()
                stack.append(token.value)
                states.append(move)
                recent.append(token)
                token, token_count = None, token_count + 1
            else:  # reduce
                reduction = self._reduction(-move)
                if not reduction.keeps_value:
                    reduction.apply(stack)
                del states[len(stack) :]
                states.append(gotos[states[-1]][reduction.name])

    def _unpack_moves(self, state: int) -> dict[str, int]:
        tokens, moves = self.tables.actions[state]
        return dict(zip(tokens, struct.unpack(f"<{len(tokens)}h", moves), strict=True))

    def _make_reduction(self, number: int) -> Reduction:
        name, length, rule_number, arguments = self.tables.productions[number - 1]  # the tables number them from 1
        if rule_number < 0:
            return Reduction(name, length, LIST_RULES[rule_number], arguments)
        rule, origin = self._rules[rule_number]
        if origin.before_use:
            origin.before_use()
        keeps_value = rule.build is pass_on and length == 1 and arguments == (Argument(0),)
        return Reduction(name, length, rule.build, arguments, keeps_value)


POSTGRESQL = Language(GRAMMAR)


def _check_depth(statement: ast.Statement) -> None:
    for node, depth in ast.nodes_in(statement):
        check_interrupts()
        if depth > MAX_DEPTH:
            message = f"the statement is nested more than {MAX_DEPTH:,} levels deep"
            hint = "Each operator in a chain such as a + b + c is a level. AND, OR and lists are not."
            raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, message, node.span, hint=hint)
