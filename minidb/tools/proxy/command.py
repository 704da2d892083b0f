"""`minidb proxy`: run the proxy until a signal stops it."""

import argparse
import signal
import sys

from minidb.kernel.errors import SqlError
from minidb.kernel.platform.console import stop_signals
from minidb.tools.password import MADE_PASSWORD, given_password
from minidb.tools.proxy.link import Address
from minidb.tools.proxy.server import Proxy


def run_proxy(options: argparse.Namespace) -> int:
    """Return the exit status of the command."""
    primary, replicas = Address(*options.primary), [Address(*each) for each in options.replica]
    lists = options.writing_function, options.primary_pattern
    try:
        password = given_password(options)
        with Proxy(options.port, primary, replicas, options.max_connections, *lists, password=password) as proxy:
            for stop in stop_signals():
                signal.signal(stop, lambda *_: proxy.stop())
            print(f"minidb is ready. Connect with: psql -h 127.0.0.1 -p {proxy.port}", flush=True)
            if proxy.password != password:
                print(MADE_PASSWORD.format(proxy.password), flush=True)
            proxy.serve_forever()
    except SqlError as error:
        print(error.render(""), file=sys.stderr)
        return 1
    return 0
