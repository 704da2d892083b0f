r"""The lexer: SQL text to tokens.

A token's type is a keyword in upper case, a punctuation mark itself, or one of `VALUE_TOKENS`. With the INSERT
shortcut, a whole run of rows can be one token, LITERAL_ROWS.

>>> [(token.type, token.value.value) for token in tokenize("SELECT Nmae<-1, 'it''s'")]
[('SELECT', 'select'), ('WORD', 'nmae'), ('<', '<'), ('-', '-'), ('NUMBER', '1'), (',', ','), ('STRING', "it's")]
"""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

import sly
from sly.lex import Token

from minidb.kernel.errors import QUOTED_LINE_WIDTH, Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import scripts
from minidb.kernel.parser.escapes import check_characters, unescape
from minidb.kernel.parser.keywords import KEYWORDS
from minidb.kernel.parser.limits import MANY_TOKENS, check_tokens
from minidb.kernel.parser.literal_rows import RowFinder
from minidb.kernel.parser.rules import Located

Method = TypeVar("Method")

VALUE_TOKENS = frozenset({"WORD", "QUOTED_WORD", "STRING", "NUMBER", "PARAMETER", "OTHER_OPERATOR"})
MAX_NAME_BYTES = 63
MAX_PARAMETERS = 65_535

GRAMMAR_OPERATORS = frozenset({"+", "-", "*", "/", "%", "^", "<", ">", "=", "<=", ">=", "<>", "=>"})
_JUNK_AFTER_NUMBER = re.compile(rf"[eE][-+]|{scripts.WORD_START}{scripts.WORD_PART}*+")
_ENCLOSURES = {'"': "quoted identifier", "/": "/* comment", "$": "dollar-quoted string"}
_PASTED = {
    **dict.fromkeys(
        "‘’\u201a\u201c\u201d\u201e", "{} is a curly quote. Strings need straight ones ('), and so do names (\")."
    ),
    **dict.fromkeys("\u2013\u2014\u2212", "{} is a long dash. Type - to subtract, or -- for a comment."),
    "\N{NO-BREAK SPACE}": "This has a no-break space in it. Type an ordinary one.",
    "\ufeff": "This has an invisible byte order mark in it, as where two files were joined. Remove it.",
}
"""What a word processor or a web page puts into SQL, and a hint for each. No bare name may start with one."""


def pattern(regex: str) -> Callable[[Method], Method]:
    """Make a method a rule of the lexer. The first rule that matches wins."""

    def mark(method: Method) -> Method:
        vars(method)["pattern"] = regex
        return method

    return mark


class Lexer(sly.Lexer):  # type: ignore[misc]
    tokens = ()
    ignore = scripts.WHITE_SPACE
    ignore_comment = scripts.LINE_COMMENT
    index: int

    def __init__(self, qmark: bool, insert_shortcut: bool = False) -> None:
        self.qmark = qmark
        self.question_marks = 0
        self.rows = RowFinder(insert_shortcut)

    @pattern(r"[(),;]")
    def separator(self, token: Token) -> Token:
        if token.value == ";":
            self.question_marks = 0
        elif token.value == "(" and (rows := self.rows.scan(self.text, token.index)):
            self.index = rows.span.end
            return self.emit(token, "LITERAL_ROWS", rows)
        return self.emit(token, token.value, token.value)

    @pattern(r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
    def number(self, token: Token) -> Token:
        self.refuse_junk(token, "numeric literal")
        return self.emit(token, "NUMBER", token.value)

    @pattern(r"\$[0-9]+")
    def parameter(self, token: Token) -> Token:
        self.refuse_junk(token, "parameter")
        if not 1 <= float(token.value[1:]) <= MAX_PARAMETERS:
            raise SqlError(SqlState.UNDEFINED_PARAMETER, f"there is no parameter {token.value}", self.span(token))
        return self.emit(token, "PARAMETER", token.value[1:].lstrip("0"))

    @pattern(rf"""['"]|/\*|{scripts.E_OR_DOLLAR_QUOTE}""")
    def enclosed(self, token: Token) -> Token | None:
        opener = token.value
        if not (found := scripts.read_enclosed(self.text, opener, self.index)):
            self.index = len(self.text)
            raise self.fault(token, f"unterminated {_ENCLOSURES.get(opener[0], 'quoted string')}")
        pieces, self.index = found
        match opener:
            case "/*":
                return None
            case '"' if not pieces[0]:
                raise self.fault(token, "zero-length delimited identifier")
            case '"':
                return self.emit(token, "QUOTED_WORD", truncate(pieces[0].replace('""', '"').encode()))
            case "'":
                text = "".join(pieces)
                return self.emit(token, "STRING", text.replace("''", "'") if "'" in text else text)
            case "e'" | "E'":
                return self.emit(token, "STRING", unescape(pieces, self.span(token)))
        return self.emit(token, "STRING", pieces[0])

    @pattern(r"""[bBxXnN](?=')|[uU]&(?=['"])""")
    def quote_prefix(self, token: Token) -> Token:
        if token.value in "nN":
            return self.emit(token, "NCHAR", "nchar")
        raise unsupported("U& escapes" if "&" in token.value else "bit strings", self.span(token))

    @pattern(rf"{scripts.WORD_START}{scripts.WORD_PART}*+")
    def word(self, token: Token) -> Token:
        if token.value[0] in _PASTED:
            raise self.fault(token, "syntax error")
        spelling = token.value.encode()  # bytes change case only in ASCII, as SQL's names do
        keyword = spelling.upper().decode()
        return self.emit(token, keyword if keyword in KEYWORDS else "WORD", truncate(spelling.lower()))

    @pattern(r"(?:(?!--|/\*)[-+*/<>=~!@#%^&|`?]){1,64}")
    def operator(self, token: Token) -> Token:
        text = token.value
        if self.qmark and text[0] == "?":
            self.index = token.index + 1
            self.question_marks += 1
            return self.emit(token, "PARAMETER", str(self.question_marks))
        if self.qmark:
            text = text.partition("?")[0]
        if not text.strip("+-*/<>="):  # among the standard's own operators, a last sign belongs to what follows
            text = text[0] + text[1:].rstrip("+-")
        self.index = token.index + len(text)
        if len(text) > MAX_NAME_BYTES:
            raise self.fault(token, "operator too long")
        text = "<>" if text == "!=" else text
        return self.emit(token, text if text in GRAMMAR_OPERATORS else "OTHER_OPERATOR", text)

    @pattern(r"::|:=|\.\.|.")
    def punctuation(self, token: Token) -> Token:
        return self.emit(token, token.value, token.value)

    def span(self, token: Token) -> Span:
        return Span(token.index, self.index)

    def emit(self, token: Token, kind: str, value: object) -> Token:
        token.type, token.value = kind, Located(value, self.span(token))
        self.rows.follow(kind)
        return token

    def fault(self, token: Token, problem: str, hint: str | None = None) -> SqlError:
        return error_near(self.text, self.span(token), problem, hint)

    def refuse_junk(self, token: Token, kind: str) -> None:
        if junk := _JUNK_AFTER_NUMBER.match(self.text, self.index):
            self.index = junk.end()
            raise self.fault(token, f"trailing junk after {kind}")


def tokenize(sql: str, qmark: bool = False, insert_shortcut: bool = False) -> Iterator[Token]:
    """The tokens of `sql`. With `qmark`, a question mark is a parameter and not an operator."""
    check_characters(sql)
    for count, token in enumerate(with_suffixes(Lexer(qmark, insert_shortcut).tokenize(sql))):
        if count == MANY_TOKENS:
            check_tokens(sql, token.index, count)
        yield token


def with_suffixes(tokens: Iterator[Token]) -> Iterator[Token]:
    """The parser sees one token ahead. After `CREATE TABLE t AS SELECT x::time`, that cannot tell WITH TIME ZONE from
    WITH DATA, so a WITH that continues a type or a function in FROM gets a type of its own.
    """
    held = None
    for token in tokens:
        if held:
            held.type = "SUFFIX_WITH" if token.type in ("TIME", "ORDINALITY") else "WITH"
            yield held
        held = token if token.type == "WITH" else None
        if not held:
            yield token
    if held:
        yield held


def error_near(sql: str, span: Span, problem: str, hint: str | None = None) -> SqlError:
    text = sql[span.start : span.end]
    text = text if len(text) <= QUOTED_LINE_WIDTH else text[:QUOTED_LINE_WIDTH] + "..."
    is_quoted = text.startswith(("'", '"', "$")) and not problem.startswith("unterminated")
    if not is_quoted and (pasted := next(filter(_PASTED.get, text), None)):
        hint = _PASTED[pasted].format(pasted)
    place = f'at or near "{text}"' if text else "at end of input"
    return SqlError(SqlState.SYNTAX_ERROR, f"{problem} {place}", span, hint=hint)


def truncate(name: bytes) -> str:
    return name[:MAX_NAME_BYTES].decode(errors="ignore")
