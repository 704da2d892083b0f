"""`python -m minidb` is the `minidb` command."""

import sys

from minidb.tools.cli import main

if __name__ == "__main__":
    sys.exit(main())
