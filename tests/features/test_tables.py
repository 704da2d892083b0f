"""What golden scripts cannot show of temporary tables, materialized views, the newer indexes and storage options."""

from contextlib import closing

import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.session.session import Session
from minidb.kernel.storage.btree import leaves
from tests.features.durability.simulated_disk import SimulatedDisk, open_on
from tests.features.durability.test_contents import after_crash
from tests.tools.dump.systems import Minidb, minidb

TEMPORARY = """
    CREATE TEMP TABLE scratch (id serial PRIMARY KEY, word text); INSERT INTO scratch (word) VALUES ('secret');
    COMMENT ON TABLE scratch IS 'secret'; CREATE TEMP VIEW both_kinds AS SELECT * FROM scratch, t;
    ALTER TABLE scratch ADD more int; TRUNCATE scratch; INSERT INTO scratch (word) VALUES ('secret')"""


def run(session, sql):
    return [row for result in session.run(sql) for batch in result for row in batch.column(0).to_list()]


def state_of(session, sql):
    with pytest.raises(SqlError) as raised:
        run(session, sql)
    return raised.value.state


def table(system, name):
    return system.shell.session.names().relation(name)


# Temporary tables


def test_temporary_objects_are_private_and_end_with_their_session(database):
    owner, other = Session(database), Session(database)
    run(other, "CREATE TABLE t (n int)")
    before = set(other.names().catalog.objects)
    run(owner, TEMPORARY + "; SET default_transaction_read_only = on")
    schema = owner.temporary_schema
    for sql in (
        f"TABLE {schema}.scratch",
        f"SET search_path = {schema}; TABLE scratch",
        f"SELECT nextval('{schema}.scratch_id_seq')",
        f"DROP TABLE {schema}.scratch",
        f"CREATE TABLE {schema}.planted (n int)",
        f"ALTER SCHEMA {schema} RENAME TO mine",
    ):
        assert state_of(other, sql) == "0A000"
    assert state_of(other, "DROP TABLE t") == "2BP01"
    owner.close()
    assert set(other.names().catalog.objects) == before


def test_nothing_permanent_can_draw_from_a_temporary_sequence(database):
    sql = "CREATE TEMP SEQUENCE s; CREATE TABLE t (n int DEFAULT nextval('s'))"
    assert state_of(Session(database), sql) == "42P16"


def test_temporary_work_is_not_saved():
    with closing(Minidb(open_on(disk := SimulatedDisk()))) as system:
        system.run("CREATE TABLE t (n int)")
        dump, commits = system.dump(), system.database.writing_commits
        system.run(TEMPORARY)
        assert (system.dump(), system.database.writing_commits) == (dump, commits)
        system.run("BEGIN; INSERT INTO t VALUES (1); UPDATE scratch SET more = 1; ALTER TABLE t RENAME TO u; COMMIT")
        for sql in "SELECT", "CHECKPOINT":
            system.run(sql)
            assert not any(b"secret" in data or b"scratch" in data for data in disk.files().values())
            with closing(Minidb(after_crash(disk))) as recovered:
                assert recovered.contents(recovered.relations()) == {"public.u": [b"n", b"1"]}


def test_a_temporary_table_does_not_hide_the_first_change_to_the_database_postgres():
    with closing(open_on(disk := SimulatedDisk())) as database:
        run(Session(database, database_name="postgres"), "CREATE TEMP TABLE a (n int); COMMIT; SELECT 1 AS n INTO b")
        with closing(after_crash(disk)) as recovered:
            assert run(Session(recovered, database_name="postgres"), "TABLE b") == [1]


# Materialized views


def test_a_file_keeps_the_rows_of_a_materialized_view_and_a_dump_computes_them():
    with closing(Minidb(open_on(disk := SimulatedDisk()))) as system:
        system.run("""
            CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW z AS SELECT sum(n) FROM t;
            CREATE VIEW v AS TABLE z; CREATE MATERIALIZED VIEW a AS TABLE v; CREATE UNIQUE INDEX ON a (sum);
            CREATE MATERIALIZED VIEW unfilled AS TABLE t WITH NO DATA; INSERT INTO t VALUES (2)""")
        with closing(Minidb(after_crash(disk))) as recovered, minidb(system.dump().decode()) as loaded:
            assert (recovered.rows("TABLE a")[1:], loaded.rows("TABLE a")[1:]) == ([b"1"], [b"3"])
            assert not table(recovered, "unfilled").is_populated
            assert not table(loaded, "unfilled").is_populated


# Indexes


@pytest.mark.parametrize(
    ("condition", "index"),
    [
        ("lower(word) = 'w7'", "by_lower"),
        ("lower(word) BETWEEN 'w70' AND 'w71'", "by_lower"),
        ("upper(word) = 'W7'", None),
        ("n = 7 AND is_open", "open_ones"),
        ("n = 7", None),
        ("n > 4990", "high_ones"),
        ("n IN (4950, 4960)", "high_ones"),
        ("n IN (4950, 7)", None),
        ("n >= 4900", None),
        ("word = 'W7'", "by_bytes"),
    ],
)
def test_the_planner_uses_an_index_only_if_it_has_all_the_rows(database, condition, index):
    session = Session(database)
    sql = """
        CREATE TABLE t AS SELECT n, 'W' || n AS word, n % 2 = 1 AS is_open FROM generate_series(1, 5000) AS n;
        CREATE INDEX by_lower ON t (lower(word)); CREATE INDEX open_ones ON t (n) WHERE is_open;
        CREATE INDEX high_ones ON t (word) WHERE n > 49 * 100; CREATE INDEX by_bytes ON t (word text_pattern_ops)"""
    run(session, sql)
    plan = "\n".join(run(session, f"EXPLAIN SELECT * FROM t WHERE {condition}"))
    assert (f"Index Scan using {index}" if index else "Seq Scan") in plan


def test_a_partial_index_has_entries_only_for_its_live_rows():
    with minidb("""
        CREATE TABLE t AS SELECT n FROM generate_series(1, 10) AS n; CREATE INDEX ON t ((n * 2)) WHERE n > 6;
        INSERT INTO t VALUES (0), (11); DELETE FROM t WHERE n IN (1, 8); VACUUM t""") as system:
        (index,) = table(system, "t").indexes
        assert [key for leaf in leaves(index.trees[0].tree.root) for key in leaf.keys.tolist()] == [14, 18, 20, 22]


# Storage options

SMALL = """
    CREATE TABLE t (id int, word text, PRIMARY KEY (id) WITH (fanout = 4) DEFERRABLE) WITH (page_rows = 4);
    CREATE INDEX ON t (lower(word)) WITH (fanout = 3, fillfactor = 70) WHERE id > 0;
"""
ROWS = "".join(f"INSERT INTO t (id, word) VALUES ({n}, {repr('w' * n) if n % 3 else 'NULL'});" for n in range(1, 11))


def shape(system):
    stored = table(system, "t")
    pages = [(page.used, page.capacity) for page in stored.heap.pages]
    return pages, [max(len(leaf.ids) for leaf in leaves(index.trees[0].tree.root)) for index in stored.indexes]


@pytest.mark.parametrize("change", ["", f"TRUNCATE t; {ROWS}", "ALTER TABLE t ADD more int", "VACUUM FULL t"])
def test_small_pages_and_nodes_last(change):
    with closing(Minidb(open_on(disk := SimulatedDisk()))) as system:
        system.run(SMALL + ROWS + change)
        with closing(Minidb(after_crash(disk))) as recovered, minidb(system.dump().decode()) as loaded:
            for each in system, recovered, loaded:
                pages, (by_id, by_word) = shape(each)
                assert pages == [(4, 4), (4, 4), (2, 4)]
                assert by_id <= 3
                assert by_word <= 2


def test_the_limits_of_storage_options(database):
    session = Session(database)
    run(session, "CREATE TEMP TABLE t WITH (page_rows = 1) ON COMMIT PRESERVE ROWS AS SELECT generate_series(1, 1000)")
    assert state_of(session, "INSERT INTO t VALUES (0)") == "54000"
    for options in "page_rows = 0", "page_rows", "page_row = 4", "fanout = 4":
        assert state_of(session, f"CREATE TABLE u (n int) WITH ({options})") == "22023"
    assert state_of(session, "CREATE INDEX ON t (generate_series) WITH (fanout = 2)") == "22023"
