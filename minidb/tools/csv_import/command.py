"""The command itself: read the file, name the columns, and run one CREATE TABLE and one COPY."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain, compress, count
from pathlib import PurePath
from unicodedata import category, normalize

from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.kernel.executor.system_columns import SYSTEM_COLUMNS
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.lexer import MAX_NAME_BYTES
from minidb.kernel.types.text import TEXT
from minidb.tools.csv_import.columns import Reading, is_value, readings, settle
from minidb.tools.csv_import.decoding import decode
from minidb.tools.csv_import.options import EMPTY, Options, read_options, shown, unclear
from minidb.tools.csv_import.sheet import END, Sheet, read_sheet, trimmed
from minidb.tools.files import read_file
from minidb.tools.interrupts import CtrlC
from minidb.tools.repl.script import Script
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import clip, counted

LARGE_BYTES = 2**22
"""Such a file takes a moment to read, before its COPY begins to show progress."""
_TABLE_NAME = re.compile(r'(?:(?:[^\W\d][\w$]*|"(?:[^"]|"")+")(?:\.(?!$)|$)){1,2}')


def import_csv(shell: Shell, path: str, *words: str) -> None:
    path = path.strip('"')
    table, options = _read_arguments(path, words)
    data, report = b"".join(read_file(path)), list[str]()
    try:
        if len(data) > LARGE_BYTES:
            shell.output.status(f"Reading {clip(path, 36)}, {len(data) / 1e6:,.1f} MB")
        text, encoding = decode(data, options.encoding)
        report.append(f"Encoding: {encoding}")
        columns = _read_columns(read_sheet(text, options, report.append), options, report.append)
        rows = _store(shell, table, columns)
    except SqlError as error:
        error.span, error.context = None, f"importing {path}"
        raise
    for line in *report, *_listing(columns), f"Imported {counted(rows, 'row')} into {table}.":
        shell.output.say(line)


def _read_arguments(path: str, words: Sequence[str]) -> tuple[str, Options]:
    """The table's name, as SQL spells it, and the options."""
    if not words or ("=" in words[0] and not words[0].startswith('"')):
        return quote_identifier(_plain_name(PurePath(path).stem) or "imported"), read_options(words)
    if not _TABLE_NAME.fullmatch(words[0]):
        hint = "Put double quotes around a name with unusual characters, and single ones around a path with spaces."
        raise SqlError(SqlState.SYNTAX_ERROR, f"{words[0]} is not a name for a table", hint=hint)
    return words[0], read_options(words[1:])


def _listing(columns: dict[str, Reading]) -> Iterator[str]:
    width = max(len(quote_identifier(name)) for name in columns)
    for name, column in columns.items():
        type_name = column.type.short_name if " " in column.type.name else column.type.name
        yield f"  {quote_identifier(name):{width}}  {type_name:11}  {'; '.join(column.notes)}".rstrip()


def _read_columns(sheet: Sheet, options: Options, say: Callable[[str], None]) -> dict[str, Reading]:
    first_line = sheet.lines[0]
    headings, sheet = _split_header(sheet, options.header or "yes", say)
    headings, sheet = _without_empty_columns(headings, sheet, say)
    names = _column_names(headings)
    as_text = _named(options.text, names)
    found = {
        name: [Reading(TEXT, cells)] if name in as_text else readings(cells, sheet.lines, options)
        for name, cells in zip(names, sheet.columns, strict=True)
    }
    if not options.header:
        _check_header(first_line, headings, [rivals[0] for rivals in found.values()])
    _point_out_strays(sheet, options, say)
    columns = settle(found, sheet)
    for heading, name in zip(headings, names, strict=True):
        if heading.lower() not in (name, ""):
            columns[name] = columns[name]._replace(notes=(f"from {shown(heading)}", *columns[name].notes))
    return columns


def _split_header(sheet: Sheet, header: str, say: Callable[[str], None]) -> tuple[list[str], Sheet]:
    """A heading for each column, and the rows below them."""
    height = int({"yes": "1", "no": "0"}.get(header, header))
    if height:
        say(f"Header: line {sheet.lines[0]}")
    parts = [column.split(END, height) for column in sheet.columns]
    headings = [trimmed(" ".join(part[:-1])) for part in parts]
    return headings, Sheet(sheet.delimiter, [part[-1] for part in parts], sheet.lines[height:])


def _without_empty_columns(headings: list[str], sheet: Sheet, say: Callable[[str], None]) -> tuple[list[str], Sheet]:
    kept = [bool(heading or cells.strip(END + EMPTY)) for heading, cells in zip(headings, sheet.columns, strict=True)]
    if not all(kept):
        say(f"Left out {counted(kept.count(False), 'column')} with no name and no values")
    return [*compress(headings, kept)], sheet._replace(columns=[*compress(sheet.columns, kept)])


def _check_header(line: int, headings: Sequence[str], columns: Sequence[Reading]) -> None:
    """A word above numbers shows a header. Failing that, a number among the names casts doubt on it."""
    pairs = zip(headings, columns, strict=True)
    is_shown = any(heading and not is_value(heading) and column.type != TEXT for heading, column in pairs)
    if not is_shown and (value := next(filter(is_value, headings), None)):
        hint = "Add header=yes or header=no. If the table starts on another line, add skip=N for the N lines above it."
        raise unclear(f"line {line} may be the header or a row of data, since it has {shown(value)}", hint)


def _point_out_strays(sheet: Sheet, options: Options, say: Callable[[str], None]) -> None:
    """The first row may be the real header, or its units, and the last a total. Both may also be data, so they stay."""
    if not options.header and len(sheet.lines) > 2:
        tops = [column.split(END, 3)[:3] for column in sheet.columns]
        has_word_over_values = any(trimmed(top) and all(map(is_value, below)) for top, *below in tops)
        if has_word_over_values and not any(is_value(top) for top, *_ in tops):
            line = sheet.lines[0]
            say(f"Kept line {line}, which may be the header (skip={line - 1}) or its units (header=2)")
    if total := re.search(f"(?i){END}((?:grand )?total|sum):?{END}$", sheet.columns[0][-20:]):
        say(f"Kept line {sheet.lines[-1]}, which begins with {shown(total[1])}. footer=1 would leave it out")


def _column_names(headings: Sequence[str]) -> list[str]:
    """
    >>> _column_names(["First Name", "", "Price (€)", "price", "xmin"])
    ['first_name', 'column2', 'price', 'price_2', 'xmin_2']
    """
    wanted = [_plain_name(heading) or f"column{number}" for number, heading in enumerate(headings, 1)]
    names, taken = [], {column.name for column in SYSTEM_COLUMNS}
    for name in wanted:
        numbered = (f"{name}_{number}" for number in count(2) if f"{name}_{number}" not in wanted)
        names.append(next(other for other in chain([name], numbered) if other not in taken))
        taken.add(names[-1])
    return names


def _plain_name(text: str) -> str:
    """In lower case, with underscores between its words, and with room left for a number."""
    words = "".join(item if category(item)[0] in "LMN" else " " for item in normalize("NFC", text.lower())).split()
    return "_".join(words).encode()[: MAX_NAME_BYTES - 5].decode(errors="ignore")


def _named(listed: str, names: Sequence[str]) -> Sequence[str]:
    chosen = names if listed == "*" else [_plain_name(name) for name in listed.split(",") if name]
    for name in chosen:
        if name not in names:
            message = f'the file has no column "{name}"'
            raise SqlError(SqlState.UNDEFINED_COLUMN, message, hint=did_you_mean(name, names))
    return chosen


def _store(shell: Shell, table: str, columns: dict[str, Reading]) -> int:
    """The two statements share a transaction, so there is a whole table or none."""
    definitions = ", ".join(f"{quote_identifier(name)} {column.type}" for name, column in columns.items())
    session, sql = shell.session, f"CREATE TABLE {table} ({definitions}); COPY {table} FROM STDIN"
    shell.scripts.append(Script("\n" + _copy_data([column.cells for column in columns.values()])))
    try:
        with CtrlC(session) as ctrl_c:
            for statement in session.parse(sql):
                ctrl_c.check()
                with closing(session.execute(statement)) as result:
                    rows = result.row_count or 0
            session.commit_implicit()
    finally:
        shell.scripts.pop()
    return rows


def _copy_data(columns: list[str]) -> str:
    for character, escape in ("\\", "\\\\"), ("\t", "\\t"), ("\n", "\\n"), ("\r", "\\r"):
        columns = [cells.replace(character, escape) for cells in columns]
    fields = ([cell or "\\N" for cell in cells.split(END)[:-1]] for cells in columns)
    rows = zip(*fields, strict=True)
    return "\n".join([*map("\t".join, rows), ""]).replace(EMPTY, "")
