"""Counts of what has been read, which EXPLAIN (ANALYZE, BUFFERS) shows.

In an engine that keeps its data on a disk, each page or index node that is read may cost a disk access. So these
counts, and not the time, are what a textbook's cost formulas predict. As in PostgreSQL, a page that is read twice
counts twice.
"""

import threading


class Usage(threading.local):
    """Each thread has counts of its own. They only grow, so a reader takes the difference between two moments."""

    pages = 0
    index_nodes = 0


USAGE = Usage()
