"""The memory of a server: that of all its processes, with what they share counted once."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

SAMPLE_SECONDS = 0.005


def resident(server: psutil.Process) -> int:
    """The sum of proportional set sizes, in which a page that n processes map counts 1/n for each."""
    total = 0
    for process in server, *server.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            sizes = process.memory_full_info()
            total += getattr(sizes, "pss", sizes.uss)  # only Linux has the first
    return total


def peak(server: psutil.Process, work: Callable[[], object]) -> int:
    """The most that was resident during the work. Looking slows the server, so such a run must not be a timed one."""
    done = threading.Event()

    def watch() -> int:
        most = resident(server)
        while not done.wait(SAMPLE_SECONDS):
            most = max(most, resident(server))
        return max(most, resident(server))

    with ThreadPoolExecutor(1) as thread:
        watching = thread.submit(watch)
        try:
            work()
        finally:
            done.set()
    return watching.result()
