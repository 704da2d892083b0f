"""Sessions, which take each statement from its text to its commit.

A `Database` holds what all clients share. Each client has a `Session` on it, and gets a `Result` for each statement.

session            `Session.run` is the life of a statement. Read it first.
execution          One run of one statement: its snapshot, its memory, and the rows that it gives.
transaction_block  What BEGIN, SAVEPOINT, COMMIT, ROLLBACK and an error do.
prepared           A statement that has been parsed, and its plan.
commands, explain  The statements that have no plan of their own, such as SET and VACUUM.
state              The base class of `Session`: its settings, and how a rollback restores them.
portals            Results that a client reads a few rows at a time.
"""
