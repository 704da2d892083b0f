r"""Backslash commands. They belong to the shell, and the engine never sees them. To add one, add to `COMMANDS`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from minidb.kernel.errors import Notice, Span, SqlError, SqlState, unsupported
from minidb.kernel.parser.scripts import statement_end
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.kernel.types.boolean import BOOLEAN
from minidb.tools.files import STDIN, STDOUT, write_file
from minidb.tools.repl.output import KEPT_BYTES
from minidb.tools.repl.script import is_outside_brackets
from minidb.tools.repl.tables import clip
from minidb.tools.spreadsheet import spreadsheet_csv

if TYPE_CHECKING:
    from minidb.tools.repl.shell import Shell

_COPY_FILE = r"""(?i)\b(?:from|to)\s+(?=([^\s;'"][^\s;]*|"[^"]*"|'))"""
FOR_ADMINISTRATOR = ("\\dump", "\\crash")
"""These go to the stored rows without running a statement, so no privileges would be checked."""


class Command(NamedTuple):
    run: Callable[..., None]
    """Takes the shell, then the command's words."""
    usage: str
    description: str
    word_counts: Sequence[int] | None = (0,)
    """None for a command that takes its whole line, with blanks for its own name so that errors keep their places.
    The line may be empty only if `usage` starts with a bracket."""


def lazy(place: str) -> Callable[..., None]:
    """The function at `module:name`, which is imported only when its command is first used."""
    module, name = place.split(":")
    return lambda *arguments: getattr(import_module(module), name)(*arguments)


def _in(place: str) -> Callable[..., None]:
    return lazy(f"minidb.tools.repl.{place}")


def _picture(name: str) -> Callable[..., None]:
    return _in(f"pictures.{name}:draw")


def run_command(shell: Shell, line: str) -> None:
    typed = re.split(r"[\s;(]", line, maxsplit=1)[0]
    command = COMMANDS.get(typed.lower() if typed.lower() == "\\copy" else typed)
    if command is None:
        hint = "Type \\? for the list of commands."
        raise SqlError(SqlState.SYNTAX_ERROR, f"invalid command {typed}", Span(0, len(typed)), hint=hint)
    if shell.restrict_key is not None and command.run is not unrestrict:
        message = "backslash commands are restricted; only \\unrestrict is allowed"
        raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, message, Span(0, len(typed)))
    if typed in FOR_ADMINISTRATOR and shell.connections.current_session.settings.role_oid:
        message = f"permission denied: only the administrator may use {typed}"
        raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, message, Span(0, len(typed)))
    rest = line[len(typed) :]
    if command.word_counts is None and (rest.strip("; \t\r") or command.usage.startswith("[")):
        return command.run(shell, " " * len(typed) + rest)
    words = _words(rest.rstrip("; \t\r"))
    if len(words) not in (command.word_counts or ()):
        hint = f"Use {typed} {command.usage}".rstrip() + "."
        raise SqlError(SqlState.SYNTAX_ERROR, f"wrong number of arguments for {typed}", Span(0, len(line)), hint=hint)
    return command.run(shell, *words)


def show_help(shell: Shell) -> None:
    usages = [f"{name} {command.usage}" for name, command in COMMANDS.items()]
    for usage, command in zip(usages, COMMANDS.values(), strict=True):
        shell.output.say(f"{usage:27}  {command.description}")
    shell.output.say("\nSQL runs at its semicolon. Tab completes. Ctrl-C clears the input, or cancels.")


def connect(shell: Shell, *words: str) -> None:
    """For a name with unusual characters, pg_dump writes `-reuse-previous=on "dbname='the name'"`."""

    def unquoted(piece: re.Match[str]) -> str:
        return {"'\\n'": "\n", "'\\r'": "\r"}.get(piece[0]) or piece[1].replace('""', '"')

    names = [re.sub(r""" "((?:[^"]|"")*)" | '\\[nr]' """, unquoted, word, flags=re.VERBOSE) for word in words]
    name, *user = [name for name in names if not name.startswith("-reuse-previous=")] or ["-"]
    if name == "-":
        name = shell.session.database_name
    elif setting := re.fullmatch("dbname=('?)(.*)\\1", name, re.DOTALL):
        name = re.sub(r"\\(.)", r"\1", setting[2])
    shell.connect(name, *user)
    shell.output.tag(f'You are now connected to database "{shell.session.database_name}".')


def switch_session(shell: Shell, name: str | None = None) -> None:
    connections = shell.connections
    if name is None:
        _list_sessions(shell)
        return
    if not re.fullmatch(r"\w{1,20}", name):
        raise SqlError(SqlState.INVALID_NAME, "a session's name is one short word", hint="Try \\session b.")
    if name not in connections.sessions:
        model = connections.current_session
        user, database_name = model.settings.session_user, model.database_name
        connections.add(name, Session(shell.database, shell, user, database_name=database_name))
        shell.output.tag(f"Opened session {name}.")
    connections.current = name


def _list_sessions(shell: Shell) -> None:
    connections = shell.connections
    states = {"I": "idle", "T": "in a transaction", "E": "in a failed transaction"}
    width = max(map(len, connections.sessions))
    for name, session in connections.sessions.items():
        task = connections.tasks.get(name)
        state = f"waiting: {' '.join(task.sql.split())}" if task else states[session.status]
        mark = "*" if name == connections.current else " "
        shell.output.say(clip(f"{mark} {name:{width}}  {session.database_name}  {state}", 80))


def set_variable(shell: Shell, name: str, switch: str) -> None:
    if name != "ON_ERROR_STOP":
        raise unsupported("any variable but ON_ERROR_STOP")
    shell.stops_on_error = BOOLEAN.parse(switch)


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
    shell.run_file(path.strip('"'))


def copy(shell: Shell, line: str) -> None:
    r"""The engine runs on the user's own machine, so `\copy` is COPY, except that a file's name needs no quotes."""
    sql = " COPY" + line[5:]  # as long as `\copy`, so that places in one are places in the other
    start, end, replacement = _file_name(sql)
    try:
        shell.execute(sql[:start] + replacement + sql[end:])
    except SqlError as error:
        if error.span:
            growth = len(replacement) - (end - start)
            error.span = Span(*(place if place <= start else max(place - growth, start) for place in error.span))
        raise


def dump(shell: Shell, path: str) -> None:
    shell.saver.save(path.strip('"'), shell.output)
    if shell.session.status is not TransactionStatus.IDLE:
        message = "the dump has only what is committed, and nothing of the open transaction"
        shell.notify(Notice("WARNING", SqlState.ACTIVE_SQL_TRANSACTION, message))
    if path != STDOUT:
        shell.output.tag("DUMP")


def export(shell: Shell, path: str) -> None:
    if shell.output.last_result is None:
        hint = f"Run a query first. Its result is kept if it takes at most {KEPT_BYTES // 2**20} MB."
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "there is no result to export", hint=hint)
    fields, batches = shell.output.last_result
    write_file(path.strip('"'), spreadsheet_csv(fields, batches))
    shell.output.tag(f"EXPORT {sum(map(len, batches))}")


def bracket(shell: Shell, condition: str = "true") -> None:
    r"""A dump stands between `\if true` and `\endif`, so that a lost end is noticed.

    What only minidb accepts stands under the other condition, which is false in psql.
    """
    if condition not in ("true", ":{?MINIDB}"):
        raise unsupported("any condition but \\if true and \\if :{?MINIDB}")


def skip_else(shell: Shell) -> None:
    """Every condition is true here."""
    script, depth = shell.scripts[-1], 1
    for start, end in script:
        first_word = script.text[start:end].split()[0]
        depth += {"\\if": 1, "\\endif": -1}.get(first_word, 0)
        if depth == 0:
            return
    raise SqlError(SqlState.SYNTAX_ERROR, "\\else has no \\endif")


def set_timing(shell: Shell, switch: str | None = None) -> None:
    shell.timing = _switched(shell, "Timing", shell.timing, switch)


def set_expanded(shell: Shell, switch: str | None = None) -> None:
    if switch and switch.lower() == "auto":
        shell.output.is_expanded = None
        shell.output.say("Expanded display is used for tables that are too wide.")
    else:
        shell.output.is_expanded = _switched(shell, "Expanded display", shell.output.is_expanded is not False, switch)


def set_pager(shell: Shell, switch: str | None = None) -> None:
    shell.output.uses_pager = _switched(shell, "The pager", shell.output.uses_pager, switch)


def _switched(shell: Shell, what: str, was_on: bool, switch: str | None) -> bool:
    is_on = not was_on if switch is None else BOOLEAN.parse(switch)
    shell.output.say(f"{what} is {'on' if is_on else 'off'}.")
    return is_on


def echo(shell: Shell, rest: str) -> None:
    shell.output.say(" ".join(_words(rest)))


def leave(shell: Shell) -> None:
    shell.scripts[-1].has_quit = True


COMMANDS = {
    "\\?": Command(show_help, "", "show this list"),
    "\\h": Command(_in("sql_help:show_sql_help"), "[STATEMENT]", "show the syntax of an SQL statement", None),
    "\\d": Command(_in("describe:describe"), "[NAME]", "show a table, view, index or sequence, or list all", (0, 1)),
    "\\d+": Command(_in("listings:describe_more"), "[NAME]", "the same, with owners, sizes and comments", (0, 1)),
    "\\dt": Command(_in("describe:list_tables"), "", "list the tables"),
    "\\dv": Command(_in("describe:list_views"), "", "list the views"),
    "\\di": Command(_in("describe:list_indexes"), "", "list the indexes"),
    "\\ds": Command(_in("describe:list_sequences"), "", "list the sequences"),
    "\\df": Command(_in("listings:list_functions"), "", "list the functions and procedures"),
    "\\dT": Command(_in("listings:list_types"), "", "list the enums and domains"),
    "\\dD": Command(_in("listings:list_types"), "", "the same as \\dT"),
    "\\du": Command(_in("listings:list_roles"), "", "list the roles"),
    "\\dn": Command(_in("describe:list_schemas"), "", "list the schemas"),
    "\\l": Command(_in("describe:list_databases"), "", "list the databases"),
    "\\c": Command(connect, "[DATABASE [USER]]", "start a new session in a database", (0, 1, 2)),
    "\\connect": Command(connect, "[DATABASE [USER]]", "the same as \\c", (0, 1, 2)),
    "\\session": Command(switch_session, "[NAME]", "open or go to a named connection, or list them", (0, 1)),
    "\\i": Command(include, "FILE", "run a script", (1,)),
    "\\e": Command(_in("editor:edit"), "[FILE]", "edit the last statement or a file, and run it", (0, 1)),
    "\\export": Command(export, "FILE", "save the last result for a spreadsheet", (1,)),
    "\\copy": Command(copy, "TABLE FROM|TO FILE", "COPY, also of a (QUERY), or with stdin or stdout", None),
    "\\dump": Command(dump, "FILE", "save every database as a script", (1,)),
    "\\tokens": Command(_picture("tokens"), "SQL", "show what the lexer makes of a statement", None),
    "\\ast": Command(_picture("syntax"), "SQL", "show its syntax tree", None),
    "\\plan": Command(_picture("plan"), "SQL", "show its plan after each rule that changes it", None),
    "\\page": Command(_picture("page"), "TABLE [PAGE [SLOT]]", "draw a heap page and its row versions", (1, 2, 3)),
    "\\index": Command(_picture("index"), "INDEX [KEY...]", "draw a B+tree, and the way to a key", range(1, 34)),
    "\\locks": Command(_picture("locks"), "", "show who holds which locks, and who waits"),
    "\\queue": Command(_picture("queue"), "[QUERY]", "draw a timeline of the last Gather", None),
    "\\sortkey": Command(_picture("sortkey"), "COLLATION TEXT...", "show the keys that text sorts by", range(2, 100)),
    "\\wire": Command(_picture("wire"), "QUERY", "show a result's bytes, as text and in binary", None),
    "\\wal": Command(_picture("wal"), "[COUNT]", "show the last records of the write-ahead log", (0, 1)),
    "\\crash": Command(_in("pictures.wal:crash"), "", "drop all that is in memory, and recover"),
    "\\compare": Command(_picture("compare"), "SETTING SQL", "time a statement with a setting on and off", None),
    "\\x": Command(set_expanded, "[on|off|auto]", "print each column on a line of its own", (0, 1)),
    "\\pager": Command(set_pager, "[on|off]", "send long tables to $PAGER", (0, 1)),
    "\\timing": Command(set_timing, "[on|off]", "show how long each statement takes", (0, 1)),
    "\\set": Command(set_variable, "ON_ERROR_STOP on|off", "choose whether an error ends a script", (2,)),
    "\\echo": Command(echo, "[TEXT]", "print a line", None),
    "\\encoding": Command(set_encoding, "NAME", "check that a script is in UTF8", (1,)),
    "\\restrict": Command(restrict, "KEY", "refuse backslash commands until \\unrestrict", (1,)),
    "\\unrestrict": Command(unrestrict, "KEY", "allow them again", (1,)),
    "\\if": Command(bracket, "true", "mark the start of a dump", (1,)),
    "\\else": Command(skip_else, "", "skip a part of it that is for PostgreSQL"),
    "\\endif": Command(bracket, "", "mark the end of either"),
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
            path = {"pstdin": STDIN, "pstdout": STDOUT}.get(name.lower(), name.strip('"'))
            return match.start(1), match.end(1), "'" + path.replace("'", "''") + "'"
    return 0, 0, ""
