"""The cache of the parser's tables. Building them takes seconds, so they are kept in a file between runs.

Each set of features has a file of its own, such as `postgresql-1a2b3c4d.tables`. The file starts with a checksum, which
covers the grammar, the code that builds tables, and the rest of the file. So one test notices both an edited rule and
a damaged file, and in either case the tables are built again. Nobody has to remember to rebuild them.
"""

import gc
import marshal
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from minidb.kernel.parser.lalr import Tables, build_tables
from minidb.kernel.parser.rules import Grammar
from minidb.kernel.platform.files import is_private
from minidb.kernel.platform.memory import trim_heap

MARSHAL_VERSION = 4  # one that every supported Python reads
HERE = Path(__file__).parent
SHIPPED = HERE / "built_tables"
"""A wheel has this folder, so that the first run after installing builds nothing. See .ci/hatch_build.py."""


def cache_folders() -> Iterator[Path]:
    """Yield the folders in which tables may be saved, the preferred one first."""
    yield HERE / "__pycache__"
    from platformdirs import user_cache_path  # most runs have found their tables by now, and skip this import

    with suppress(RuntimeError):  # some accounts have no home
        if (folder := user_cache_path("minidb", appauthor=False)).is_absolute():
            yield folder


def cached_tables(grammar: Grammar) -> Tables:
    """Read the tables from the first folder that has them. If none has, build them and save them."""
    name = file_name(grammar)
    for folder in chain([SHIPPED], cache_folders()):
        with suppress(OSError):
            data = memoryview(_read_trusted(folder / name))  # so that a slice is not a copy
            if data[:4] == _checksum(grammar, data[4:]):
                return Tables(*marshal.loads(data[4:]))

    built = file_contents(grammar, build_tables(grammar))
    gc.collect()  # building leaves 200 MB of garbage, which is given back before the tables are loaded afresh
    trim_heap()
    for folder in cache_folders():
        with suppress(OSError):
            _write_atomically(folder / name, built)
            break
    return Tables(*marshal.loads(built[4:]))


def file_name(grammar: Grammar) -> str:
    """The name depends on which files have rules, but not on the rules, so that editing one leaves no old file."""
    files = sorted({origin.file for origin in grammar.rules.values()})
    return f"{grammar.name}-{zlib.crc32(repr(files).encode()):08x}.tables"


def file_contents(grammar: Grammar, tables: Tables) -> bytes:
    data = marshal.dumps(tuple(tables), MARSHAL_VERSION)
    return _checksum(grammar, data) + data


def _checksum(grammar: Grammar, data: bytes | memoryview) -> bytes:
    levels = [sorted(level.split()) for level in grammar.precedence]
    rules = repr(([rule.productions for rule, _ in grammar.ordered_rules()], levels)).encode()
    code = b"".join((HERE / file).read_bytes() for file in ("rules.py", "lalr.py"))
    return zlib.crc32(data, zlib.crc32(rules + code)).to_bytes(4)


def _read_trusted(path: Path) -> bytes:
    """Read a file, unless another user could have written it. `marshal` is not safe against forged input.

    The shipped files need no check, because whoever can write them can also change minidb's code.
    """
    with path.open("rb") as file:
        return file.read() if path.parent == SHIPPED or is_private(os.fstat(file.fileno()), HERE.stat()) else b""


def _write_atomically(path: Path, data: bytes) -> None:
    """Write under another name and then rename, so that no other process can read half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        draft.touch(0o644, exist_ok=False)
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
