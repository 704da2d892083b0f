"""Model solution: an external merge sort, in which generators keep one page of each run in memory."""

import heapq
from collections.abc import Iterable, Iterator

from .disk import PAGE_BYTES, Disk, Record, Run  # type: ignore[import-untyped]  # it is in the skeleton


def write_run(records: Iterable[Record], disk: Disk) -> Run:
    """Write records, which come in order, to a new run. Fill each page as far as the next record allows."""
    run = disk.new_run()
    page: list[Record] = []
    size = 0
    for record in records:
        if size + record.size > PAGE_BYTES:
            run.write_page(page)
            page, size = [], 0
        page.append(record)
        size += record.size
    if page:
        run.write_page(page)
    return run


def make_runs(records: Iterator[Record], disk: Disk, buffers: int) -> list[Run]:
    """The first pass: fill `buffers` pages of memory with records, sort them, write them as a run, and repeat."""
    runs = []
    memory: list[Record] = []
    size = 0
    for record in records:
        if size + record.size > buffers * PAGE_BYTES:
            runs.append(write_run(sorted(memory), disk))
            memory, size = [], 0
        memory.append(record)
        size += record.size
    if memory:
        runs.append(write_run(sorted(memory), disk))
    return runs


def merge(runs: list[Run]) -> Iterator[Record]:
    """Yield the records of these runs in order, with one page of each in memory. Delete each run once it is read."""
    return heapq.merge(*map(_read_once, runs))


def merge_all(runs: list[Run], disk: Disk, buffers: int) -> Iterator[Record]:
    """Yield the records of any number of runs in order, by merging at most `buffers - 1` of them at a time."""
    fan_in = buffers - 1
    while len(runs) > fan_in:
        groups = [runs[start : start + fan_in] for start in range(0, len(runs), fan_in)]
        runs = [write_run(merge(group), disk) if len(group) > 1 else group[0] for group in groups]
    return merge(runs)


def make_long_runs(records: Iterator[Record], disk: Disk, buffers: int) -> list[Run]:
    """Another first pass: replacement selection, with `buffers - 1` pages of records and one page of output."""
    heap: list[tuple[int, Record]] = []  # each record, after the number of the run that it belongs to
    room = (buffers - 1) * PAGE_BYTES
    waiting = next(records, None)

    def refill(run_number: int, last: Record | None) -> None:
        nonlocal room, waiting
        while waiting is not None and waiting.size <= room:
            is_too_late = last is not None and waiting < last
            heapq.heappush(heap, (run_number + is_too_late, waiting))
            room -= waiting.size
            waiting = next(records, None)

    def select(run_number: int) -> Iterator[Record]:
        nonlocal room
        while heap and heap[0][0] == run_number:
            _, record = heapq.heappop(heap)
            room += record.size
            yield record
            refill(run_number, record)

    runs: list[Run] = []
    refill(0, None)
    while heap:
        runs.append(write_run(select(len(runs)), disk))
    return runs


def _read_once(run: Run) -> Iterator[Record]:
    for number in range(run.page_count):
        yield from run.read_page(number)
    run.delete()
