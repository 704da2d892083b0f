r"""A timeline: what one process of a Gather did, and when. The REPL's command `\queue` draws these.

The waits show where the bottleneck is. If workers wait for room, the leader is too slow. If the leader waits for rows,
the workers are. PostgreSQL reports much the same as *wait events*. A mark costs little compared with a batch, so every
Gather keeps its timelines.

>>> timeline = Timeline(Activity.WORKING)
>>> timeline.mark(Activity.WAITING_FOR_ROOM)
>>> [Activity(number).name for number in timeline.activities]
['WORKING', 'WAITING_FOR_ROOM']
"""

from enum import IntEnum, auto
from time import monotonic
from typing import NamedTuple


class Activity(IntEnum):
    STARTING = auto()  # the leader is sending out the plan, or a worker has not received it yet
    WORKING = auto()  # running the plan below the Gather
    FILLING = auto()  # a worker is writing rows into a buffer of its ring
    DRAINING = auto()  # the operators above the Gather, or the client, are reading a worker's rows
    WAITING_FOR_ROOM = auto()  # a worker's ring is full
    WAITING_FOR_PAGES = auto()  # a worker has asked the leader for pages
    WAITING_FOR_ROWS = auto()  # the leader has nothing to read and nothing to scan
    DONE = auto()


class Timeline:
    """Each activity lasts until the next one begins. All processes read the same clock."""

    def __init__(self, first: Activity = Activity.WORKING) -> None:
        self.times: list[float] = []
        self.activities = bytearray()
        self.mark(first)

    def mark(self, activity: Activity) -> None:
        self.times.append(monotonic())
        self.activities.append(activity)


class Recording(NamedTuple):
    """The timelines of one whole Gather."""

    title: str
    leader: Timeline
    workers: list[tuple[Timeline, list[float]]]
    """Each worker's timeline, with the times at which the leader released its buffers."""
