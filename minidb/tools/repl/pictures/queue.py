r"""`\queue`: what each process of the last Gather did, and when."""

from contextlib import closing

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parallel.timeline import Activity, Timeline
from minidb.kernel.parallel.tuple_queue import BUFFERS
from minidb.kernel.types.base import Array
from minidb.tools.inspection.trial import one_statement, trial
from minidb.tools.repl.output import Output
from minidb.tools.repl.pictures.drawing import HEIGHTS, legend, show
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import counted

CELLS = 44
LABEL = 24
WORKER_ROWS = (
    (Activity.STARTING, "starts", "dim"),
    (Activity.WORKING, "scans", "blue"),
    (Activity.FILLING, "fills", "green"),
    (Activity.WAITING_FOR_ROOM, "waits: room", "red"),
    (Activity.WAITING_FOR_PAGES, "waits: pages", "yellow"),
)
LEADER_ROWS = (
    (Activity.STARTING, "starts", "dim"),
    (Activity.WORKING, "scans", "blue"),
    (Activity.DRAINING, "drains", "green"),
    (Activity.WAITING_FOR_ROWS, "waits: rows", "red"),
)


def draw(shell: Shell, sql: str) -> None:
    pool, output = shell.database.workers, shell.output
    earlier = None
    if sql.strip("; \t\r"):
        earlier = pool.last_gather
        with trial(session := shell.session), closing(session.execute(one_statement(session, sql))) as result:
            for _ in result:
                pass
    if (recording := pool.last_gather) is earlier or recording is None:
        message = "the query ran without a Gather" if sql.strip("; \t\r") else "no Gather has run yet"
        hint = "Query a large table, or SET debug_parallel_query = on for a small one."
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, hint=hint)

    start, end = recording.leader.times[0], recording.leader.times[-1]
    edges = np.linspace(start, end, CELLS + 1)
    show(output, (recording.title, "bold"), f", with {counted(len(recording.workers), 'worker')}")
    show(output, ("0".rjust(LABEL + 1) + f"{(end - start) * 1000:.3f} ms".rjust(CELLS - 1), "dim"))
    for number, (timeline, releases) in enumerate(recording.workers):
        _rows(output, f"worker {number}", timeline, WORKER_ROWS, edges)
        _ring(output, timeline, releases, edges)
    _rows(output, "leader", recording.leader, LEADER_ROWS, edges)
    legend(output, f"Time runs to the right. Height is the share of the time, or of the {BUFFERS} buffers.")


def _rows(
    output: Output, name: str, timeline: Timeline, rows: tuple[tuple[Activity, str, str], ...], at: Array
) -> None:
    times, activities = np.array([at[0], *timeline.times]), np.array([Activity.STARTING, *timeline.activities])
    for activity, label, style in rows:
        spent = np.diff(_area(times, activities == activity, at))
        _row(output, name, label, spent / np.diff(at), style, f"{spent.sum() * 1000:.3f} ms")
        name = ""


def _ring(output: Output, timeline: Timeline, releases: list[float], at: Array) -> None:
    """A buffer is taken from when the worker starts to fill it until the leader releases it."""
    fills = np.array(timeline.times)[np.array(timeline.activities) == Activity.FILLING]
    times = np.concatenate([at[:1], fills, releases, at[-1:]])
    changes = np.repeat([0, 1, -1, 0], [1, len(fills), len(releases), 1])
    order = times.argsort(kind="stable")
    taken = np.diff(_area(times[order], changes[order].cumsum(), at)) / np.diff(at)
    _row(output, "", "ring", taken / BUFFERS, "cyan", counted(len(fills), "buffer"))


def _area(times: Array, levels: Array, at: Array) -> Array:
    """The area so far under a line that steps to each of `levels` at each of `times`.

    >>> _area(np.array([0, 2, 3]), np.array([1, 0, 0]), at=np.array([1, 2, 3]))
    array([1., 2., 2.])
    """
    return np.asarray(np.interp(at, times, np.concatenate([[0], (np.diff(times) * levels[:-1]).cumsum()])))


def _row(output: Output, name: str, label: str, shares: Array, style: str, total: str) -> None:
    heights = np.ceil(shares.round(3).clip(0, 1) * (len(HEIGHTS) - 1)).astype(int)
    bars = "".join(HEIGHTS[height] for height in heights)
    show(output, (f"{name:10}", "bold"), f"{label:{LABEL - 10}}", (bars, style), f"{total:>12}")
