"""`--load FILE`: run a file as a module. Only the command line comes here; no SQL does."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from minidb.extend.blame import raised
from minidb.tools.files import read_file


def load_file(path: str) -> None:
    """It can import the files beside it, and they can import it. It never takes the place of another module."""
    source, file = b"".join(read_file(path)), Path(os.path.expanduser(path)).absolute()
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    name = file.stem
    if getattr(sys.modules.get(name), "__file__", None) == str(file):
        return
    if not name.isidentifier() or name in sys.modules or getattr(find_spec(name), "origin", None) != str(file):
        name = f"minidb_extension_{len(sys.modules)}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise raised(path, error) from error
