r"""`\locks`: the locks that each session holds or waits for."""

from minidb.tools.inspection.locks import Lock, Locks, inspect_locks
from minidb.tools.repl.output import Output
from minidb.tools.repl.pictures.drawing import grid, legend, show
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import counted

HEADINGS = ["session", "table", "row", "mode", "state"]


def draw(shell: Shell) -> None:
    sessions = shell.connections.sessions  # not `shell.session`, which is refused while it waits
    shell.output.picture(inspect_locks(shell.connections.current_session, sessions), as_text)


def as_text(output: Output, locks: Locks) -> None:
    if not locks.locks:
        return output.say("Nobody holds a lock. Only writers take them, until their transactions end.")
    grid(output, HEADINGS, [(cells(lock), "none" if lock.is_granted else "yellow") for lock in locks.locks])
    for line in remarks(locks):
        show(output, line)
    return legend(output, "A lock with no row is on the whole table. Readers take no locks.")


def cells(lock: Lock) -> list[str]:
    return [lock.session, lock.table or "", lock.ctid or "", lock.mode, "held" if lock.is_granted else "waiting"]


def remarks(locks: Locks) -> list[str]:
    left_out = [f"... and {counted(locks.more, 'more row lock')}"] if locks.more else []
    return [*left_out, *(f"{wait.waiter} waits for {wait.holder}." for wait in locks.waits)]
