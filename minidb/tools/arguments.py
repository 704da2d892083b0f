"""The options of the `minidb` command. This imports little, so that a mistake or `--help` is answered at once."""

import argparse
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from minidb.version import VERSION


class File(NamedTuple):
    """The argument of -f. It shares a list with the plain strings of -c, which keeps them in order."""

    path: str


MODES = ("serve", "proxy")
_DATABASE_HELP = "a database file, which is made if it is not there (default: none, so nothing is kept)"
_DEMO_HELP = "load a small sample database first"
_FILE_HELP = "run a script; - is the standard input"
_LOAD_HELP = "run a Python file that extends minidb, before all else; may repeat"
_MEMORY_HELP = "the most that tables and statements may hold, such as 2GB (default: 60%% of the machine's)"


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    """The first word that is not an option is either a mode or a database file. argparse cannot take both there."""
    probe = _parser(add_help=False)
    probe.add_argument("word", nargs="?")
    word = probe.parse_known_args(arguments)[0].word
    parser = _parser(add_help=True)
    if word in MODES:
        _add_modes(parser)
    else:
        parser.add_argument("database", nargs="?", default=":memory:", metavar="DATABASE", help=_DATABASE_HELP)
        parser.set_defaults(mode=None)
    options = parser.parse_args(arguments)
    if word and word not in MODES and word.isalpha() and not os.path.exists(word):
        from difflib import get_close_matches

        for meant in get_close_matches(word.lower(), [*MODES, "--help", "--version", "--demo"], n=1, cutoff=0.75):
            parser.error(f"did you mean {meant}? To make a database file of that name, write ./{word}")
    if options.mode == "serve" and options.dump_on_exit is not None and options.database != ":memory:":
        parser.error("a database file keeps the work by itself, and cannot be combined with --dump-on-exit")
    return options


def _parser(add_help: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minidb",
        description="A miniature SQL engine. With -f, -c or piped input it runs them in order and exits. "
        "Otherwise it starts the REPL.",
        epilog='"minidb serve" serves PostgreSQL\'s clients, such as psql. "minidb proxy" sends reads to replicas. '
        "Each has its own --help.",
        add_help=add_help,
    )
    parser.add_argument("--version", action="version", version=f"minidb {VERSION}")
    parser.add_argument("--demo", action="store_true", help=_DEMO_HELP)
    parser.add_argument("-f", "--file", dest="sources", action="append", type=File, metavar="FILE", help=_FILE_HELP)
    parser.add_argument(
        "-c", "--command", dest="sources", action="append", metavar="SQL", help="run SQL or a \\command"
    )
    parser.add_argument("--load", action="append", default=[], metavar="FILE", help=_LOAD_HELP)
    parser.add_argument("--csv", action="store_true", help="print results as CSV, and nothing else")
    parser.add_argument("--max-memory", type=_size, metavar="SIZE", help=_MEMORY_HELP)
    return parser


def _add_modes(parser: argparse.ArgumentParser) -> None:
    purpose = "serve PostgreSQL's clients, such as psql"
    modes = parser.add_subparsers(dest="mode")
    serve = modes.add_parser("serve", help=purpose, description=purpose)
    serve.add_argument("database", nargs="?", default=":memory:", metavar="DATABASE", help=_DATABASE_HELP)
    serve.add_argument("--host", default="127.0.0.1", help="all but loopback need a password (default: %(default)s)")
    serve.add_argument("--port", default=5432, type=_port, help="0 takes any free port (default: %(default)s)")
    serve.add_argument("--mysql-port", type=_port, metavar="PORT", help="also serve MySQL's clients, on this port")
    serve.add_argument("--demo", action="store_true", default=argparse.SUPPRESS, help=_DEMO_HELP)
    serve.add_argument(
        "-f", "--file", dest="files", action="append", default=[], type=File, metavar="FILE", help=_FILE_HELP
    )
    serve.add_argument("--load", dest="serve_load", action="append", default=[], metavar="FILE", help=_LOAD_HELP)
    serve.add_argument("--max-memory", type=_size, metavar="SIZE", default=argparse.SUPPRESS, help=_MEMORY_HELP)
    serve.add_argument("--max-connections", default=100, type=_count, metavar="N", help="(default: %(default)s)")
    serve.add_argument("--dump-on-exit", metavar="FILE", help="load this file if it exists, and save to it at exit")
    serve.add_argument("--trace", action="store_true", help="print each message of the protocols on standard error")
    _add_password_arguments(serve)

    purpose = "send reads to replicas, and all else to a primary"
    _add_proxy_arguments(modes.add_parser("proxy", help=purpose, description=purpose))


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
