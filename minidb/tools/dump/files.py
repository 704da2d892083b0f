r"""Dump files: every database of a server, as one script for minidb or psql.

Each database is one transaction, so a file that was cut short never leaves half of one. To have psql say so too, the
whole stands between `\if true` and `\endif`.
"""

import re
from collections.abc import Generator
from contextlib import ExitStack, closing

from minidb.kernel.session.database import DEFAULT_DATABASE, Database
from minidb.kernel.session.session import Session
from minidb.kernel.types.collation import STANDARD
from minidb.tools.dump.script import DatabaseDump
from minidb.tools.files import DUMP_FORMAT, DUMP_MARK

_SETTINGS = "SET client_encoding = 'UTF8';\nSET standard_conforming_strings = on;\n"
_START = f"""{DUMP_MARK}{DUMP_FORMAT}
-- Load it with `minidb -f FILE` or `psql -v ON_ERROR_STOP=1 -f FILE`.
\\if true
{_SETTINGS}"""


def dump_pieces(database: Database, keeps_names: bool = False) -> Generator[bytes, None, None]:
    """All that is committed.

    The database `minidb` goes wherever the file is loaded. Unless `keeps_names` is set, so does an only database that
    has no defaults of its own.
    """
    names = sorted(filter(database.has_been_used, database.catalogs), key=lambda name: (name != DEFAULT_DATABASE, name))
    with ExitStack() as stack:
        sessions = [stack.enter_context(closing(Session(database, database_name=name))) for name in names]
        dumps = list(map(DatabaseDump, sessions))  # every snapshot is taken before anything is written
        yield _START.encode()
        for name, dump in zip(names, dumps, strict=True):
            default = dump.catalog.collation
            is_plain = (default, default.encoding) == (STANDARD, STANDARD.encoding)
            if is_made := name != DEFAULT_DATABASE and (keeps_names or len(names) > 1 or not is_plain):
                yield f"\n{dump.creation()}{_connect(name)}\n{_SETTINGS}".encode()
            yield from stack.enter_context(closing(dump.pieces(default if is_made else STANDARD)))
        yield b"\n\\endif\n"


def _connect(name: str) -> str:
    r"""psql reads an unusual name safely only from a connection string, and a line break only in single quotes.

    >>> print(_connect("shop"), _connect("it's\n"), sep="\n")
    \connect shop
    \connect -reuse-previous=on "dbname='it\'s"'\n'"'"
    """
    if re.fullmatch(r"[a-z0-9_]+", name):
        return f"\\connect {name}"
    escaped = (
        re.sub(r"['\\]", r"\\\g<0>", name).replace('"', '""').replace("\n", "\"'\\n'\"").replace("\r", "\"'\\r'\"")
    )
    return f"\\connect -reuse-previous=on \"dbname='{escaped}'\""
