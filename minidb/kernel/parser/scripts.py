"""Where quotes, comments and statements end, found without parsing.

A REPL must know whether a statement is finished even when it is wrong. The lexer reads quotes and comments with
the same function, so the two always agree.
"""

import re
from typing import NamedTuple

from minidb.kernel.guard import check_interrupts

WHITE_SPACE = " \t\n\r\f"
WORD_START = r"(?:[A-Za-z_]|[^\x00-\x7f])"
WORD_PART = r"(?:[A-Za-z_0-9$]|[^\x00-\x7f])"
LINE_COMMENT = r"--[^\n\r]*+"
E_OR_DOLLAR_QUOTE = rf"[eE]'|\$(?:{WORD_START}(?:{WORD_START}|[0-9])*+)?\$"

_REST_OF_QUOTE = {
    '"': re.compile(r'([^"]*+(?:""[^"]*+)*+)"(?!")'),
    "'": re.compile(r"([^']*+(?:''[^']*+)*+)'(?!')"),
    "e'": re.compile(r"([^'\\]*+(?:(?:''|\\.)[^'\\]*+)*+)'(?!')", re.DOTALL),
}
_BLANK = re.compile(rf"(?:[{WHITE_SPACE}]++|{LINE_COMMENT})*+")
_CONTINUATION = re.compile(rf"[ \t\f]*+(?:{LINE_COMMENT})?[\n\r]{_BLANK.pattern}'")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_LANDMARK = re.compile(rf"""[;()'"]|/\*|{LINE_COMMENT}|(?<!{WORD_PART})(?:{E_OR_DOLLAR_QUOTE})""")


class Enclosed(NamedTuple):
    pieces: list[str]
    """What stands between the marks. A string has several pieces if it is closed and opened again on a later line."""
    end: int


def read_enclosed(text: str, opener: str, start: int) -> Enclosed | None:
    """Read the quote or block comment whose `opener` ends at `start`. None if it is never closed."""
    if opener == "/*":
        depth = 1
        for mark in _COMMENT_MARK.finditer(text, start):
            check_interrupts()
            depth += 1 if mark[0] == "/*" else -1
            if depth == 0:
                return Enclosed([], mark.end())
        return None
    if opener.startswith("$"):
        end = text.find(opener, start)
        return None if end < 0 else Enclosed([text[start:end]], end + len(opener))
    close = text.find("'", start) if opener == "'" else -1  # many times as fast as a regular expression
    if close >= 0 and not text.startswith("''", close) and not _CONTINUATION.match(text, close + 1):
        return Enclosed([text[start:close]], close + 1)
    pieces = []
    while rest := _REST_OF_QUOTE[opener.lower()].match(text, start):
        check_interrupts()
        pieces.append(rest[1])
        if opener == '"' or not (continuation := _CONTINUATION.match(text, rest.end())):
            return Enclosed(pieces, rest.end())
        start = continuation.end()
    return None


def statement_end(text: str, start: int = 0) -> int | None:
    """Just past the next semicolon that is outside quotes, comments and parentheses. None if the text ends first.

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
            if not (enclosed := read_enclosed(text, mark, start)):
                return None
            start = enclosed.end
    return None


def skip_blank(text: str, start: int = 0) -> int:
    """The first place from `start` on that is neither white space nor in a complete comment.

    >>> skip_blank(" /* a /* nested */ comment */ SELECT")
    30
    """
    while blank := _BLANK.match(text, start):
        start = blank.end()
        if not (text.startswith("/*", start) and (comment := read_enclosed(text, "/*", start + 2))):
            break
        start = comment.end
    return start
