"""The options of the `minidb` command. This imports little, so that a mistake or `--help` is answered at once."""

import argparse
import re
from contextlib import suppress
from typing import NamedTuple

from minidb.version import VERSION


class File(NamedTuple):
    """The argument of -f. It shares a list with the plain strings of -c, which keeps them in order."""

    path: str


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minidb",
        description="A miniature in-memory SQL engine. With -f, -c or piped input it runs them in order and exits. "
        "Otherwise it starts the REPL.",
    )
    demo_help, file_help = "load a small sample database first", "run a script; - is the standard input"
    parser.add_argument("--version", action="version", version=f"minidb {VERSION}")
    parser.add_argument("--demo", action="store_true", help=demo_help)
    parser.add_argument("-f", "--file", dest="sources", action="append", type=File, metavar="FILE", help=file_help)
    parser.add_argument(
        "-c", "--command", dest="sources", action="append", metavar="SQL", help="run SQL or a \\command"
    )
    load_help = "run a Python file that extends minidb, before all else; may repeat"
    parser.add_argument("--load", action="append", default=[], metavar="FILE", help=load_help)
    parser.add_argument("--csv", action="store_true", help="print results as CSV, and nothing else")
    memory_help = "the most that tables and statements may hold, such as 2GB (default: 60%% of the machine's)"
    parser.add_argument("--max-memory", type=_size, metavar="SIZE", help=memory_help)

    purpose = "serve PostgreSQL's clients, such as psql"
    modes = parser.add_subparsers(dest="mode")
    serve = modes.add_parser("serve", help=purpose, description=purpose)
    serve.add_argument("--host", default="127.0.0.1", help="all but loopback need a password (default: %(default)s)")
    serve.add_argument("--port", default=5432, type=_port, help="0 takes any free port (default: %(default)s)")
    serve.add_argument("--mysql-port", type=_port, metavar="PORT", help="also serve MySQL's clients, on this port")
    serve.add_argument("--demo", action="store_true", default=argparse.SUPPRESS, help=demo_help)
    serve.add_argument(
        "-f", "--file", dest="files", action="append", default=[], type=File, metavar="FILE", help=file_help
    )
    serve.add_argument("--load", dest="serve_load", action="append", default=[], metavar="FILE", help=load_help)
    serve.add_argument("--max-memory", type=_size, metavar="SIZE", default=argparse.SUPPRESS, help=memory_help)
    serve.add_argument("--max-connections", default=100, type=_count, metavar="N", help="(default: %(default)s)")
    serve.add_argument("--dump-on-exit", metavar="FILE", help="load this file if it exists, and save to it at exit")
    serve.add_argument("--trace", action="store_true", help="print each message of the protocols on standard error")
    _add_password_arguments(serve)

    purpose = "send reads to replicas, and all else to a primary"
    _add_proxy_arguments(modes.add_parser("proxy", help=purpose, description=purpose))
    return parser


def _add_password_arguments(parser: argparse.ArgumentParser) -> None:
    password = parser.add_mutually_exclusive_group()
    password.add_argument("--password-file", metavar="FILE", help="let in anyone who knows its first line")
    password.add_argument("--password", help="others can see this in ps, so prefer the file or MINIDB_PASSWORD")


def _add_proxy_arguments(proxy: argparse.ArgumentParser) -> None:
    proxy.add_argument("--port", required=True, type=_port, help="on 127.0.0.1; 0 takes any free port")
    proxy.add_argument("--primary", required=True, type=_address, metavar="HOST:PORT")
    proxy.add_argument("--max-connections", default=100, type=_count, metavar="N", help="(default: %(default)s)")
    _add_password_arguments(proxy)
    for flag, kind, metavar, purpose in (
        ("--replica", _address, "HOST:PORT", "a server that takes reads"),
        ("--writing-function", str, "NAME", "a function that needs the primary, with * for any characters"),
        ("--primary-pattern", _pattern, "REGEX", "SQL in which this is found needs the primary"),
    ):
        proxy.add_argument(flag, action="append", default=[], type=kind, metavar=metavar, help=f"{purpose}; may repeat")


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a host and a port, such as 127.0.0.1:5432")
    return host.strip("[]"), int(port)


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from None


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)


def _size(text: str) -> int:
    from minidb.kernel.settings import BYTES

    assert BYTES.parse
    with suppress(ValueError):
        if text.endswith("B") and (size := int(BYTES.parse(text))):
            return size
    raise argparse.ArgumentTypeError(f"{text!r} is not a size with a unit, such as 512MB or 2GB")
