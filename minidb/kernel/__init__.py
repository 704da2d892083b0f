"""The kernel: a whole small database, which runs without any feature or tool.

Start reading at `Session.run`, in session/session.py. That one function takes a statement through five steps, and
each step is a package. Follow `SELECT name FROM student WHERE id = 3`:

1. Parse. `parser` turns the text into a syntax tree. It knows the grammar, and nothing of what any name means.

       Select(targets=[ColumnName("name")], source=FromTable("student"), where=Operation("=", ...))

2. Bind. `binder` looks up `student`, `name` and `id` in the `catalog`, and gives every expression one of the `types`.
   The outcome is a logical plan, which says what to compute and not how.

       Project name  <-  Filter id = 3  <-  Scan student

3. Plan. `planner` rewrites that plan, estimates its costs, and chooses an operator for each node.

       Project name  <-  Index Scan using student_pkey

4. Execute. In `executor`, each operator pulls rows from the one below it. This plan reads one row, so it runs in
   executor/rows, one row at a time. A larger plan runs in executor/batches, and a scan of a large table is shared
   among the worker processes of `parallel`. Both executors compute values with `expressions`.

   The scan asks `storage` for the B+tree entries of key 3, and for the row versions that they point at. The
   statement's snapshot, from `transactions`, says which of those versions it may see.

5. Commit. `transactions` ends the transaction. Had the statement written anything, others would see it from now on.

Two more packages stand before the session. `server` takes the text from a socket, and `protocol` turns messages into
bytes and back. `ddl` runs CREATE and DROP, which need no plan.

To see a write, follow `UPDATE account SET balance = balance + 10 WHERE id = 7` from the socket to its commit:

    server/connection.py          Connection.serve         reads the Query message, and gives its text to the session
    session/session.py            Session.run              parses it, and calls the next four
    session/execution.py          Execution.new_context    starts a transaction, and takes a snapshot
    binder/statements.py          bind_statement           makes a logical plan: scan, filter, lock, modify
    session/prepared.py           make_plan                chooses an index scan, and the row executor
    session/execution.py          Execution.start          pulls rows from the top operator, which pulls from its child
    executor/rows/scans.py        KeyLookup.rows           searches the B+tree, and finds the version that is visible
    executor/rows/writes.py       LockRows.rows            locks that version, and waits if another transaction has it
    executor/rows/writes.py       Update.rows              sets its xmax, and stores and indexes a new version
    session/transaction_block.py  TransactionBlock.end     ends the transaction, because no BEGIN has opened a block
    transactions/transactions.py  Transaction.commit       makes the new version visible, and releases the locks

To see a parallel scan, follow `SELECT id FROM account WHERE balance < 0` on a large table. It starts in the *leader*,
which is the process that has the client:

    planner/parallel.py           parallelize              puts a Gather above the scan and its filter
    parallel/gather.py            Gather.batches           is asked for its first batch, and calls the next two
    parallel/pool.py              WorkerPool.borrow        lends it some worker processes
    parallel/leader.py            Leader.start             sends each the plan below the Gather, and the snapshot

Each *worker* then runs that plan, in its own process:

    parallel/worker.py            Job.run                  pulls batches from the plan
    executor/batches/scans.py     ParallelSeqScan.batches  reads the visible rows of each page that it is given
    parallel/worker.py            Job._pages               asks the leader for more pages, a few at a time
    parallel/tuple_queue.py       Sender.send              puts each batch in a ring of buffers in shared memory

Meanwhile the leader takes turns at three jobs, and when the pages run out it does the last two steps:

    parallel/leader.py            Leader.listen            gives out pages, and notes which buffers are full
    parallel/tuple_queue.py       Receiver.read            turns a full buffer into a batch, which the Gather passes up
    parallel/leader.py            Leader.own_batches       scans some pages itself, when no buffer is full
    parallel/leader.py            Leader.stop              stops any worker that has not finished
    parallel/pool.py              WorkerPool.give_back     keeps each process for the next query
"""
