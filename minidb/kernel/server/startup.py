"""The first exchange, in which a client says who it is and what it wants.

    > SSLRequest                                  < N, for no
    > Startup      user=ada database=minidb

The first message may instead ask to cancel a statement. That comes on a connection of its own, because the connection
that runs the statement is busy.
"""

import re
from typing import NamedTuple

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.protocol import responses
from minidb.kernel.protocol.framing import PASSWORD, SMALL_LIMIT, Reader, violation
from minidb.kernel.server.channel import Channel

# These stand where a start-up message has its version, under a major version that will never exist.
CANCEL_REQUEST, SSL_REQUEST, GSS_REQUEST = (1234, 5678), (1234, 5679), (1234, 5680)
EXTENSION_PREFIX = "_pq_."


class Login(NamedTuple):
    user: str
    database: str
    settings: dict[str, str]


class CancelRequest(NamedTuple):
    key: bytes


def greet(channel: Channel) -> Login | CancelRequest:
    refused = set()
    while True:
        channel.decoder.expect_startup()
        body = Reader(channel.receive()[1])
        version = major, minor = body.unsigned(2), body.unsigned(2)
        if version not in (SSL_REQUEST, GSS_REQUEST):
            break
        body.check_finished()
        if version in refused:
            raise violation("encryption was already refused")
        refused.add(version)
        channel.send(responses.NO_ENCRYPTION)
        channel.peer.flush()

    if version == CANCEL_REQUEST:
        key = body.take(8)
        body.check_finished()
        return CancelRequest(key)
    if major != 3:
        raise unsupported(f"version {major}.{minor} of the protocol", hint="It speaks version 3.0.")
    parameters = {name: body.string() for name in iter(body.string, "")}
    body.check_finished()
    extensions = [name for name in parameters if name.startswith(EXTENSION_PREFIX)]
    if minor or extensions:
        channel.send(responses.negotiate_protocol_version(extensions))
    channel.decoder.limits = {PASSWORD: SMALL_LIMIT}  # until it has logged in, a client may send nothing else
    return _login({name: value for name, value in parameters.items() if name not in extensions})


def _login(parameters: dict[str, str]) -> Login:
    user, database = parameters.pop("user", ""), parameters.pop("database", "")
    if not user:
        raise SqlError(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "no user name specified in startup packet")
    if parameters.pop("replication", "off").lower() not in ("off", "false", "no", "0"):
        raise unsupported("replication connections")
    return Login(user, database or user, parse_options(parameters.pop("options", "")) | parameters)


def parse_options(options: str) -> dict[str, str]:
    r"""Settings written as a command line, in which a backslash protects the next character.

    >>> parse_options(r"-c statement_timeout=5s --application-name=my\ app")
    {'statement_timeout': '5s', 'application_name': 'my app'}
    """
    words = (re.sub(r"\\(.)", r"\1", word) for word in re.findall(r"(?:\\.|\S)+", options))
    settings = {}
    for word in words:
        name, equals, value = (next(words, "") if word == "-c" else word[2:]).partition("=")
        if not word.startswith(("-c", "--")) or not equals:
            message = f"invalid command-line argument for server process: {word}"
            raise SqlError(SqlState.SYNTAX_ERROR, message, hint="Write each option as -c name=value.")
        settings[name.replace("-", "_")] = value
    return settings
