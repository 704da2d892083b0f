"""While a working copy is graded, no file of another copy of minidb can be opened, and nor can a model solution.

Otherwise two lines that load the installed package's B+tree would earn full marks. Whether a file is imported, executed
or just read, Python first reports an `open` event to its audit hooks, and a hook that raises prevents the opening.

The grader puts this folder on PYTHONPATH, and Python imports a module of this name as it starts. So the rule holds in
the runner and in each of its workers. This is not a sandbox: a solution could still ask another program for the file.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

ALLOWED = json.loads(os.environ["MINIDB_GRADED_PATHS"])
"""The student's package, and the files of checks. An instructor may keep private checks beside the solutions."""


def refuse_answers(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int):
        return
    path = Path(os.path.realpath(os.fsdecode(arguments[0])))  # a symbolic link counts as the file that it leads to
    if not any(map(path.is_relative_to, ALLOWED)) and any(map(holds_answers, path.parents)):
        raise PermissionError(f"a solution may use only its own copy of minidb, and not {path}")


def holds_answers(folder: Path) -> bool:
    is_package = folder.name == "minidb" and (folder / "kernel/__init__.py").exists()
    return is_package or folder.parts[-2:] == ("labs", "solutions")


sys.addaudithook(refuse_answers)
