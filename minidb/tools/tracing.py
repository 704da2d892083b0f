"""`serve --trace`: each message as a line that a person can read. Secrets are left out, and long values are cut."""

import itertools
import reprlib
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TextIO

from attrs import asdict

from minidb.kernel.errors import SqlError
from minidb.kernel.protocol.framing import Format, Frame, Reader, frames_in
from minidb.kernel.protocol.requests import CancelRequest, decode
from minidb.kernel.server.client_socket import Trace
from minidb.kernel.types.encodings import Encoding

LONGEST_LINE = 400
PASSWORD = b"p"
_AUTHENTICATION = {0: "Ok", 10: "SASL", 11: "SASLContinue", 12: "SASLFinal"}


class Tracer:
    """Prints each line after the number of its connection, and `>` if the message came from the client."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def for_connection(self) -> Trace:
        return partial(self._trace, next(self._numbers))

    def _trace(self, number: int, direction: str, message: object) -> None:
        match message:
            case (Frame() as frame, Encoding() as encoding):
                self._print(number, direction, show_request(frame, encoding))
            case bytes() | memoryview():
                for frame in frames_in(message):
                    self._print(number, direction, show_response(frame))
            case _:
                self._print(number, direction, str(message))

    def _print(self, number: int, direction: str, text: str) -> None:
        """Clients chose this text, and must not get to steer the terminal with it."""
        harmless = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[:LONGEST_LINE])
        with self._lock, suppress(OSError, UnicodeError):  # a trace that nobody can read must not end a connection
            self._stream.write(f"{number} {direction} {harmless}{'...' * (len(text) > LONGEST_LINE)}\n")
            self._stream.flush()


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxstring, self.maxother, self.maxlist, self.maxtuple, self.maxdict = 200, 60, 16, 16, 16

    def repr_bytes(self, data: bytes, level: int) -> str:
        return repr(data[: self.maxother])[1:] + "..." * (len(data) > self.maxother)

    def repr_NoneType(self, nothing: None, level: int) -> str:  # noqa: N802 (reprlib goes by the type's name)
        return "NULL"

    def repr_Format(self, format: Format, level: int) -> str:  # noqa: N802
        return format.name.lower()


_brief = _Brief().repr


def show_request(frame: Frame, encoding: Encoding) -> str:
    r"""
    >>> from minidb.kernel.types.encodings import UTF8
    >>> show_request(Frame(b"E", b"page\0\0\0\0\x0a"), UTF8)
    "Execute portal='page' row_limit=10"
    """
    if frame.kind == PASSWORD:
        return "SASLResponse"
    try:
        request = decode(frame, encoding)
    except SqlError as error:
        return f"{_brief(frame.kind)} of {len(frame.body)} bytes: {error.message}"
    fields = {} if isinstance(request, CancelRequest) else asdict(request, recurse=False)
    return " ".join([type(request).__name__, *(f"{name}={_brief(value)}" for name, value in fields.items())])


def show_response(frame: Frame) -> str:
    name, read = _RESPONSES[frame.kind]
    return " ".join([name, *read(Reader(frame.body))])


def _nothing(body: Reader) -> list[str]:
    return []


def _strings(body: Reader) -> list[str]:
    return [_brief(text) for text in body.take(body.remaining).split(b"\0")[:-1]]


def _report(body: Reader) -> list[str]:
    return [f"{chr(field[0])}={repr(field[1:200])[1:]}" for field in iter(body.terminated, b"") if field[:1] != b"V"]


def _columns(body: Reader) -> list[str]:
    columns = []
    for _ in range(body.unsigned(2)):
        name, _origin, oid, _size, format = (
            body.terminated(),
            body.take(6),
            body.unsigned(4),
            body.take(6),
            body.take(2),
        )
        columns.append(f"({_brief(name)} type={oid} {_brief(Format(format[1]))})")
    return columns


def _copy_shape(body: Reader) -> list[str]:
    return [_brief(Format(body.unsigned(1))), f"columns={body.unsigned(2)}"]


_RESPONSES: dict[bytes, tuple[str, Callable[[Reader], list[str]]]] = {
    b"R": ("Authentication", lambda body: [_AUTHENTICATION[body.unsigned(4)]]),
    b"v": ("NegotiateProtocolVersion", _nothing),
    b"K": ("BackendKeyData", _nothing),
    b"S": ("ParameterStatus", _strings),
    b"Z": ("ReadyForQuery", lambda body: [body.take(1).decode()]),
    b"1": ("ParseComplete", _nothing),
    b"2": ("BindComplete", _nothing),
    b"3": ("CloseComplete", _nothing),
    b"t": ("ParameterDescription", lambda body: [f"type={oid}" for oid in body.numbers(4)]),
    b"T": ("RowDescription", _columns),
    b"n": ("NoData", _nothing),
    b"D": ("DataRow", lambda body: [_brief(body.value()) for _ in range(body.unsigned(2))]),
    b"s": ("PortalSuspended", _nothing),
    b"C": ("CommandComplete", _strings),
    b"I": ("EmptyQueryResponse", _nothing),
    b"E": ("ErrorResponse", _report),
    b"N": ("NoticeResponse", _report),
    b"G": ("CopyInResponse", _copy_shape),
    b"H": ("CopyOutResponse", _copy_shape),
    b"d": ("CopyData", lambda body: [_brief(body.take(body.remaining))]),
    b"c": ("CopyDone", _nothing),
}
