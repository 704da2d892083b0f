"""The last records of the write-ahead log, each with its contents in words.

position  xid  kind    contents
120       4    INSERT  pet (0,1) and 2 more: 1, Rex
210       4    COMMIT
"""

from attrs import frozen

from minidb.features.deparser.steps import unversioned_state
from minidb.features.durability.database import DurableDatabase
from minidb.features.durability.records import Fields, Kind, Record
from minidb.features.durability.recovery import Source, read_definition
from minidb.features.durability.rows import decode_ids, decode_rows
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.settings import Settings
from minidb.kernel.types.identifiers import TID
from minidb.tools.inspection.reading import first_values, listed


@frozen
class LogRecord:
    position: int
    xid: int | None
    kind: str
    contents: str


@frozen
class Log:
    records: tuple[LogRecord, ...]


def inspect_log(session: Session, count: int = 20) -> Log:
    if session.settings.role_oid:  # the log has the rows of every table
        raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied: only the administrator may read the log")
    database = with_file(session.database)
    owners = _owners(database)
    records = []
    for position, record in database.last_records(count):
        contents = _contents(record, owners, session.settings)
        records.append(LogRecord(position, record.transaction or None, Kind(record.kind).name, contents))
    return Log(tuple(records))


def with_file(database: Database) -> DurableDatabase:
    if not isinstance(database, DurableDatabase):
        message, hint = "this database has no file, and so no log", 'Start minidb with one, as in "minidb school.db".'
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, hint=hint)
    return database


def _owners(database: DurableDatabase) -> dict[int, CatalogObject]:
    """Return the object that each heap or state belongs to now, by its number in the log."""
    owners = {}
    for versions in database.catalogs.values():
        for item in versions.at().objects.values():
            contents = item.heap if isinstance(item, Table) else unversioned_state(item)
            if contents and contents in database.recorder.numbers:
                owners[database.recorder.numbers[contents]] = item
    return owners


def _contents(record: Record, owners: dict[int, CatalogObject], settings: Settings) -> str:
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
                text += f": {listed(first_values(rows, settings))}"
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
