r"""`\e`: edit the last statement, or a file, in the user's own editor, and then run it."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from minidb.kernel.errors import SqlError, SqlState
from minidb.tools.files import stored_version
from minidb.tools.repl.shell import Shell


def edit(shell: Shell, path: str | None = None) -> None:
    """Leaving the editor without saving runs nothing, so that a write is never repeated by accident."""
    if shell.scripts[-1].name or not (sys.stdin.isatty() and shell.output.results.isatty()):
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "\\e works only at the prompt of a terminal")
    with TemporaryDirectory() as folder:
        file = Path(os.path.expanduser(path.strip('"'))) if path else Path(folder, "statement.sql")
        if not path:
            file.write_text(shell.last_statement + "\n", "utf-8")
            os.utime(file, (0, 0))  # so that even a quick save changes the time
        before = stored_version(str(file))
        _run_editor(file)
        if stored_version(str(file)) == before:
            return shell.output.say("Nothing was saved, so nothing was run.")
        script = shell.load(str(file))
    if not path:
        script.name = None  # errors should not name a file that is gone
        shell.output.say(script.text.rstrip(), "dim")
    return shell.run(script)


def _run_editor(file: Path) -> None:
    usual = next(filter(shutil.which, ["nano", "notepad"]), "vi")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or usual
    try:
        program, *options = shlex.split(editor.replace(os.sep, "/"))  # a Windows path has no escapes
        subprocess.run([shutil.which(program) or program, *options, file.absolute()], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError):
        hint = "The variable VISUAL, or else EDITOR, names the editor."
        raise SqlError(SqlState.IO_ERROR, f'the editor "{editor}" failed, so nothing was run', hint=hint) from None
