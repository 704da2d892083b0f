"""`python -m examples.playground`: build the page, and serve it on this machine."""

import argparse
import subprocess
from contextlib import suppress
from pathlib import Path

from examples.playground.build import DEFAULT_FOLDER, BuildError, build, compressed_size
from examples.playground.server import make_server


def serve(folder: Path, port: int) -> None:
    try:
        server = make_server(folder, port)
    except (OSError, OverflowError) as error:
        raise BuildError(f"port {port} cannot be used ({error}). Choose another with --port.") from None
    with server, suppress(KeyboardInterrupt):
        print(f"Open http://127.0.0.1:{server.server_port}/ in a browser. Ctrl-C stops the server.", flush=True)
        server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser("python -m examples.playground", description="Build the playground and serve it.")
    parser.add_argument("--out", type=Path, default=DEFAULT_FOLDER, metavar="DIR")
    parser.add_argument("--port", type=int, default=8432, help="8432 by default")
    parser.add_argument("--no-serve", action="store_true", help="only build the folder")
    arguments = parser.parse_args()
    try:
        build(arguments.out)
        print(f"Built {arguments.out}, which is {compressed_size(arguments.out) / 1e6:.1f} MB compressed.")
        if not arguments.no_serve:
            serve(arguments.out, arguments.port)
    except (BuildError, OSError, subprocess.CalledProcessError) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
