"""minidb beside PostgreSQL, MariaDB and Pgpool-II, measured in one run: `python -m examples.benchmark`."""

from importlib.util import find_spec

if not (find_spec("psutil") and find_spec("psycopg")):
    raise SystemExit('The benchmark needs its extra: pip install -e ".[benchmark]"')
