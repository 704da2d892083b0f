"""`minidb serve`: the kernel's server, with what it needs to be open to other users and other machines.

server       Puts the parts together.
thread_pool  Keeps many short statements from getting in each other's way.
postponing   Spares the pool most waits for a row lock.
scram        Checks a password without sending it.
limits       Keeps the server answering when too many clients come.
tracing      Prints each message, for `--trace`.
"""
