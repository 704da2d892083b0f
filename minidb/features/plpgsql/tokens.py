"""The tokens of a PL/pgSQL body, which come from the kernel's lexer.

PL/pgSQL does not parse the SQL inside it. It only looks for the word that ends each piece, and cuts the text there:

>>> tokens = Tokens("IF (SELECT 1 AS then) > 0 THEN")
>>> tokens.accept("if"), tokens.text_until("then")
('if', '(SELECT 1 AS then) > 0')
"""

import re
from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from minidb.kernel.errors import Span, SqlError
from minidb.kernel.interrupts import interruptible
from minidb.kernel.parser.keywords import KEYWORDS
from minidb.kernel.parser.lexer import Mistake, syntax_error, tokenize

Item = TypeVar("Item")


class Token(NamedTuple):
    kind: str
    value: str
    span: Span

    @property
    def word(self) -> str | None:
        """The keyword or the mark that it is. Nothing in quotes is one."""
        return None if self.kind in ("STRING", "QUOTED_WORD") else self.value


class Tokens:
    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self._tokens = [Token(token.type, *token.value) for token in interruptible(tokenize(source))]
        self._end = Token("", "", Span(len(source), len(source)))
        self._line_breaks = [found.start() for found in re.finditer("\n", source)]

    @property
    def line(self) -> int:
        return bisect(self._line_breaks, self.peek().span.start) + 1

    def peek(self, ahead: int = 0) -> Token:
        at = self.position + ahead
        return self._tokens[at] if at < len(self._tokens) else self._end

    def take(self) -> Token:
        if self.peek() is self._end:
            raise self.error()
        self.position += 1
        return self.peek(-1)

    def at(self, *words: str) -> bool:
        return self.peek().word in words

    def accept(self, *words: str) -> str | None:
        """Take the next token if it is one of these."""
        return self.take().value if self.at(*words) else None

    def expect(self, *words: str) -> str:
        if not self.at(*words):
            raise self.error()
        return self.take().value

    def expect_all(self, *words: str) -> None:
        for word in words:
            self.expect(word)

    def string(self) -> str:
        if self.peek().kind != "STRING":
            raise self.error()
        return self.take().value

    def name(self) -> str:
        kind = self.peek().kind
        if kind not in ("WORD", "QUOTED_WORD", "PARAMETER") and kind not in KEYWORDS:
            raise self.error()
        return "$" * (kind == "PARAMETER") + self.take().value

    def path(self) -> tuple[str, ...]:
        return tuple(self.separated(self.name, "."))

    def separated(self, read: Callable[[], Item], *separators: str) -> list[Item]:
        """Read one item or more. Unless other `separators` are given, commas stand between them."""
        items = [read()]
        while self.accept(*separators or [","]):
            items.append(read())
        return items

    def text_until(self, *stops: str) -> str:
        """Move on to the first of the `stops` that is outside brackets, and return the text before it."""
        start, depth = self.peek().span.start, 0
        while depth or not self.at(*stops):
            if self.at(";"):
                raise self.error()
            depth += self.at("(", "[") - self.at(")", "]")
            self.take()
        return self.source[start : self.peek().span.start].rstrip(" ")

    def word_ahead(self, *stops: str) -> str | None:
        """Return the word at which `text_until` would stop."""
        start = self.position
        self.text_until(*stops)
        word, self.position = self.peek().word, start
        return word

    def error(self, problem: str = "syntax error") -> SqlError:
        span = self.peek().span
        return syntax_error(Mistake(problem, self.source[span.start : span.end]), span)
