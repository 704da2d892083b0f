"""What the user may say about a file, when the file does not say it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from minidb.kernel.errors import SqlError, SqlState, did_you_mean

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
EMPTY = "\ud800"
"""It stands for a quoted "", because an empty cell is NULL. It is half of a surrogate pair, so no text has it."""


class Options(NamedTuple):
    encoding: str | None = None
    delimiter: str | None = None
    quotes: str = "yes"
    skip: str | None = None
    footer: str = "0"
    header: str | None = None
    ragged: str = "no"
    blanks: str | None = None
    decimal: str | None = None
    dates: str | None = None
    text: str = ""


_VALUES = {
    "encoding": (".+", "a name such as windows-1250"),
    "delimiter": (f'[^"]|{"|".join(DELIMITERS)}|none', f"one character, {', '.join(DELIMITERS)} or none"),
    "quotes": ("yes|no", "yes or no"),
    "skip": ("[0-9]{1,9}", "a number of lines"),
    "footer": ("[0-9]{1,9}", "a number of rows"),
    "header": ("yes|no|[1-9]", "yes, no or its number of rows"),
    "ragged": ("yes|no", "yes or no"),
    "blanks": ("keep|skip", "keep or skip"),
    "decimal": ("point|comma", "point or comma"),
    "dates": ("dmy|mdy", "dmy or mdy"),
    "text": (".+", "some columns' names with commas between them, or *"),
}


def read_options(words: Sequence[str]) -> Options:
    given = {}
    for word in words:
        name, _, value = word.partition("=")
        if name not in _VALUES:
            hint = did_you_mean(name, _VALUES) or "Options are written NAME=VALUE, and a path with spaces in 'quotes'."
            raise SqlError(SqlState.SYNTAX_ERROR, f'\\import has no option "{name}"', hint=hint)
        pattern, description = _VALUES[name]
        given[name] = re.sub("^'(.*)'$", r"\1", value)
        if not re.fullmatch(pattern, given[name]):
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"the option {name} takes {description}")
    return Options(**given)


def unclear(message: str, hint: str, detail: str | None = None) -> SqlError:
    """The error for a file that cannot be read without the user's help."""
    return SqlError(SqlState.BAD_COPY_FILE_FORMAT, message, detail=detail, hint=hint)


def shown(text: str) -> str:
    """A piece of the file, to be quoted in one line of a message."""
    text = re.sub("[\r\n]+", " ", text[:61].replace(EMPTY, ""))
    return f'"{text[:60]}{"..." * (len(text) > 60)}"'
