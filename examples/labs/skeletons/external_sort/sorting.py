"""An external merge sort. The operator calls `make_runs` or `make_long_runs`, and then `merge_all`.

`buffers` is the number of pages that fit into `work_mem`. It is at least 3.
"""

from collections.abc import Iterable, Iterator

from .disk import PAGE_BYTES, Disk, Record, Run  # noqa: F401


def write_run(records: Iterable[Record], disk: Disk) -> Run:
    """Write records, which come in order, to a new run. Fill each page as far as the next record allows."""
    raise NotImplementedError("write_run in minidb/features/external_sort/sorting.py is yours to write: see LAB.md")


def make_runs(records: Iterator[Record], disk: Disk, buffers: int) -> list[Run]:
    """The first pass: fill `buffers` pages of memory with records, sort them, write them as a run, and repeat."""
    raise NotImplementedError("make_runs in minidb/features/external_sort/sorting.py is yours to write: see LAB.md")


def merge(runs: list[Run]) -> Iterator[Record]:
    """Yield the records of these runs in order, with one page of each in memory. Delete each run once it is read."""
    raise NotImplementedError("merge in minidb/features/external_sort/sorting.py is yours to write: see LAB.md")


def merge_all(runs: list[Run], disk: Disk, buffers: int) -> Iterator[Record]:
    """Yield the records of any number of runs in order, by merging at most `buffers - 1` of them at a time."""
    raise NotImplementedError("merge_all in minidb/features/external_sort/sorting.py is yours to write: see LAB.md")


def make_long_runs(records: Iterator[Record], disk: Disk, buffers: int) -> list[Run]:
    """Another first pass: replacement selection, with `buffers - 1` pages of records and one page of output."""
    raise NotImplementedError(
        "make_long_runs in minidb/features/external_sort/sorting.py is yours to write: see LAB.md"
    )
