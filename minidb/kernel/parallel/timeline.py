"""What each process of a Gather did, and when. Every Gather keeps this, as a mark costs little beside a batch."""

from enum import IntEnum, auto
from time import monotonic
from typing import NamedTuple


class Activity(IntEnum):
    STARTING = auto()  # the leader hands out the plan, and a worker has yet to get it
    WORKING = auto()  # running the plan below the Gather
    FILLING = auto()  # one buffer of the ring
    DRAINING = auto()  # the operators above the Gather, and the client, have a worker's rows
    WAITING_FOR_ROOM = auto()
    WAITING_FOR_PAGES = auto()
    WAITING_FOR_ROWS = auto()
    DONE = auto()


class Timeline:
    """Each activity lasts until the next begins. All processes read the same clock."""

    def __init__(self, first: Activity = Activity.WORKING) -> None:
        self.times: list[float] = []
        self.activities = bytearray()
        self.mark(first)

    def mark(self, activity: Activity) -> None:
        self.times.append(monotonic())
        self.activities.append(activity)


class Recording(NamedTuple):
    title: str
    leader: Timeline
    workers: list[tuple[Timeline, list[float]]]
    """Each with the times at which the leader released its buffers."""
