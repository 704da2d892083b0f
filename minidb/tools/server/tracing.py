"""`serve --trace`: each message as a line that a person can read. Secrets are left out, and long values are cut."""

import itertools
import reprlib
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TextIO

from minidb.kernel.errors import SqlError, as_sql_error
from minidb.kernel.protocol import requests, responses
from minidb.kernel.protocol.framing import PASSWORD, STARTUP, Decoder, Format, Reader
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.server.startup import CANCEL_REQUEST, GSS_REQUEST, SSL_REQUEST
from minidb.kernel.types.encodings import Encoding

LONGEST_LINE = 400
_AUTHENTICATION = {0: "Ok", 10: "SASL", 11: "SASLContinue", 12: "SASLFinal"}

Trace = Callable[[str, str], None]
"""It is given a direction, which is `>` from the client or `<` to it, and a line."""


class _TracedDecoder(Decoder):
    def __init__(self, on_frame: Callable[[bytes, bytes], None]) -> None:
        super().__init__()
        self._on_frame = on_frame

    def frames(self) -> Iterator[tuple[bytes, bytes]]:
        for frame in super().frames():
            self._on_frame(*frame)
            yield frame


class TracedChannel(Channel):
    def __init__(self, peer: ClientSocket, trace: Trace) -> None:
        super().__init__(peer)
        self.decoder = _TracedDecoder(lambda kind, body: trace(">", show_request(kind, body, self.encoding)))
        self._trace = trace
        self._sent = Decoder(dict.fromkeys(_RESPONSES, 2**31))
        self.send = self.write_rows = self._send_traced

    def _send_traced(self, data: bytes | memoryview) -> None:
        if data is responses.NO_ENCRYPTION:
            self._trace("<", "N")
        else:
            self._sent.feed(data)
            for frame in self._sent.frames():
                self._trace("<", show_response(*frame))
        self.peer.write(data)

    def send_fatal(self, error: Exception) -> None:
        reason = as_sql_error(error)
        self._trace("<", f"FATAL {reason.state} {reason.message}")
        self.peer.write(responses.error_response(reason, "FATAL"))


class Tracer:
    """Prints each line after the number of its connection, and `>` if the message came from the client."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def for_connection(self) -> Trace:
        return partial(self._print, next(self._numbers))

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


def show_request(kind: bytes, body: bytes, encoding: Encoding) -> str:
    r"""
    >>> from minidb.kernel.types.encodings import UTF8
    >>> show_request(b"E", b"page\0\0\0\0\x0a", UTF8)
    "Execute portal='page' row_limit=10"
    """
    if kind == PASSWORD:
        return "SASLResponse"
    try:
        if kind == STARTUP:
            return _opening(Reader(body))
        values = requests.decoders(encoding)[kind](body)
    except SqlError as error:
        return f"{_brief(kind)} of {len(body)} bytes: {error.message}"
    title, *names = _REQUESTS[kind].split()
    values = tuple(tuple(value) if isinstance(value, list) else value for value in values)
    return " ".join([title, *(f"{name}={_brief(value)}" for name, value in zip(names, values, strict=True))])


def _opening(body: Reader) -> str:
    version = body.unsigned(2), body.unsigned(2)
    if version == CANCEL_REQUEST:
        return "CancelRequest"
    if version in (SSL_REQUEST, GSS_REQUEST):
        return f"EncryptionRequest method={'SSL' if version == SSL_REQUEST else 'GSS'!r}"
    parameters = {name: body.string() for name in iter(body.string, "")}
    return f"Startup minor_version={version[1]} parameters={_brief(parameters)}"


_REQUESTS = {  # the name of each kind, and those of its fields
    requests.QUERY: "Query sql",
    requests.PARSE: "Parse statement sql type_oids",
    requests.BIND: "Bind portal statement parameter_formats parameters result_formats",
    requests.DESCRIBE: "Describe is_portal name",
    requests.EXECUTE: "Execute portal row_limit",
    requests.CLOSE: "Close is_portal name",
    requests.FLUSH: "Flush",
    requests.SYNC: "Sync",
    requests.TERMINATE: "Terminate",
    requests.COPY_DATA: "CopyData data",
    requests.COPY_DONE: "CopyDone",
    requests.COPY_FAIL: "CopyFail reason",
}


def show_response(kind: bytes, body: bytes) -> str:
    name, read = _RESPONSES[kind]
    return " ".join([name, *read(Reader(body))])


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
