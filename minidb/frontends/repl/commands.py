r"""Backslash commands. They belong to the shell, and the engine never sees them. To add one, add to `COMMANDS`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from minidb.errors import Span, SqlError, SqlState
from minidb.frontends.repl import describe
from minidb.frontends.repl.script import is_outside_brackets
from minidb.sql.scripts import statement_end
from minidb.types.boolean import BOOLEAN

if TYPE_CHECKING:
    from minidb.frontends.repl.shell import Shell

_COPY_FILE = r"""(?i)\b(?:from|to)\s+(?=([^\s;'"][^\s;]*|"[^"]*"|'))"""


class Command(NamedTuple):
    run: Callable[..., None]
    """Takes the shell, then the command's words."""
    usage: str
    description: str
    word_counts: Sequence[int] | None = (0,)
    """None for a command that takes the rest of its line just as it was typed."""


def run_command(shell: Shell, line: str) -> None:
    typed = re.split(r"[\s;(]", line, maxsplit=1)[0]
    command = COMMANDS.get(typed.lower() if typed.lower() == "\\copy" else typed)
    if command is None:
        hint = "Type \\? for the list of commands."
        raise SqlError(SqlState.SYNTAX_ERROR, f"invalid command {typed}", Span(0, len(typed)), hint=hint)
    if shell.restrict_key is not None and command.run is not unrestrict:
        message = "backslash commands are restricted; only \\unrestrict is allowed"
        raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, message, Span(0, len(typed)))
    rest = line[len(typed) :]
    if command.word_counts is None:
        return command.run(shell, rest)
    words = _words(rest.rstrip("; \t\r"))
    if len(words) not in command.word_counts:
        hint = f"Use {typed} {command.usage}".rstrip() + "."
        raise SqlError(SqlState.SYNTAX_ERROR, f"wrong number of arguments for {typed}", Span(0, len(line)), hint=hint)
    return command.run(shell, *words)


def show_help(shell: Shell) -> None:
    usages = [f"{name} {command.usage}" for name, command in COMMANDS.items()]
    for usage, command in zip(usages, COMMANDS.values(), strict=True):
        shell.output.say(f"{usage:{max(map(len, usages))}}  {command.description}")
    shell.output.say("\nSQL runs once it ends in a semicolon. Ctrl-C clears the input or cancels a statement.")


def connect(shell: Shell, *words: str) -> None:
    """For a name with unusual characters, pg_dump writes `-reuse-previous=on "dbname='the name'"`."""
    names = [re.sub(r'"((?:[^"]|"")*)"', lambda quoted: quoted[1].replace('""', '"'), word) for word in words]
    name, *user = [name for name in names if not name.startswith("-reuse-previous=")] or ["-"]
    if setting := re.fullmatch("dbname=('?)(.*)\\1", name):
        name = re.sub(r"\\(.)", r"\1", setting[2])
    shell.connect(shell.session.database_name if name == "-" else name, *user)
    shell.output.tag(f'You are now connected to database "{shell.session.database_name}".')


def set_encoding(shell: Shell, name: str) -> None:
    shell.session.settings.changed("client_encoding", name)  # this refuses all but the one that is in use


def restrict(shell: Shell, key: str) -> None:
    """A dump starts with this, so that nothing in the dumped data can pass for a command."""
    shell.restrict_key = key


def unrestrict(shell: Shell, key: str) -> None:
    if key != shell.restrict_key:
        fault = "wrong key" if shell.restrict_key else "not currently in restricted mode"
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"\\unrestrict: {fault}")
    shell.restrict_key = None


def include(shell: Shell, path: str) -> None:
    shell.run(shell.load(path.strip('"')))


def copy(shell: Shell, rest: str) -> None:
    r"""The engine runs on the user's own machine, so `\copy` is COPY, except that a file's name needs no quotes."""
    sql = " COPY" + rest  # as long as `\copy`, so that places in one are places in the other
    start, end, replacement = _file_name(sql)
    try:
        shell.execute(sql[:start] + replacement + sql[end:])
    except SqlError as error:
        if error.span:
            growth = len(replacement) - (end - start)
            error.span = Span(*(place if place <= start else max(place - growth, start) for place in error.span))
        raise


def set_timing(shell: Shell, switch: str | None = None) -> None:
    shell.timing = not shell.timing if switch is None else BOOLEAN.parse(switch)
    shell.output.say(f"Timing is {'on' if shell.timing else 'off'}.")


def echo(shell: Shell, rest: str) -> None:
    shell.output.say(" ".join(_words(rest)))


def leave(shell: Shell) -> None:
    shell.scripts[-1].has_quit = True


COMMANDS = {
    "\\?": Command(show_help, "", "show this list"),
    "\\d": Command(describe.describe, "[NAME]", "show a table, view, index or sequence, or list them", (0, 1)),
    "\\dt": Command(describe.list_tables, "", "list the tables"),
    "\\dv": Command(describe.list_views, "", "list the views"),
    "\\di": Command(describe.list_indexes, "", "list the indexes"),
    "\\ds": Command(describe.list_sequences, "", "list the sequences"),
    "\\dn": Command(describe.list_schemas, "", "list the schemas"),
    "\\l": Command(describe.list_databases, "", "list the databases"),
    "\\c": Command(connect, "[DATABASE [USER]]", "start a new session in a database", (0, 1, 2)),
    "\\connect": Command(connect, "[DATABASE [USER]]", "the same as \\c", (0, 1, 2)),
    "\\i": Command(include, "FILE", "run a script", (1,)),
    "\\copy": Command(copy, "TABLE|(QUERY) FROM|TO FILE", "COPY, with its options; FILE may be stdin or stdout", None),
    "\\timing": Command(set_timing, "[on|off]", "show how long each statement takes", (0, 1)),
    "\\echo": Command(echo, "[TEXT]", "print a line", None),
    "\\encoding": Command(set_encoding, "NAME", "check that a script is in UTF8", (1,)),
    "\\restrict": Command(restrict, "KEY", "refuse backslash commands until \\unrestrict", (1,)),
    "\\unrestrict": Command(unrestrict, "KEY", "allow them again", (1,)),
    "\\q": Command(leave, "", "leave minidb, or the script that \\i is running"),
}


def _words(text: str) -> list[str]:
    """Single quotes hold a word together and are dropped. Double quotes stay, because they mean something in a name.

    >>> _words(''' 'it''s one'  "Two words" don't ''')
    ["it's one", '"Two words"', "don't"]
    """
    words = re.findall(r"""'(?:[^']|'')*'(?!\S)|(?:"[^"]*"|\S)+""", text)
    return [word[1:-1].replace("''", "'") if re.fullmatch("'.*'", word) else word for word in words]


def _file_name(sql: str) -> tuple[int, int, str]:
    """Where a COPY has a file's name that lacks its single quotes, and what should stand there instead."""
    for match in re.finditer(_COPY_FILE, sql):
        before, name = sql[: match.start()], match[1]
        if is_outside_brackets(before) and not statement_end(before):
            if name.lower() in ("'", "stdin", "stdout", "program"):
                break
            path = {"pstdin": "/dev/stdin", "pstdout": "/dev/stdout"}.get(name.lower(), name.strip('"'))
            return match.start(1), match.end(1), "'" + path.replace("'", "''") + "'"
    return 0, 0, ""
