"""Before any check: are the leader and its workers both running the student's minidb, and not an installed one?"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from attrs import frozen

import minidb
from minidb.features import load_features
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.scans import ParallelSeqScan
from minidb.kernel.executor.operator import Context
from minidb.kernel.types.batch import Batch

from .reports import WrongError, given, require
from .tools import Database

load_features()

_MARK = "this process and its code: "


@frozen(eq=False)
class Informer(ParallelSeqScan):
    """Stands in for a parallel scan. It answers by an error, since the queue for rows may be the part left to write."""

    def batches(self, context: Context) -> Iterator[Batch]:
        raise SqlError(SqlState.SYSTEM_ERROR, _MARK + json.dumps([os.getpid(), _homes()]))


def check_origin(folder: Path) -> None:
    _check_homes("the leader", _homes(), folder)
    with patch("minidb.kernel.planner.parallel.ParallelSeqScan", Informer):
        try:
            table = Database("CREATE TABLE t AS SELECT 1 AS one")
            table.run("SELECT * FROM t", debug_parallel_query="on", max_parallel_workers_per_gather=1)
        except minidb.Error as error:
            if not (answer := str(error).partition(_MARK)[2]):
                raise
        else:
            raise WrongError("a parallel scan", "none")
    process, homes = json.loads(answer.splitlines()[0])
    require(process != os.getpid(), "a scan in a worker", "a scan in the leader")
    _check_homes("a worker", homes, folder)


def _homes() -> list[str]:
    """The folders that this process has taken parts of minidb from."""
    modules = [module for name, module in sys.modules.items() if name.partition(".")[0] == "minidb"]
    return sorted({os.path.dirname(module.__file__) for module in modules if module.__file__})


def _check_homes(who: str, homes: list[str], folder: Path) -> None:
    given(f"import minidb, in {who}")
    for home in homes:
        require(Path(home).is_relative_to(folder / "minidb"), f"the package in {folder}", f"the one in {home}")
