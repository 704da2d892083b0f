"""A bad file gives a clear error and is left as it is. It never gives fewer rows, except for a torn tail."""

import sqlite3
from contextlib import closing
from zlib import crc32

import pytest

import minidb
from minidb.features.durability.records import CHECKPOINT_MAGIC, HEADER_BYTES, Kind, Place, Record, RecordFile, pack
from minidb.kernel.errors import SqlError
from minidb.kernel.session.session import Session
from tests.features.durability.simulated_disk import LOG, PATH, SimulatedDisk, open_on, query, run


@pytest.fixture(scope="module")
def crashed():
    """The files of a crash, with row 1 in the checkpoint and rows 2 and 3 in the log. Also the log's records."""
    with closing(open_on(disk := SimulatedDisk())) as database:
        for sql in "CREATE TABLE t AS SELECT 1", "CHECKPOINT", "INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (3)":
            query(database, sql)
        return disk.files(), list(database.last_records(99))


def refusal(files):
    disk = SimulatedDisk(files)
    with pytest.raises(SqlError) as caught:
        open_on(disk)
    assert disk.files() == files
    return caught.value


def rows(files):
    return [n for (n,) in query(open_on(SimulatedDisk(files)), "TABLE t")]


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1 << position % 8]) + data[position + 1 :]


def test_a_flipped_bit_anywhere_is_reported_with_its_place(crashed):
    files, records = crashed
    last_synced = records[-1][0]
    for path, end in (PATH, len(files[PATH]) - 1), (LOG, last_synced):
        for position in range(end):
            error = refusal(files | {path: flipped(files[path], position)})
            start, place = error.message.split(" at byte ")
            assert (error.state, start) == ("XX001", f'database file "{path}" is damaged')
            assert position - 200 < int(place) <= position
    assert rows(files | {LOG: flipped(files[LOG], last_synced)}) == [1, 2, 3]


def test_a_checkpoint_that_was_cut_off_is_damaged(crashed):
    checkpoint = crashed[0][PATH]
    assert {refusal({PATH: checkpoint[:size]}).state for size in range(1, len(checkpoint) - 1)} == {"XX001"}


def test_a_torn_last_transaction_is_dropped(crashed):
    files, records = crashed
    (insert, _), _, (synced, _) = records[-3:]
    for size in range(insert, synced):
        assert rows(files | {LOG: files[LOG][:size]}) == [1, 2]
    report = open_on(SimulatedDisk(files | {LOG: files[LOG][: synced - 9]})).report
    assert (len(report.redone), len(report.discarded), report.torn_bytes > 0) == (1, 1, True)


def test_valid_records_after_a_lost_one_are_dropped_if_none_was_synced(monkeypatch):
    monkeypatch.setattr("minidb.features.durability.database.DurableDatabase._sync_soon", lambda self: None)
    with closing(open_on(disk := SimulatedDisk())) as database, closing(Session(database)) as session:
        run(session, "CREATE TABLE t AS SELECT 1")
        for sql in "SET synchronous_commit = off", "INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (3)":
            run(session, sql)
        files, (position, _) = disk.files(), database.last_records(4)[0]
    assert rows(files) == [1, 2, 3]
    assert rows(files | {LOG: flipped(files[LOG], position)}) == [1]


def test_a_file_without_its_log(crashed):
    files, _ = crashed
    error = refusal({PATH: files[PATH]})
    assert error.state == "XX001" and "is missing" in error.message and "empty file" in error.hint
    assert rows({PATH: files[PATH], LOG: b""}) == [1]


def test_a_log_without_its_file(crashed):
    assert "has lost its database file" in refusal({LOG: crashed[0][LOG]}).message
    assert refusal(crashed[0] | {PATH: b""}).state == "XX001"


@pytest.mark.parametrize("since_backup", ["", "CHECKPOINT"])
def test_a_log_beside_a_restored_backup(since_backup):
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, "CREATE TABLE t AS SELECT 1")
    backup = disk.files()
    database = open_on(disk)
    for sql in "DELETE FROM t", since_backup, "INSERT INTO t VALUES (2)":
        query(database, sql)
    assert "restored a backup" in refusal(disk.files() | backup).hint
    assert rows(backup) == [1]


def test_a_newer_format(crashed):
    data = crashed[0][PATH]
    header = data[:16] + (2).to_bytes(4) + data[20 : HEADER_BYTES - 4]
    error = refusal({PATH: header + crc32(header).to_bytes(4) + data[HEADER_BYTES:]})
    assert (error.state, error.hint) == ("0A000", "A later release of minidb wrote it.")


def test_files_of_other_kinds(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE t (a)")
    (tmp_path / "dump.sql").write_text("-- minidb dump, format 2\nSELECT 1;\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, words in ("other.db", "SQLite"), ("dump.sql", "minidb -f FILE"), (".", "Is a directory"):
        with pytest.raises(minidb.ProgrammingError, match=words):
            minidb.connect(tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def with_statements(*statements):
    """A checkpoint with the right checksums, which runs these statements to make an object."""
    disk = SimulatedDisk()
    steps = b"".join(pack(phase, sql, 0) for phase, sql in enumerate(["CREATE SCHEMA public", *statements]))
    RecordFile.create(disk.open(PATH), PATH, CHECKPOINT_MAGIC, Place()).append(
        [
            Record(Kind.DATABASE, pack(1, "minidb", "CREATE DATABASE minidb")),
            Record(Kind.DEFINE, pack(1, 2, 0, "", "", "") + steps),
            Record(Kind.COMMIT),
        ]
    )
    return disk.files()


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1",
        "INSERT INTO t VALUES (1)",
        "COPY t TO 'copied.csv'",
        "CREATE TABLE u AS SELECT 1",
        "CREATE VIEW v AS SELECT 1; SELECT 1",
        "DROP DATABASE postgres",
        "SET search_path = other",
    ],
)
def test_a_file_can_only_define_things(sql):
    assert rows(with_statements("CREATE TABLE public.t (a int)")) == []
    error = refusal(with_statements("CREATE TABLE public.t (a int)", sql))
    assert error.state == "XX001" and "not a definition" in error.detail
