r"""The lexer cuts SQL text into tokens, and drops white space and comments.

Each token has a type and a value. The grammar looks only at the type, which is a keyword in upper case, a punctuation
mark, an operator, or one of `VALUE_TOKENS`. The value is what goes into the syntax tree. It is kept together with its
span, the place in the text, so that a later error can point there.

>>> [(token.type, token.value.value) for token in tokenize("SELECT Nmae<-1, 'it''s'")]
[('SELECT', 'select'), ('WORD', 'nmae'), ('<', '<'), ('-', '-'), ('NUMBER', '1'), (',', ','), ('STRING', "it's")]

`Lexer` has one method for each kind of token, under a regular expression. The SLY library tries the expressions in
order at the current position, calls the method of the first that matches, and moves on.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple, TypeVar

import sly
from sly.lex import Token

from minidb.kernel.errors import QUOTED_LINE_WIDTH, Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import scripts
from minidb.kernel.parser.keywords import KEYWORDS
from minidb.kernel.parser.literal_rows import FEWEST_ROWS, RowFinder
from minidb.kernel.parser.rules import Located

Method = TypeVar("Method")

VALUE_TOKENS = frozenset({"WORD", "QUOTED_WORD", "STRING", "NUMBER", "PARAMETER", "OTHER_OPERATOR"})
"""The types of the tokens that can be spelled in many ways."""
OPERATOR_TOKENS = {"+", "-", "*", "/", "%", "^", "<", ">", "=", "<=", ">=", "<>", "=>"}
"""The operators that have a token type of their own. Any other, such as `||`, is an OTHER_OPERATOR."""

MAX_NAME_BYTES = 63
MAX_PARAMETERS = 65_535
MAX_CHARACTERS = 2**28
MAX_TOKENS = 5_000_000
"""A token takes a few hundred bytes of memory by the time that it is bound, however short it is."""
MANY_TOKENS = 10_000
"""When a text reaches this many tokens, the rest are counted ahead, so that too long a text is refused early."""

_JUNK_AFTER_NUMBER = re.compile(rf"[eE][-+]|{scripts.WORD_START}{scripts.WORD_PART}*+")
_SUFFIX = re.compile(rf"(?ai:TIME|ORDINALITY)(?!{scripts.WORD_PART})")
"""Before these words, WITH has a token type of its own, as it has in PostgreSQL.

The parser looks only one token ahead. After `CREATE TABLE t AS SELECT x::time`, it could not tell WITH TIME ZONE from
WITH DATA. So the lexer looks at the second word for it.
"""
_ENCLOSURES = {'"': "quoted identifier", "/": "/* comment", "$": "dollar-quoted string"}


class Mistake(NamedTuple):
    """What is known about a syntax error."""

    problem: str
    text: str
    """The token that is blamed, as it was written. It is empty at the end of the input."""
    found: Token | None = None
    before: Sequence[Token] = ()
    """The last few tokens before it. The lexer's own errors have neither these nor `expected`."""
    expected: Collection[str] = ()
    """The token types that the parser could have accepted."""


SYNTAX_HINTS: list[Callable[[Mistake], str | None]] = []
"""Extension point: functions that may suggest how to mend a syntax error. The first suggestion is shown."""
NOT_NAME_STARTS: set[str] = set()
"""Extension point: characters beyond ASCII with which an unquoted name may not start."""
STRING_PREFIXES: dict[str, Callable[[list[str], Span], str]] = {}
"""Extension point: for a prefix such as the `e` of E'...', the function that gives such a string's value."""


def pattern(regex: str) -> Callable[[Method], Method]:
    """Make a method the lexer's rule for text that matches `regex`."""

    def mark(method: Method) -> Method:
        vars(method)["pattern"] = regex
        return method

    return mark


class Lexer(sly.Lexer):  # type: ignore[misc]
    """Reads one text. A method gets a token whose value is the matched text, and returns it with its type set."""

    tokens = ()
    ignore = scripts.WHITE_SPACE
    ignore_comment = scripts.LINE_COMMENT
    index: int
    """The position just after the match. A method changes it to take more of the text, or less."""

    def __init__(self, insert_shortcut: bool = False) -> None:
        self.rows = RowFinder(most_literals=MAX_TOKENS) if insert_shortcut else None

    @pattern(r"[(),;]")
    def separator(self, token: Token) -> Token:
        if token.value == "(" and self.rows and (rows := self.rows.scan(self.text, token.index)):
            self.index = rows.span.end
            return self.emit(token, "LITERAL_ROWS", rows)
        return self.emit(token, token.value, token.value)

    @pattern(r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
    def number(self, token: Token) -> Token:
        """A number stays text, because only the binder can choose its type."""
        self.refuse_junk(token, "numeric literal")
        return self.emit(token, "NUMBER", token.value)

    @pattern(r"\$[0-9]+")
    def parameter(self, token: Token) -> Token:
        self.refuse_junk(token, "parameter")
        if not 1 <= float(token.value[1:]) <= MAX_PARAMETERS:  # `int` would refuse thousands of digits
            raise SqlError(SqlState.UNDEFINED_PARAMETER, f"there is no parameter {token.value}", self.span(token))
        return self.emit(token, "PARAMETER", token.value[1:].lstrip("0"))

    @pattern(scripts.OPENER)
    def enclosed(self, token: Token) -> Token | None:
        """Read a string, a quoted name or a block comment. The pattern has matched only its opening mark."""
        opener = token.value
        found = scripts.read_enclosed(self.text, opener, self.index)
        if not found:
            self.index = len(self.text)
            raise self.fault(token, f"unterminated {_ENCLOSURES.get(opener[0], 'quoted string')}")
        pieces, self.index = found
        match opener[0].lower():
            case "'":
                return self.emit(token, "STRING", "".join(pieces).replace("''", "'"))
            case '"' if not pieces[0]:
                raise self.fault(token, "zero-length delimited identifier")
            case '"':
                return self.emit(token, "QUOTED_WORD", truncate(pieces[0].replace('""', '"').encode()))
            case "$":
                return self.emit(token, "STRING", pieces[0])
            case "/":
                return None
            case prefix if prefix in STRING_PREFIXES:
                return self.emit(token, "STRING", STRING_PREFIXES[prefix](pieces, self.span(token)))
        raise unsupported(f"{opener}...' strings", self.span(token))

    @pattern(r"""[bBxXnN](?=')|[uU]&(?=['"])""")
    def quote_prefix(self, token: Token) -> Token:
        """These letters belong to the string after them, so they must not be read as a name."""
        if token.value in "nN":
            return self.emit(token, "NCHAR", "nchar")
        raise unsupported("U& escapes" if "&" in token.value else "bit strings", self.span(token))

    @pattern(rf"{scripts.WORD_START}{scripts.WORD_PART}*+")
    def word(self, token: Token) -> Token:
        """Keywords and names look alike. One pattern matches both, and a lookup tells them apart."""
        if token.value[0] in NOT_NAME_STARTS:
            raise self.fault(token, "syntax error")
        spelling = token.value.encode()  # bytes change case only in ASCII, as SQL's names do
        keyword = spelling.upper().decode()
        if keyword == "WITH" and _SUFFIX.match(self.text, scripts.skip_blank(self.text, self.index)):
            return self.emit(token, "SUFFIX_WITH", "with")
        return self.emit(token, keyword if keyword in KEYWORDS else "WORD", truncate(spelling.lower()))

    @pattern(r"(?:(?!--|/\*)[-+*/<>=~!@#%^&|`?]){1,64}")
    def operator(self, token: Token) -> Token:
        """An operator is any run of these characters, so that an extension can define new ones."""
        text = token.value
        # `a<-1` means `a < -1`. So a run of only the standard's characters gives back the signs at its end.
        if not text.strip("+-*/<>="):
            text = text[0] + text[1:].rstrip("+-")
        self.index = token.index + len(text)
        if len(text) > MAX_NAME_BYTES:
            raise self.fault(token, "operator too long")
        if text == "!=":
            text = "<>"
        return self.emit(token, text if text in OPERATOR_TOKENS else "OTHER_OPERATOR", text)

    @pattern(r"::|:=|\.\.|.")
    def punctuation(self, token: Token) -> Token:
        """Any other character is a token too. If the grammar has no use for it, the parser reports the error."""
        return self.emit(token, token.value, token.value)

    def span(self, token: Token) -> Span:
        return Span(token.index, self.index)

    def emit(self, token: Token, kind: str, value: object) -> Token:
        token.type, token.value = kind, Located(value, Span(token.index, self.index))
        if self.rows:
            self.rows.follow(kind)
        return token

    def fault(self, token: Token, problem: str) -> SqlError:
        return syntax_error(Mistake(problem, self.text[token.index : self.index]), self.span(token))

    def refuse_junk(self, token: Token, kind: str) -> None:
        """Without this check, `SELECT 1x` would mean `SELECT 1 AS x`."""
        if junk := _JUNK_AFTER_NUMBER.match(self.text, self.index):
            self.index = junk.end()
            raise self.fault(token, f"trailing junk after {kind}")


def tokenize(sql: str, insert_shortcut: bool = False, lexer_class: type[Lexer] = Lexer) -> Iterator[Token]:
    """Yield the tokens of `sql`. A front end may give a subclass of `Lexer` that spells some tokens otherwise."""
    if len(sql) > MAX_CHARACTERS:
        raise too_long(f"{MAX_CHARACTERS:,} characters")
    check_characters(sql)
    may_have_rows = insert_shortcut and sql.count("(") >= FEWEST_ROWS
    for count, token in enumerate(lexer_class(may_have_rows).tokenize(sql)):
        if count == MANY_TOKENS and scripts.has_more_tokens(sql, token.index, MAX_TOKENS - count):
            raise too_long(f"{MAX_TOKENS:,} tokens")
        yield token


def truncate(name: bytes) -> str:
    """Cut a long name short, as PostgreSQL does, and drop a character that is cut in half."""
    return name[:MAX_NAME_BYTES].decode(errors="ignore")


def check_characters(sql: str) -> None:
    """Refuse NUL and half of a surrogate pair. A Python string can hold them, but PostgreSQL's text cannot."""
    position = sql.find("\0")
    try:
        if not sql.isascii():
            sql.encode()
    except UnicodeEncodeError as error:
        position = error.start
    if position >= 0:
        raise invalid_bytes(sql[position].encode(errors="surrogatepass"), Span(position, position + 1))


def syntax_error(mistake: Mistake, span: Span) -> SqlError:
    if len(mistake.text) > QUOTED_LINE_WIDTH:
        mistake = mistake._replace(text=mistake.text[:QUOTED_LINE_WIDTH] + "...")
    place = f'at or near "{mistake.text}"' if mistake.text else "at end of input"
    hints = (suggest(mistake) for suggest in SYNTAX_HINTS)
    return SqlError(SqlState.SYNTAX_ERROR, f"{mistake.problem} {place}", span, hint=next(filter(None, hints), None))


def invalid_bytes(data: bytes, span: Span) -> SqlError:
    listed = " ".join(f"{byte:#04x}" for byte in data)
    return SqlError(SqlState.CHARACTER_NOT_IN_REPERTOIRE, f'invalid byte sequence for encoding "UTF8": {listed}', span)


def too_long(limit: str) -> SqlError:
    hint = "Send it as several statements, or load the rows with COPY."
    return SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"the SQL text has more than {limit}", hint=hint)
