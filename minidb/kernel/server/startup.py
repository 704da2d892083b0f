"""The first exchange: the client asks for encryption, is told no, and says who it is and what it wants."""

import re
from typing import NamedTuple

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.protocol import responses
from minidb.kernel.protocol.framing import violation
from minidb.kernel.protocol.requests import CancelRequest, EncryptionRequest, Startup, decode
from minidb.kernel.server.channel import Channel

EXTENSION_PREFIX = "_pq_."


class Login(NamedTuple):
    user: str
    database: str
    settings: dict[str, str]


def greet(channel: Channel) -> Login | CancelRequest:
    refused: set[str] = set()
    while True:
        match decode(channel.receive(startup=True)):
            case EncryptionRequest(method) if method not in refused:
                refused.add(method)
                if channel.peer.trace:
                    channel.peer.trace("<", "N")
                channel.peer.write(responses.NO_ENCRYPTION)
                channel.peer.flush()
            case CancelRequest() as request:
                return request
            case Startup(minor_version, parameters):
                extensions = [name for name in parameters if name.startswith(EXTENSION_PREFIX)]
                if minor_version or extensions:
                    channel.send(responses.negotiate_protocol_version(extensions))
                return _login({name: value for name, value in parameters.items() if name not in extensions})
            case _:
                raise violation("encryption was already refused")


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
