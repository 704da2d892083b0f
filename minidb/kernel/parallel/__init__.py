"""Parallel query: several processes run the same part of a plan, each over its own share of a table's pages.

Python's threads take turns to run Python code, so minidb uses *worker* processes. The process that has the client is
their *leader*. The table's pages are in shared memory, so a worker reads them directly.

    leader                                                      worker
    gather.py, leader.py   --- Task, Pages, Release, Stop -->   worker.py      small messages go through
                           <-- NeedPages, Tuples, Done ------                  a pipe (channel.py)

    Receiver               <====== a ring of buffers ========   Sender         rows go through shared
                                                                               memory (tuple_queue.py)

This is the life of one parallel scan:

1. Gather borrows workers from the pool (pool.py). It sends each a Task, with the plan below it and the snapshot.
2. A worker asks for pages, and the leader answers with the addresses of a few that nobody has scanned yet.
3. The worker runs the plan on those pages. It puts the result in a buffer of its ring, and sends Tuples.
4. The leader passes those rows to the operator above Gather. Then it sends Release, and the buffer can be used again.
5. When no pages are left, the worker sends Done, and the leader gives it back to the pool.

The tour in minidb/kernel/__init__.py names the function for each step. The leader keeps two records of each worker:
a `WorkerProcess` for its whole life, and a `Worker` for one Gather. In the worker's own process, its share of that
Gather is a `Job`.

Along the way each process notes what it is doing (timeline.py), so that you can see where the time went.
"""
