r"""COPY's options, which choose between its formats and tune them.

Text and CSV put one row on a line. They differ in how a value may hold a delimiter or a line break: text puts a
backslash before it and spells NULL `\N`, while CSV quotes the value and spells NULL as nothing at all.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import TypeAlias

from attrs import frozen

from minidb.features.encodings import find_encoding
from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.kernel.types.encodings import UTF8, Encoding

Argument: TypeAlias = str | tuple[str, ...] | None

_CSV_OPTIONS = ("quote", "escape", "force_quote", "force_not_null", "force_null")
_OPTIONS = ("format", "delimiter", "null", "header", "encoding", "freeze", *_CSV_OPTIONS)
_BOOLEANS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}


class Header(Enum):
    ABSENT = auto()
    PRESENT = auto()
    MATCH = auto()  # present, and checked against the columns' names


@frozen
class CopyOptions:
    binary: bool = False
    csv: bool = False
    delimiter: bytes = b"\t"
    null: bytes = b"\\N"
    header: Header = Header.ABSENT
    quote: bytes = b'"'
    escape: bytes = b'"'
    """What comes before a quote inside quotes."""
    force_quote: frozenset[int] = frozenset()
    """The positions of columns that are always quoted."""
    force_not_null: frozenset[int] = frozenset()
    """Of those where `null` is an ordinary string."""
    force_null: frozenset[int] = frozenset()
    """Of those where `null` is NULL even in quotes."""
    encoding: Encoding = UTF8


def copy_options(
    options: Sequence[tuple[str, Argument]], column_names: Sequence[str], reading: bool, client_encoding: str = "UTF8"
) -> CopyOptions:
    """Check a statement's options, and fill in the defaults. COPY FROM is `reading`."""
    given = _by_name(options)

    def string(name: str, default: str) -> str:
        if (argument := given.get(name, default)) is None:
            raise SqlError(SqlState.SYNTAX_ERROR, f"{name} requires a parameter")
        return argument if isinstance(argument, str) else ".".join(argument)

    if (format_name := string("format", "text")) not in ("text", "csv", "binary"):
        raise _invalid(f'COPY format "{format_name}" not recognized')
    if not (encoding := find_encoding(string("encoding", client_encoding))):
        raise _invalid('argument to option "encoding" must be a valid encoding name')
    if _boolean(given.get("freeze")) is None:
        raise SqlError(SqlState.SYNTAX_ERROR, "freeze requires a Boolean value")
    csv, binary = format_name == "csv", format_name == "binary"
    for name in given:
        if binary and name in ("delimiter", "null"):
            raise SqlError(SqlState.SYNTAX_ERROR, f"cannot specify {name.upper()} in BINARY mode")
        if name in _CSV_OPTIONS and not csv:
            raise _refused(f"COPY {name.replace('_', ' ')} available only in CSV mode")
        if name.startswith("force") and reading == (name == "force_quote"):
            raise _refused(f"COPY {name.replace('_', ' ')} only available using COPY {'TO' if reading else 'FROM'}")
    quote = string("quote", '"')
    chosen = CopyOptions(
        binary=binary,
        csv=csv,
        delimiter=string("delimiter", "," if csv else "\t").encode(),
        null=string("null", "" if csv else "\\N").encode(),
        header=_header(given.get("header", "off"), reading),
        quote=quote.encode(),
        escape=string("escape", quote).encode(),
        encoding=encoding,
        **{name: _positions(given[name], column_names) for name in given if name.startswith("force")},
    )
    if binary and chosen.header is not Header.ABSENT:
        raise _refused("cannot specify HEADER in BINARY mode")
    _check_characters(chosen)
    return chosen


def _by_name(options: Sequence[tuple[str, Argument]]) -> dict[str, Argument]:
    given: dict[str, Argument] = {}
    for name, argument in options:
        if name not in _OPTIONS:
            raise SqlError(SqlState.SYNTAX_ERROR, f'option "{name}" not recognized', hint=did_you_mean(name, _OPTIONS))
        if name in given:
            raise SqlError(SqlState.SYNTAX_ERROR, "conflicting or redundant options")
        if name.startswith("force") and not isinstance(argument, tuple) and (name, argument) != ("force_quote", "*"):
            raise _invalid(f'argument to option "{name}" must be a list of column names')
        given[name] = argument
    return given


def _boolean(argument: Argument) -> bool | None:
    return True if argument is None else _BOOLEANS.get(str(argument).lower())


def _header(argument: Argument, reading: bool) -> Header:
    if (present := _boolean(argument)) is not None:
        return Header.PRESENT if present else Header.ABSENT
    if str(argument).lower() != "match":
        raise SqlError(SqlState.SYNTAX_ERROR, 'header requires a Boolean value or "match"')
    if not reading:
        raise _refused(f'cannot use "{argument}" with HEADER in COPY TO')
    return Header.MATCH


def _positions(argument: Argument, column_names: Sequence[str]) -> frozenset[int]:
    if not isinstance(argument, tuple):  # it is "*"
        return frozenset(range(len(column_names)))
    for name in argument:
        if name not in column_names:
            hint = did_you_mean(name, column_names)
            raise SqlError(SqlState.UNDEFINED_COLUMN, f'column "{name}" does not exist', hint=hint)
        if argument.count(name) > 1:
            raise SqlError(SqlState.DUPLICATE_COLUMN, f'column "{name}" specified more than once')
    return frozenset(map(column_names.index, argument))


def _check_characters(options: CopyOptions) -> None:
    """Refuse choices that would make the data ambiguous."""
    for name, character in {"delimiter": options.delimiter, "quote": options.quote, "escape": options.escape}.items():
        if len(character) != 1:
            raise _refused(f"COPY {name} must be a single one-byte character")
        if character in b"\r\n":
            raise _invalid(f"COPY {name} cannot be newline or carriage return")
    if b"\r" in options.null or b"\n" in options.null:
        raise _invalid("COPY null representation cannot use newline or carriage return")
    if not options.csv and (options.delimiter in b"\\.0123456789" or options.delimiter.islower()):
        raise _invalid(f'COPY delimiter cannot be "{options.delimiter.decode()}"')
    if options.csv and options.delimiter == options.quote:
        raise _invalid("COPY delimiter and quote must be different")
    if options.delimiter in options.null:
        raise _refused("COPY delimiter must not appear in the NULL specification")
    if options.csv and options.quote in options.null:
        raise _refused("CSV quote character must not appear in the NULL specification")


def _invalid(message: str) -> SqlError:
    return SqlError(SqlState.INVALID_PARAMETER_VALUE, message)


def _refused(message: str) -> SqlError:
    return SqlError(SqlState.FEATURE_NOT_SUPPORTED, message)
