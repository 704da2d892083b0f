"""Finding where quotes, comments and statements end, without parsing.

A REPL must know whether a statement is finished, even if the statement is wrong. It cannot just look for a semicolon,
because one may be inside any of these:

    'a string'    E'a string with escapes'    $tag$ a dollar-quoted string $tag$    "a name"    /* a comment */

The lexer reads them with the same function, `read_enclosed`, so the lexer and the REPL always agree.
"""

import re
from typing import NamedTuple

from minidb.kernel.interrupts import check_interrupts

WHITE_SPACE = " \t\n\r\f"
WORD_START = r"(?:[A-Za-z_]|[^\x00-\x7f])"
WORD_PART = r"(?:[A-Za-z_0-9$]|[^\x00-\x7f])"
LINE_COMMENT = r"--[^\n\r]*+"
_E_OR_DOLLAR_QUOTE = rf"[eE]'|\$(?:{WORD_START}(?:{WORD_START}|[0-9])*+)?\$"
OPENER = rf"""['"]|/\*|{_E_OR_DOLLAR_QUOTE}"""

_REST_OF_QUOTE = {
    '"': re.compile(r'([^"]*+(?:""[^"]*+)*+)"(?!")'),
    "'": re.compile(r"([^']*+(?:''[^']*+)*+)'(?!')"),
    "e'": re.compile(r"([^'\\]*+(?:(?:''|\\.)[^'\\]*+)*+)'(?!')", re.DOTALL),
}
_BLANK = re.compile(rf"(?:[{WHITE_SPACE}]++|{LINE_COMMENT})*+")
# SQL joins two strings if a line break is between them.
_CONTINUATION = re.compile(rf"[ \t\f]*+(?:{LINE_COMMENT})?[\n\r]{_BLANK.pattern}'")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_LANDMARK = re.compile(rf"""[;()'"]|/\*|{LINE_COMMENT}|(?<!{WORD_PART})(?:{_E_OR_DOLLAR_QUOTE})""")
_ROUGH_TOKEN = re.compile(rf"({OPENER})|{LINE_COMMENT}|\w[\w.$]*+|[^{WHITE_SPACE}]")


class Enclosed(NamedTuple):
    pieces: list[str]
    """What stands between the marks. A string has several pieces if it is closed and opened again on a later line."""
    end: int


def read_enclosed(text: str, opener: str, start: int) -> Enclosed | None:
    """Read the quote or block comment whose `opener` ends at `start`. Return None if it is never closed."""
    if opener == "/*":
        depth = 1  # block comments can be nested
        for mark in _COMMENT_MARK.finditer(text, start):
            check_interrupts()
            depth += 1 if mark[0] == "/*" else -1
            if depth == 0:
                return Enclosed([], mark.end())
        return None
    if opener.startswith("$"):
        end = text.find(opener, start)
        return None if end < 0 else Enclosed([text[start:end]], end + len(opener))
    # Most strings end at the next quote, and `find` is many times as fast as a regular expression.
    close = text.find("'", start) if opener == "'" else -1
    if close >= 0 and not text.startswith("''", close) and not _CONTINUATION.match(text, close + 1):
        return Enclosed([text[start:close]], close + 1)
    pieces = []
    while rest := _REST_OF_QUOTE[opener.lower()].match(text, start):
        check_interrupts()
        pieces.append(rest[1])
        continuation = _CONTINUATION.match(text, rest.end())
        if opener == '"' or not continuation:
            return Enclosed(pieces, rest.end())
        start = continuation.end()
    return None


def statement_end(text: str, start: int = 0) -> int | None:
    """Return the position after the next semicolon outside quotes, comments and parentheses, or None if none is.

    >>> statement_end("SELECT ';'; SELECT 2"), statement_end("SELECT (1;")
    (11, None)
    """
    depth = 0
    while landmark := _LANDMARK.search(text, start):
        mark, start = landmark[0], landmark.end()
        if mark == ";":
            if depth == 0:
                return start
        elif mark in "()":
            depth = depth + 1 if mark == "(" else max(depth - 1, 0)
        elif not mark.startswith("--"):
            enclosed = read_enclosed(text, mark, start)
            if not enclosed:
                return None
            start = enclosed.end
    return None


def skip_blank(text: str, start: int = 0) -> int:
    """Return the first position from `start` on that is neither white space nor in a complete comment.

    >>> skip_blank(" /* a /* nested */ comment */ SELECT")
    30
    """
    while blank := _BLANK.match(text, start):
        start = blank.end()
        comment = read_enclosed(text, "/*", start + 2) if text.startswith("/*", start) else None
        if not comment:
            break
        start = comment.end
    return start


def has_more_tokens(text: str, start: int, limit: int) -> bool:
    """Whether more than `limit` tokens follow `start`. The count is rough, but many times as fast as parsing."""
    # A token has at least one character, so the count can stop as soon as too few characters are left.
    while len(text) - start > limit >= 0 and (token := _ROUGH_TOKEN.search(text, start)):
        check_interrupts()
        start, limit = token.end(), limit - 1
        if token[1]:
            enclosed = read_enclosed(text, token[1], start)
            start = enclosed.end if enclosed else len(text)
    return limit < 0
