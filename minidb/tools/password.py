"""The password that `minidb serve` and `minidb proxy` ask of their clients."""

import argparse
import os

from minidb.tools.files import decode_script, read_file

MADE_PASSWORD = "This system cannot tell which user a client is, so clients need this password: {}"


def given_password(options: argparse.Namespace) -> str | None:
    """Return the first line of --password-file, or else --password, or else the variable MINIDB_PASSWORD."""
    inherited = os.environ.pop("MINIDB_PASSWORD", None)  # workers have no need of it
    path = options.password_file
    if path is not None:
        text = decode_script(b"".join(read_file(path)), path)
        return text.partition("\n")[0].removesuffix("\r")
    return inherited if options.password is None else str(options.password)
