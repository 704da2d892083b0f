"""The operator External Sort, which the planner puts in the place of each Sort once `work_mem` is set.

It reads its input until that has more bytes than `work_mem`. If the input ends first, it sorts in memory as Sort does.
Otherwise it hands the rows to `sorting.py`, one record at a time, and turns the sorted records back into batches.

A record's key is a string of bytes that compares as the row should. Its last bytes are the row's number in the input,
so no two keys are equal, and rows that tie keep their order.
"""

import pickle
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import frozen

from minidb.kernel.executor.batches.sort import Sort, SortKey, sort_order
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import PHYSICAL_RULES, Planner
from minidb.kernel.settings import KILOBYTES, SWITCH, add_setting
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import Batch, Columns, stacked
from minidb.kernel.types.collated import relabelled
from minidb.kernel.types.keys import ordered_bytes

from . import sorting
from .disk import PAGE_BYTES, Disk, Record

FEWEST_BUFFERS = 3
ROWS_AT_ONCE = 256
"""How many rows are turned into records, or back, in one step."""
_INVERTED = bytes(reversed(range(256)))


@frozen(eq=False)
class ExternalSort(Operator):
    child: Operator
    keys: tuple[SortKey, ...]
    description: tuple[str, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        buffers = max(context.settings["work_mem"] // PAGE_BYTES, FEWEST_BUFFERS)
        parts = (part for batch in self.child.batches(context) for part in batch.split(ROWS_AT_ONCE))
        held: list[Batch] = []
        size = 0
        for part in parts:
            held.append(part.copy())
            size += sum(len(key) + len(row) for key, row in self._encoded(part, count()))
            if size > buffers * PAGE_BYTES:
                types = [column.type for column in part.columns]
                yield from self._on_disk(chain(_drained(held), parts), types, buffers, context)
                return
        context.observations.notes[self] = [f"Sort Method: in memory  Memory: {_kilobytes(size)}"]
        if held:
            rows = stacked(held)
            yield from rows[sort_order(rows, self.keys)].split()

    def _on_disk(self, parts: Iterator[Batch], types: list[SqlType], buffers: int, context: Context) -> Iterator[Batch]:
        make_runs = sorting.make_long_runs if context.settings["enable_replacement_selection"] else sorting.make_runs
        with TemporaryDirectory(prefix="minidb-sort-") as folder:
            disk, numbers = Disk(Path(folder)), count()
            records = (Record(disk, key, row) for part in parts for key, row in self._encoded(part, numbers))
            runs = make_runs(records, disk, buffers)
            run_count, passes = len(runs), 1
            in_order = ((record.row, record.times_written) for record in sorting.merge_all(runs, disk, buffers))
            while some := list(islice(in_order, ROWS_AT_ONCE)):
                passes = max(passes, 1 + max(times_written for _, times_written in some))
                context.observations.notes[self] = [
                    f"Sort Method: external merge  Memory: {_kilobytes(disk.most_bytes_held)}",
                    f"Runs: {run_count}  Passes: {passes}",
                    f"Pages Written: {disk.pages_written}  Pages Read: {disk.pages_read}",
                ]
                yield _decoded([row for row, _ in some], types)

    def _encoded(self, batch: Batch, numbers: Iterator[int]) -> Iterator[tuple[bytes, bytes]]:
        """Yield the key and the values of each row, as bytes."""
        keys = zip(*(_key_bytes(batch, key) for key in self.keys), strict=True)
        rows = zip(*(column.to_list() for column in batch.columns), strict=True)
        for key, row in zip(keys, rows, strict=True):
            yield b"".join(key) + next(numbers).to_bytes(6), pickle.dumps(row)

    def explain(self) -> list[str]:
        return ["External Sort", *self.description]


def _key_bytes(batch: Batch, key: SortKey) -> list[bytes]:
    """A first byte puts NULL before or after the values. Inverting every bit of a value reverses the order."""
    column = batch.column(key.column)
    values = ordered_bytes([relabelled(column, key.collated) if key.collated else column]).tolist()
    if key.descending:
        values = [value.translate(_INVERTED) for value in values]
    null = b"\0" if key.nulls_first else b"\2"
    return [null if is_null else b"\1" + value for value, is_null in zip(values, column.null_mask(), strict=True)]


def _decoded(rows: Sequence[bytes], types: Sequence[SqlType]) -> Batch:
    columns = zip(*map(pickle.loads, rows), strict=True)
    return Columns([sql_type.column(values) for sql_type, values in zip(types, columns, strict=True)], len(rows))


def _drained(batches: list[Batch]) -> Iterator[Batch]:
    """Take each batch out of the list as it is used, which frees its memory."""
    batches.reverse()
    while batches:
        yield batches.pop()


def _kilobytes(size: int) -> str:
    return f"{-(-size // 1024)}kB"


def with_external_sorts(operator: Operator, planner: Planner) -> Operator:
    """A top-N sort keeps only a few rows, so it stays as it is."""
    if not planner.estimator.settings["work_mem"]:
        return operator
    operator = operator.map_children(lambda child: with_external_sorts(child, planner))
    if type(operator) is Sort and operator.limit is None:
        return ExternalSort(operator.child, operator.keys, operator.description, estimate=operator.estimate)
    return operator


PHYSICAL_RULES[logical.Sort] = with_external_sorts
add_setting("work_mem", 0, KILOBYTES, "The memory of one sort, beyond which it uses the disk. 0 means no limit.")
add_setting("enable_replacement_selection", False, SWITCH, "An external sort makes its runs by replacement selection.")
