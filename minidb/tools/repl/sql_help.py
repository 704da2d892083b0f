r"""`\h`: the usual forms of an SQL statement, with an example. The text is in sql_help.txt."""

from pathlib import Path
from textwrap import wrap

from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.tools.repl.shell import Shell


def topics() -> dict[str, str]:
    """In the file, each topic starts with a line that has `# ` and its name."""
    _, *parts = Path(__file__).with_suffix(".txt").read_text("utf-8").split("\n# ")
    return {name: text.strip() for name, _, text in (part.partition("\n") for part in parts)}


def show_sql_help(shell: Shell, line: str) -> None:
    r"""Words after a topic's name are ignored, so `\h` can be put before a whole statement."""
    known, wanted = topics(), " ".join(line.upper().replace(";", " ").split())
    begun = [name for name in known if f"{wanted} ".startswith(f"{name} ")]
    found = [max(begun, key=len)] if begun else [name for name in known if name.startswith(wanted)]
    if not found:
        hint = did_you_mean(wanted, known) or "Type \\h for the list of statements."
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'there is no help for "{wanted}"', hint=hint)
    if len(found) > 1:
        shell.output.say("Type \\h and one of these:", "bold")
        shell.output.say("\n".join(wrap(", ".join(sorted(found)), 80)))
    else:
        shell.output.say(found[0], "bold")
        shell.output.say(known[found[0]] + "\n")
