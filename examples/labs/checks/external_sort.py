"""An external merge sort. Its disk counts the pages that are read and written, and its records count the memory."""

import random
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from .reports import expect, expect_in_any_order, expect_list, given, require
from .tools import Database, calls_of

disks, sorting = (import_module(f"minidb.features.external_sort.{name}") for name in ("disk", "sorting"))

PAGE_BYTES: int = disks.PAGE_BYTES
PER_PAGE = 16
"""How many records of the usual size fill a page."""
SPARE_PAGES = 2
"""The memory that a sort may hold beyond its buffers, such as a page that it is just replacing."""


def new_disk() -> Any:
    """The runner's folder is deleted afterwards."""
    return disks.Disk(Path(tempfile.mkdtemp(dir=".")))


def records(disk: Any, numbers: Iterable[int], sizes: Sequence[int] = (PAGE_BYTES // PER_PAGE,)) -> Iterator[Any]:
    """Make each record only when it is asked for. The sizes are used in turn."""
    for place, number in enumerate(numbers):
        yield disks.Record(disk, number.to_bytes(4), bytes(sizes[place % len(sizes)] - 4))


def numbers_of(some: Iterable[Any]) -> list[int]:
    return [int.from_bytes(record.key) for record in some]


def pages_of(run: Any) -> list[list[int]]:
    return [numbers_of(run.read_page(number)) for number in range(run.page_count)]


def shuffled(count: int) -> list[int]:
    return random.Random(count).sample(range(count), count)


def dealt_runs(disk: Any, run_count: int, pages_each: int) -> list[Any]:
    """Deal the numbers from 0 to some runs in turn, so that a merge needs all its runs until the end."""
    runs = [disk.new_run() for _ in range(run_count)]
    for first, run in enumerate(runs):
        numbers = range(first, run_count * pages_each * PER_PAGE, run_count)
        for start in range(0, len(numbers), PER_PAGE):
            run.write_page(list(records(disk, numbers[start : start + PER_PAGE])))
    disk.pages_written = disk.most_bytes_held = 0
    return runs


def check_memory(disk: Any, pages: int) -> None:
    require(
        disk.most_bytes_held <= (pages + SPARE_PAGES) * PAGE_BYTES,
        f"at most {pages} + {SPARE_PAGES} pages of records in memory at once",
        f"{disk.most_bytes_held / PAGE_BYTES:.1f} pages",
    )


def first_pass(function: str, numbers: Sequence[int], order: str, buffers: int, *sizes: int) -> list[int]:
    """Check what every way of making runs must do. Return the number of pages in each run."""
    sizes = sizes or (PAGE_BYTES // PER_PAGE,)
    size = f"{sizes[0]}" if len(sizes) == 1 else f"{min(sizes)} to {max(sizes):,}"
    given(f"{function} with {buffers} buffers, for {len(numbers):,} records of {size} bytes, {order}")
    disk = new_disk()
    runs = getattr(sorting, function)(records(disk, numbers, sizes), disk, buffers)
    check_memory(disk, buffers)
    lengths = [run.page_count for run in runs]
    require(all(lengths), "no empty run", f"runs of {lengths} pages")
    expect((disk.pages_written, disk.pages_read), (sum(lengths), 0), "the pages written and read to be")
    contents = [list(chain(*pages_of(run))) for run in runs]
    for place, run in enumerate(contents):
        expect_list(run, sorted(run), f"run {place}'s key")
    expect_in_any_order(chain(*contents), numbers, "key")
    return lengths


def stage1_full_pages() -> None:
    """Each page takes records until the next one does not fit."""
    cases: list[tuple[list[int], list[list[int]]]] = [
        ([2048, 2048, 2048], [[0, 1], [2]]),
        ([3000, 1000, 97, 4096, 10, 4086], [[0, 1], [2], [3], [4, 5]]),
        ([], []),
    ]
    for sizes, pages in cases:
        given(f"write_run for records with the keys 0, 1, 2 and so on, and the sizes {sizes}")
        disk = new_disk()
        expect(pages_of(sorting.write_run(records(disk, range(len(sizes)), sizes), disk)), pages, "pages of the keys")


def stage1_one_page_in_memory() -> None:
    """A run is written as its records come."""
    given("write_run for an iterator of 20 pages of records")
    disk = new_disk()
    run = sorting.write_run(records(disk, range(20 * PER_PAGE)), disk)
    check_memory(disk, 1)
    expect((run.page_count, disk.pages_written), (20, 20), "the pages of the run, and the pages written, to be")


def stage2_runs() -> None:
    """Each run is sorted, and is as long as the buffers allow."""
    for count, buffers, lengths in (400, 10, [10, 10, 5]), (96, 3, [3, 3]), (49, 3, [3, 1]), (1, 3, [1]), (0, 3, []):
        expect(first_pass("make_runs", shuffled(count), "in random order", buffers), lengths, "runs of these pages:")


def stage2_sizes_vary() -> None:
    """Memory is counted in bytes, and not in records."""
    sizes = [64] * 640 + [2048] * 60
    lengths = first_pass("make_runs", shuffled(700), "with the small ones first", 10, *sizes)
    expect(lengths, [10, 10, 10, 10], "runs of these pages:")
    first_pass("make_runs", shuffled(300), "in random order", 5, 10, 4096, 700, 33, 2500)


def stage3_merge() -> None:
    """A merge gives every record in order, and deletes its runs."""
    cases: list[list[list[list[int]]]] = [
        [[[1, 4], [6]], [[0], [2, 3], [9]], [[5, 7, 8]]],
        [[[5], [6]], [], [[1, 2]]],
        [[[1], [2]]],
        [],
    ]
    for case in cases:
        given(f"merge for these runs, each of which is a list of pages of keys: {case}")
        disk = new_disk()
        runs = [disk.new_run() for _ in case]
        for run, pages in zip(runs, case, strict=True):
            for page in pages:
                run.write_page(list(records(disk, page)))
        expect_list(numbers_of(sorting.merge(runs)), sorted(chain(*chain(*case))), "key")
        expect(disk.pages_stored, 0, "the number of pages that are left on the disk to be")


def stage3_a_page_of_each() -> None:
    """A merge holds one page of each run, reads each page once, and does not compare all the runs for each record."""
    given("merge for 64 runs of 3 pages, with 3,072 records in all")
    disk = new_disk()
    expect_list(numbers_of(sorting.merge(dealt_runs(disk, 64, 3))), range(3072), "key")
    check_memory(disk, 64)
    expect((disk.pages_read, disk.pages_written), (192, 0), "the pages read and written to be")
    each = disk.comparisons / 3072
    require(1 <= each <= 20, "1 to 20 comparisons of records for each record", f"{each:.1f}")


def stage4_fan_in() -> None:
    """No merge reads more than buffers - 1 runs at once, and no run is left on the disk."""
    for run_count, buffers in (0, 3), (1, 3), (3, 3), (5, 5), (7, 3), (30, 6):
        given(f"merge_all with {buffers} buffers, for {run_count} runs of 3 pages")
        disk = new_disk()
        runs = dealt_runs(disk, run_count, 3)
        with calls_of(disks.Run, "read_page") as reads:
            merged = numbers_of(sorting.merge_all(runs, disk, buffers))
        expect_list(merged, range(run_count * 3 * PER_PAGE), "key")
        spans = [[at for at, read in enumerate(reads) if read[0] is run] for run in {read[0] for read in reads}]
        most = max((sum(span[0] <= at <= span[-1] for span in spans) for at in range(len(reads))), default=0)
        require(most < buffers, f"at most {buffers - 1} runs to be read at once", f"{most}")
        check_memory(disk, buffers)
        expect(disk.pages_stored, 0, "the number of pages that are left on the disk to be")


def stage4_passes() -> None:
    """There are no more passes than the fan-in needs, and the last one writes nothing."""
    for run_count, buffers, passes in (1, 3, 1), (4, 5, 1), (5, 5, 2), (16, 5, 2), (27, 4, 3), (32, 3, 5):
        given(f"merge_all with {buffers} buffers, for {run_count} runs of 2 pages")
        disk = new_disk()
        merged = numbers_of(sorting.merge_all(dealt_runs(disk, run_count, 2), disk, buffers))
        expect_list(merged, range(run_count * 2 * PER_PAGE), "key")
        most = 2 * run_count * (passes - 1)
        require(
            disk.pages_written <= most,
            f"at most {most} pages written, since merge pass {passes} can be the last",
            f"{disk.pages_written}",
        )
        expect(disk.pages_read, 2 * run_count + disk.pages_written, "each page to be read once, which makes")


def stage5_long_runs() -> None:
    """Replacement selection makes one run of sorted input, and runs of about twice its memory of random input."""
    nearly_sorted = [number ^ 31 for number in range(1600)]
    for numbers, order, most in [
        (range(1600), "in order", 1),
        (nearly_sorted, "each within 31 places of its own", 1),
        (shuffled(3200), "in random order", 14),
        (range(1600, 0, -1), "in reverse order", 13),
        ([7], "in order", 1),
        ([], "in order", 0),
    ]:
        lengths = first_pass("make_long_runs", numbers, order, 9)
        require(len(lengths) <= most, f"a number of runs of at most {most}", f"{len(lengths)}, of {lengths} pages")


def stage5_sizes_vary() -> None:
    """The heap takes as many records as fit, whatever their sizes."""
    first_pass("make_long_runs", shuffled(700), "with the small ones first", 9, *[64] * 640, *[2048] * 60)
    lengths = first_pass("make_long_runs", shuffled(2020), "with the large ones first", 9, *[2048] * 20, *[64] * 2000)
    require(len(lengths) <= 6, "at most 6 runs", f"{len(lengths)}")
    first_pass("make_long_runs", shuffled(300), "in random order", 3, 10, 4096, 700, 33, 2500)


TABLE = (
    "CREATE TABLE t AS SELECT i AS id, nullif(i * 7919 % 13, 0) AS k, md5(i::text) AS word"
    " FROM generate_series(1, 2000) i"
)


def stage6_same_rows() -> None:
    """ORDER BY gives the same rows under a small work_mem as it does in memory."""
    db = Database(TABLE)
    for order, selection in ("word", "off"), ("k DESC NULLS LAST, id", "off"), ("k NULLS FIRST, word DESC", "on"):
        query = f"SELECT * FROM t ORDER BY {order}"
        wanted = db.run(query)
        expect_list(db.run(query, work_mem="12kB", enable_replacement_selection=selection), wanted, "row")


def stage6_explain() -> None:
    """EXPLAIN ANALYZE shows the runs, the passes and the memory that the textbook predicts."""
    db = Database(TABLE)
    for order, kilobytes, selection, runs, passes in [
        ("word", 80, "off", 3, 2),
        ("word", 20, "off", 10, 3),
        ("id", 16, "on", 1, 2),
    ]:
        query = f"ANALYZE SELECT * FROM t ORDER BY {order}"
        plan = db.plan(query, work_mem=f"{kilobytes}kB", enable_replacement_selection=selection)
        shown = {name: int(number) for name, number in re.findall(r"(Runs|Passes|Memory): (\d+)", plan)}
        expect((shown.get("Runs"), shown.get("Passes")), (runs, passes), "the runs and the passes to be")
        most = kilobytes + SPARE_PAGES * PAGE_BYTES // 1024
        require(shown["Memory"] <= most, f"at most {most}kB of memory", f"{shown['Memory']}kB")
