r"""`\wal` shows the write-ahead log, and `\crash` shows what recovery makes of it."""

from minidb.features.durability.database import DurableDatabase
from minidb.kernel.errors import SqlError, SqlState
from minidb.tools.inspection.log import Log, LogRecord, inspect_log, with_file
from minidb.tools.repl.output import Output
from minidb.tools.repl.pictures.drawing import grid, legend, show
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import counted

IDS_SHOWN = 8
HEADINGS = ["position", "xid", "record", "contents"]
STYLES = {"COMMIT": "green", "SYNCED": "dim"}


def draw(shell: Shell, count: str = "20") -> None:
    if not (count.isdecimal() and len(count) < 10 and int(count)):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'"{count}" is not a number of records')
    session = shell.connections.current_session
    shell.output.picture(inspect_log(session, int(count)), as_text)


def as_text(output: Output, log: Log) -> None:
    if not log.records:
        return output.say("The log is empty. The checkpoint has all that is committed.")
    grid(output, HEADINGS, [(cells(record), STYLES.get(record.kind, "none")) for record in log.records])
    return legend(output, "A transaction survives a power cut once a sync has passed its COMMIT.")


def cells(record: LogRecord) -> list[str]:
    return [str(record.position), str(record.xid or ""), record.kind, record.contents]


def crash(shell: Shell) -> None:
    """Nothing is written and nothing is closed in an orderly way, just as after `kill -9`."""
    old, output = with_file(shell.database), shell.output
    unlogged = sorted(transaction.id for transaction in list(old.transactions.open) if transaction.id)
    database_name = shell.connections.current_session.database_name
    shell.close()
    old.abandon()
    output.say("Crash! All that was in memory is gone.")
    try:
        new = DurableDatabase(old.path, old.memory.limit)
    except SqlError:
        shell.start_on(old)  # the user can still read it, and save it with \dump
        raise
    shell.start_on(new)
    shell.connect(database_name)

    report = new.report
    show(output, f"Read the checkpoint, which has {counted(report.checkpoint_rows, 'row')}.")
    show(output, f"Replayed {_listed([each for each in report.redone if each])} from the log.")
    if report.discarded:
        show(output, f"Discarded {_listed(report.discarded)} with no COMMIT in the log.")
    if report.torn_bytes:
        show(output, f"Discarded a torn tail of {counted(report.torn_bytes, 'byte')}.")
    if unlogged:
        show(output, f"Discarded {_listed(unlogged)} that had not reached the log.")


def _listed(transactions: list[int]) -> str:
    ids = [*map(str, transactions[:IDS_SHOWN]), *["..."] * (len(transactions) > IDS_SHOWN)]
    return counted(len(transactions), "transaction") + (f" (xid {', '.join(ids)})" if ids else "")
