"""Requests: the messages that a client sends for one ReadyForQuery.

Only a request that runs exactly one text can be routed. It is a Query, or a Bind, Execute and Sync with perhaps a Parse
in front. Any other, such as a pipeline with one Sync for several statements, is a transaction and needs the primary.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minidb.kernel.errors import SqlError
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse
from minidb.kernel.protocol.framing import message
from minidb.tools.proxy.pieces import Piece

BIND, CLOSE, DESCRIBE, FUNCTION_CALL, PARSE, QUERY, SYNC, TERMINATE = b"B", b"C", b"D", b"F", b"P", b"Q", b"S", b"X"
EXECUTE = b"E"
SHAPES = (b"Q", b"BES", b"BDES", b"PBES", b"PBDES", b"PDBES")
UNNAMED = b""
SYNC_MESSAGE = message(SYNC)


class Request(NamedTuple):
    data: bytes
    source: Piece
    """The Query or Parse that has its text."""
    is_prepared: bool
    """Whether that came in an earlier request."""

    @property
    def sql(self) -> str:
        """Bytes that are not UTF-8 make a text that does not parse."""
        return text_of(self.source).decode(errors="surrogateescape")

    def is_setting(self) -> bool:
        """Whether it is a lone SET or RESET, which will do the same on another server."""
        if self.is_prepared or not self.sql.lstrip().lower().startswith(("set", "reset")):
            return False
        try:
            statements = parse(self.sql)
        except SqlError:
            return False
        match statements:
            case [ast.Set(name) | ast.Reset(name)]:
                return not name or name.text.lower() not in ("seed", "role", "session_authorization")
        return False


def is_unfinished(pieces: Sequence[Piece]) -> bool:
    """Whether more messages could make these a request that can be routed."""
    kinds = b"".join(piece.kind for piece in pieces)
    return not pieces[-1].is_long and any(shape.startswith(kinds) and shape != kinds for shape in SHAPES)


def routable(pieces: Sequence[Piece], statements: Mapping[bytes, Piece]) -> Request | None:
    """The request, if it has one text and leaves nothing behind but the unnamed statement."""
    kinds, data = b"".join(piece.kind for piece in pieces), b"".join(piece.data for piece in pieces)
    if kinds not in SHAPES or pieces[-1].is_long:
        return None
    if kinds == QUERY:
        return Request(data, pieces[0], is_prepared=False)
    portal, name = pieces[kinds.index(BIND)].strings(2)
    others = [piece.strings(1)[0] for piece in pieces if piece.kind in b"DE"]
    if not set(others) <= {portal, b"P" + portal, b"S" + name}:
        return None
    if kinds.startswith(PARSE):
        return Request(data, pieces[0], is_prepared=False) if name == name_of(pieces[0]) == UNNAMED else None
    return Request(data, statements[name], is_prepared=True) if name in statements else None


def text_of(source: Piece) -> bytes:
    return source.strings(1 if source.kind == QUERY else 2)[-1]


def name_of(source: Piece) -> bytes:
    """The statement that a Parse or a Query replaces."""
    return source.strings(1)[0] if source.kind == PARSE else UNNAMED


def closing_message(name: bytes) -> bytes:
    return message(CLOSE, b"S" + name + b"\0")
