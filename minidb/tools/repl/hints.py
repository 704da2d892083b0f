r"""Hints for the habits that people bring from MySQL and SQLite. The shell gives them, since most name its commands.

SHOW TABLES;       Type \dt to list the tables.
DESCRIBE student;  Type \d student to see its columns.
"""

import re

from minidb.kernel.errors import SqlError, SqlState

_HABITS = {
    r"show\s+(?:full\s+)?tables|\.tables": r"Type \\dt to list the tables.",
    r"show\s+databases|\.databases": r"Type \\l to list the databases.",
    r"(?:describe|desc|show\s+(?:columns\s+from|create\s+table))\s+(\S+)": r"Type \\d \1 to see its columns.",
    r"use\s+(\S+)": r"Type \\c \1 to go to that database.",
}


def hint_for(error: SqlError, statement: str) -> str | None:
    """Return the hint to show with a statement's error. It may be the one that the error already has."""
    for habit, hint in _HABITS.items():
        if found := re.fullmatch(habit, statement.strip("; \t\r\n"), re.IGNORECASE):
            return found.expand(hint)
    blamed = statement[slice(*error.span)] if error.span else ""
    if error.state is SqlState.UNDEFINED_COLUMN and (name := re.fullmatch(r'"((?:[^"]|"")*)"', blamed)):
        text = name[1].replace('""', '"').replace("'", "''")
        return f"{error.hint or ''} Double quotes are for names. For a string, write '{text}'.".lstrip()
    return error.hint
