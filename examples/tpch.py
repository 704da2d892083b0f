"""TPC-H: its schema and queries from the public test data, and its rows from the program `tpchgen-cli`."""

import errno
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TABLES = ("region", "nation", "part", "supplier", "partsupp", "customer", "orders", "lineitem")
QUERY_NUMBERS = range(1, 23)
FOREIGN_KEYS = {
    "nation": ["n_regionkey"],
    "supplier": ["s_nationkey"],
    "partsupp": ["ps_partkey", "ps_suppkey"],
    "customer": ["c_nationkey"],
    "orders": ["o_custkey"],
    "lineitem": ["l_orderkey", "l_partkey", "l_suppkey", "l_partkey, l_suppkey"],
}
CREATE_INDEXES = tuple(
    f"CREATE INDEX {table}_{key.replace(', ', '_')} ON {table} ({key})"
    for table, keys in FOREIGN_KEYS.items()
    for key in keys
)
SMALLEST_SCALE = 0.01
"""Below this the generator can repeat a key of partsupp."""


def create_tables(data: Path) -> list[str]:
    """The file has the two primary keys of several columns only as comments."""
    return _statements((data / "tpch" / "create.sql").read_text().replace("-- PRIMARY KEY", ", PRIMARY KEY"))


def query(data: Path, number: int) -> list[str]:
    """One SELECT. In query 15, statements before and after it create and drop a view."""
    return _statements((data / "tpch" / f"q{number}.sql").read_text())


def is_select(statement: str) -> bool:
    return statement.lower().startswith("select")


def find_generator() -> str | None:
    """It is installed beside Python, which need not be on the PATH."""
    return shutil.which("tpchgen-cli", path=sysconfig.get_path("scripts")) or shutil.which("tpchgen-cli")


@contextmanager
def generated_rows(scale: float) -> Iterator[dict[str, Path]]:
    """A CSV file with a header for each table. At scale 1, lineitem has six million rows."""
    program = find_generator()
    if program is None:
        raise FileNotFoundError(errno.ENOENT, "not installed", "tpchgen-cli")
    with tempfile.TemporaryDirectory(prefix="minidb-tpch-") as folder:
        subprocess.run([program, "csv", "--quiet", f"--scale-factor={scale:g}", f"--output-dir={folder}"], check=True)
        yield {table: Path(folder, f"{table}.csv") for table in TABLES}


def _statements(script: str) -> list[str]:
    return [statement.strip() for statement in script.split(";") if statement.strip()]
