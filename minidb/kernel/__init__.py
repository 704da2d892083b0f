"""The kernel: a whole small database, which runs without any feature or tool.

Its packages are the stages that a statement goes through. Take `SELECT name FROM student WHERE id = 3`.

1. `parser` turns the text into a syntax tree. It knows the grammar, and nothing of what any name means.
2. `binder` looks up `student` and `name` in the `catalog`, and gives every expression one of the `types`.
3. `planner` chooses operators: here an index scan, and a projection above it.
4. `executor` runs them. Each operator pulls rows from the one below it.
5. `storage` holds the pages and B+trees, and `transactions` says which versions of a row the statement sees.

`Session.run`, in session/session.py, takes a statement through these stages. It is the best place to start reading.

To see a write, follow `UPDATE account SET balance = balance + 10 WHERE id = 7` from the socket to its commit:

    server/connection.py           Connection.serve       reads the Query message, and gives its text to the session
    session/session.py             Session.run            parses it, and calls the next four
    session/execution.py           Execution.new_context  starts a transaction, and takes a snapshot
    binder/statements.py           bind_statement         makes a logical plan: scan, filter, lock, modify
    session/prepared.py            make_plan              chooses an index scan, and the row executor
    session/execution.py           Execution.start        pulls rows from the top operator, which pulls from those below
    executor/rows/scans.py         KeyLookup.rows         searches the B+tree, and finds the version that is visible
    executor/rows/writes.py        LockRows.rows          locks that version, and waits if another transaction has it
    executor/rows/writes.py        Update.rows            sets its xmax, and stores and indexes a new version
    session/transaction_block.py   TransactionBlock.end   ends the transaction, because no BEGIN has opened a block
    transactions/transactions.py   Transaction.commit     makes the new version visible, and releases the locks
"""
