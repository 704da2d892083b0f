"""The reader of database files. A changed byte nearly always fails a checksum, so most inputs are given right ones."""

from contextlib import closing

from minidb.features.durability.records import CHECKPOINT_MAGIC, HEADER_BYTES, LOG_MAGIC, Place, Record, RecordFile
from minidb.kernel.errors import SqlError
from minidb.tools.dump.files import dump_pieces
from tests.features.durability.simulated_disk import LOG, PATH, SimulatedDisk, open_on, query

RAW, RECORDS = b"\0", b"\1"
BETWEEN_FILES, BETWEEN_RECORDS = b"<file>", b"<>"
COLUMNS = [
    ("int PRIMARY KEY", "1", "2"),
    ("text UNIQUE CHECK (a <> 'b')", "'é'", "NULL"),
    ("text", "repeat('é', 130)", "''"),
    ("numeric UNIQUE", "1.50", "-2.25"),
    ("numeric", "'NaN'", "1e30"),
    ("bytea", "'\\x00'", "NULL"),
    ("date UNIQUE", "'2024-02-29'", "'infinity'"),
    ("timestamptz DEFAULT now()", "'2024-02-29'", "NULL"),
    ("interval", "'1 day'", "'-1 mon'"),
    ("boolean", "true", "false"),
    ("float4", "1.5", "'NaN'"),
    ("serial", "DEFAULT", "DEFAULT"),
]


def files(data):
    """The first byte says whether the rest is the two files themselves, or only the kinds and payloads of records."""
    checkpoint, _, log = data[1:].partition(BETWEEN_FILES)
    disk = SimulatedDisk({PATH: checkpoint, LOG: log} if log else {PATH: checkpoint})
    if data[:1] != RAW:
        disk = SimulatedDisk()
        first = _write(disk, PATH, CHECKPOINT_MAGIC, Place(), checkpoint)
        if log:
            first.file.write(first.end, b"L")
            _write(disk, LOG, LOG_MAGIC, Place(first.identity), log)
    before = disk.files()
    try:
        database = open_on(disk)
    except SqlError as error:
        assert error.state != "XX000" and "internal error" not in error.render(), error.render()
        assert disk.files() == before
        return
    with closing(database):  # whatever was let in can be read, and written again
        b"".join(dump_pieces(database))
        for name in list(database.catalogs)[:1]:
            query(database, 'CREATE SCHEMA "one more"', database_name=name)
    open_on(disk).close()


def seeds():
    for definition, first, second in COLUMNS:
        with closing(open_on(disk := SimulatedDisk())) as database:
            query(database, f"CREATE TABLE t (a {definition}); INSERT INTO t VALUES ({first}), ({second})")
        yield RECORDS + _payloads(disk, PATH, CHECKPOINT_MAGIC)
        with closing(open_on(disk)) as database:
            query(database, "UPDATE t SET a = a" if definition != "boolean" else "CREATE VIEW v AS TABLE t")
            yield RECORDS + _payloads(disk, PATH, CHECKPOINT_MAGIC) + BETWEEN_FILES + _payloads(disk, LOG, LOG_MAGIC)
            if definition == "boolean":
                yield RAW + disk.files()[PATH] + BETWEEN_FILES + disk.files()[LOG].rstrip(b"\0")


def _write(disk, path, magic, follows, data):
    file = RecordFile.create(disk.open(path), path, magic, follows)
    file.append(Record(piece[0], piece[1:]) for piece in data.split(BETWEEN_RECORDS) if piece)
    return file


def _payloads(disk, path, magic):
    records = RecordFile.open(disk.open(path), path, magic).read(HEADER_BYTES)
    return BETWEEN_RECORDS.join(bytes([record.kind]) + record.payload for _, record in records)
