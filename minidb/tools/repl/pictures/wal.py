r"""`\wal` shows the write-ahead log, and `\crash` shows what recovery makes of it."""

from minidb.features.deparser.steps import unversioned_state
from minidb.features.durability.database import DurableDatabase
from minidb.features.durability.records import Fields, Kind, Record
from minidb.features.durability.recovery import Source, read_definition
from minidb.features.durability.rows import decode_ids, decode_rows
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.identifiers import TID
from minidb.tools.repl.pictures.drawing import grid, legend, row_texts, show
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import counted

IDS_SHOWN = 8


def draw(shell: Shell, count: str = "20") -> None:
    database = _with_file(shell)
    if not (count.isdecimal() and len(count) < 10 and int(count)):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'"{count}" is not a number of records')
    records = database.last_records(int(count))
    if not records:
        return shell.output.say("The log is empty. The checkpoint has all that is committed.")
    owners = _owners(database)
    rows = []
    for position, record in records:
        cells = [str(position), str(record.transaction or ""), Kind(record.kind).name, _details(record, owners)]
        rows.append((cells, {Kind.COMMIT: "green", Kind.SYNCED: "dim"}.get(Kind(record.kind), "none")))
    grid(shell.output, ["position", "xid", "record", "contents"], rows)
    return legend(shell.output, "A transaction survives a power cut once a sync has passed its COMMIT.")


def crash(shell: Shell) -> None:
    """Nothing is written and nothing is closed in an orderly way, just as after `kill -9`."""
    old, output = _with_file(shell), shell.output
    unlogged = sorted(transaction.id for transaction in list(old.transactions.open) if transaction.id)
    database_name = shell.connections.sessions[shell.connections.current].database_name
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


def _with_file(shell: Shell) -> DurableDatabase:
    if not isinstance(shell.database, DurableDatabase):
        message, hint = "this database has no file, and so no log", 'Start minidb with one, as in "minidb school.db".'
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, hint=hint)
    return shell.database


def _listed(transactions: list[int]) -> str:
    ids = [*map(str, transactions[:IDS_SHOWN]), *["..."] * (len(transactions) > IDS_SHOWN)]
    return counted(len(transactions), "transaction") + (f" (xid {', '.join(ids)})" if ids else "")


def _owners(database: DurableDatabase) -> dict[int, CatalogObject]:
    """Return the object that each heap or state belongs to now, by its number in the log."""
    owners = {}
    for versions in database.catalogs.values():
        for item in versions.at().objects.values():
            contents = item.heap if isinstance(item, Table) else unversioned_state(item)
            if contents and contents in database.recorder.numbers:
                owners[database.recorder.numbers[contents]] = item
    return owners


def _details(record: Record, owners: dict[int, CatalogObject]) -> str:
    if record.kind == Kind.COMMIT:
        return ""
    if record.kind == Kind.SYNCED:
        return f"up to {int.from_bytes(record.payload[-8:])}"
    fields = Fields(record.payload)
    number = fields.number()
    owner = owners.get(number)
    name = owner.name if owner else "(gone)"
    match record.kind:
        case Kind.INSERT | Kind.DELETE:
            ids = decode_ids(fields)
            text = f"{name} {TID.format(ids.item(0))}" + f" and {len(ids) - 1} more" * (len(ids) > 1)
            if record.kind == Kind.INSERT and isinstance(owner, Table):
                rows = decode_rows(fields, [column.type for column in owner.columns], len(ids))
                text += f": {row_texts(rows[:1])[0]}"
            return text
        case Kind.STATE:
            return f"{name}: {fields.signed()}"
        case Kind.RENUMBER:
            return f"the rows of {name}"
        case Kind.DEFINE:
            fields.number()
            steps = sorted(read_definition(Source("", 0), fields).steps, key=lambda step: step.phase)
            return " ".join("; ".join(step.sql for step in steps).split())
        case Kind.DATABASE:
            return fields.text()
    return f"oid {fields.number() if record.kind == Kind.DROP else number}"
