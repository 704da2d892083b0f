"""What the golden scripts cannot show: refusals, dumps, binary results, and loading on demand."""

import asyncio
import io
import subprocess
import sys
from pathlib import Path

import asyncpg
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

import minidb
from minidb.kernel.catalog.namespace import SYSTEM_RELATIONS
from minidb.kernel.on_demand import load_offered
from tests.tools.dump import systems


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("DELETE FROM pg_class", "55000"),
        ("UPDATE information_schema.tables SET table_name = 'x'", "55000"),
        ("INSERT INTO pg_namespace VALUES (1)", "55000"),
        ("DROP VIEW IF EXISTS information_schema.tables", "42501"),
        ("ALTER TABLE pg_class RENAME TO x", "42501"),
        ("TRUNCATE pg_class", "42501"),
        ("CREATE TABLE t (a oid REFERENCES pg_class)", "42501"),
        ("CREATE TABLE pg_catalog.t ()", "42501"),
        ("CREATE OR REPLACE VIEW information_schema.tables AS SELECT 1", "0A000"),
        ("DROP SCHEMA information_schema CASCADE", "0A000"),
        ("SELECT * FROM pg_statistic", "0A000"),
        ("CREATE TABLE t AS SELECT 'pg_class'::regclass", "0A000"),
        ("SELECT '{{1}}'::int[]", "0A000"),
        ("SELECT ARRAY[ARRAY[1]]", "0A000"),
        ("SELECT ARRAY['a' COLLATE \"sv_SE\"]", "0A000"),
        ("SELECT array_agg('a' COLLATE \"sv_SE\")", "0A000"),
    ],
)
def test_refusals(db, sql, state):
    with pytest.raises(minidb.Error) as raised:
        db.execute(sql)
    assert raised.value.sqlstate == state


def test_every_column_of_every_view_can_be_read(ours):
    load_offered()
    with psycopg.connect(ours) as connection:
        for view in SYSTEM_RELATIONS.values():
            cursor = connection.execute(f"TABLE {view.schema}.{view.name}")
            assert [column.name for column in cursor.description] == [column.name for column in view.columns]


def test_columns_have_the_names_and_types_of_postgres(theirs):
    load_offered()
    stand_ins = {"pg_node_tree": ["text"], "regproc": ["oid", "text"]}
    stand_ins |= {name: ["_text"] for name in ("_aclitem", "_regtype", "anyarray")}
    with psycopg.connect(theirs) as connection:
        names = dict(connection.execute("SELECT oid, typname FROM pg_type"))
        for view in SYSTEM_RELATIONS.values():
            described = connection.execute(f"TABLE {view.schema}.{view.name} LIMIT 0").description
            real = {column.name: names[column.type_code] for column in described}
            own = {column.name: column.type.short_name for column in view.columns}
            own.pop("prattrs", None)  # psql casts it to an array, and minidb has none that counts from 0
            for name, kind in own.items():
                assert kind in (real[name], *stand_ins.get(real[name], ())), f"{view.name}.{name}"


def test_binary_values_are_those_of_postgres(ours, theirs):
    query = """SELECT 4294967295::oid, 'é'::name, 'r'::"char", ''::"char", 'pg_class'::regclass, NULL::regtype,
               ARRAY[1, NULL, 0], ARRAY['é', ''], '{}'::oid[], ARRAY['r'::"char"], json_build_object('a', 'é'), indkey,
               %b::int8[], %b::text[] FROM pg_index WHERE indexrelid = 'player_team_name_key'::regclass"""

    def cells(address):
        with psycopg.connect(address) as connection:
            result = connection.execute(query, [[1, None], ["a", "b c"]], binary=True).pgresult
            return [(result.ftype(at), result.get_value(0, at)) for at in range(result.nfields)]

    assert cells(ours) == cells(theirs)


def test_types_have_the_lengths_of_postgres(ours, theirs):
    with psycopg.connect(ours) as own, psycopg.connect(theirs) as real:
        query = "SELECT typname, typlen FROM pg_type WHERE oid < 10000"
        assert set(own.execute(query)) <= set(real.execute(query))


def test_asyncpg_can_look_types_up_and_quote_arguments(ours, theirs):
    async def play(address):
        given, saved = conninfo_to_dict(address), io.BytesIO()
        connection = await asyncpg.connect(database=given.pop("dbname"), **given)
        found = await connection.fetch("SELECT 2 = ANY ($1), $2::varchar[], ARRAY[true], ARRAY[1::int8]", [1, 2], ["é"])
        await connection.copy_from_query("SELECT $1::int, $2::text, $3::text", -1, "it's a\\b", None, output=saved)
        await connection.close()
        return list(map(tuple, found)), saved.getvalue()

    assert asyncio.run(play(ours)) == asyncio.run(play(theirs))


@pytest.mark.parametrize(
    "query",
    ["SELECT 1 AS a, 2", "SELECT 1 AS y, 2 AS x ORDER BY x", "VALUES (1, 2)", "SELECT * FROM (SELECT 1, 2 AS b) AS t"],
)
def test_the_definition_of_a_view_names_its_columns(db, query):
    db.execute(f"CREATE VIEW v (x, y) AS {query}")
    cursor = db.execute(db.execute("SELECT pg_get_viewdef('v')").fetchone()[0])
    assert ([column[0] for column in cursor.description], cursor.fetchall()) == (["x", "y"], [(1, 2)])


def test_a_role_can_read_the_definitions_of_what_it_may_not_use(db):
    db.execute("""
        CREATE SCHEMA hidden; CREATE FUNCTION hidden.f() RETURNS int LANGUAGE sql AS 'SELECT 1';
        CREATE TABLE hidden.t (a int DEFAULT hidden.f()); CREATE VIEW v (b) AS SELECT a FROM hidden.t;
        CREATE TABLE mine (c int); CREATE ROLE ada; GRANT SELECT (c) ON mine TO ada; SET ROLE ada""")
    assert db.execute("SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef").fetchall() == [("hidden.f()",)]
    assert db.execute("SELECT pg_get_viewdef('v')").fetchall() == [(" SELECT a AS b\n  FROM hidden.t;",)]
    query = "SELECT table_name FROM information_schema.tables WHERE table_schema IN ('public', 'hidden')"
    assert db.execute(query).fetchall() == [("mine",)]


def test_the_temporary_objects_of_another_session_are_only_in_pg_catalog(minidb_address):
    with psycopg.connect(minidb_address, autocommit=True) as first, psycopg.connect(minidb_address) as second:
        first.execute("CREATE TEMP TABLE t (a serial CHECK (a > 0)); CREATE TEMP VIEW v (b) AS SELECT a FROM t")
        for view in SYSTEM_RELATIONS.values():
            second.execute(f"TABLE {view.schema}.{view.name}")
        query = "SELECT oid::regclass::text, pg_table_is_visible(oid) FROM pg_class WHERE relname = 't'"
        assert second.execute(query).fetchall() == [(f"pg_temp_{first.info.backend_pid}.t", False)]
        assert not second.execute("SELECT FROM information_schema.columns WHERE table_name IN ('t', 'v')").fetchall()


def test_python_values(db):
    row = db.execute("SELECT 1::oid, 'r'::\"char\", 1259::regclass, ARRAY['a', NULL], NULL::int[]").fetchone()
    assert row == (1, "r", "pg_class", ["a", None], None)


def test_a_statement_that_runs_again_sees_the_new_catalog(db):
    for count in range(8):
        assert db.execute("SELECT count(*) FROM pg_tables WHERE schemaname = ?", ["public"]).fetchone() == (count,)
        db.execute(f"CREATE TABLE t{count} ()")


def test_an_array_that_reads_no_column_is_unnested_once(plan_of):
    plan = plan_of("SELECT n FROM generate_series(1, 9) AS n WHERE n = ANY (ARRAY(SELECT generate_series(1, 3)))")
    assert "InitPlan" in plan
    assert "SubPlan" not in plan


def test_a_view_over_system_views_is_dumped_and_loaded():
    with systems.minidb() as first, systems.minidb() as second:
        first.run("""
            CREATE TABLE t (id int PRIMARY KEY);
            CREATE VIEW keys AS
            SELECT c.oid::regclass AS name, table_type, k.*, ARRAY(SELECT 1) || (ARRAY[2]::int[])[1] AS numbers, kind
            FROM pg_class AS c JOIN information_schema.tables ON table_name = relname JOIN pg_index ON indrelid = c.oid,
                 unnest(indkey) WITH ORDINALITY AS k, LATERAL (SELECT relkind AS kind) AS l
            WHERE kind = ANY ('{r}')""")
        second.load(first.dump())
        assert second.rows("TABLE keys")[1:] == [b"t\tBASE TABLE\t1\t1\t{1,2}\tr"]


def test_it_is_imported_only_when_it_is_used():
    program = """if True:
        import sys, minidb
        db = minidb.connect()
        db.execute("CREATE TABLE t (a int PRIMARY KEY); SELECT a + 1 FROM t WHERE a = ANY (ARRAY[1, 2])")
        is_imported = "minidb.features.pg_catalog.inventory" in sys.modules
        print(is_imported, db.execute("SELECT tablename FROM pg_tables").fetchall())"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False [('t',)]\n"


def test_the_manual_adds_a_view():
    section = (Path(__file__).parents[3] / "docs" / "catalog.md").read_text().split("## Adding a view")[1]
    example = section.split("```python")[1].split("```")[0]
    start = "import minidb; db = minidb.connect(); db.execute('CREATE TABLE t AS SELECT 1')"
    program = f"{start}\n{example}\nprint(db.execute('TABLE pg_pages').fetchall())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[('t', 1)]\n"


def test_libpq_can_choose_a_server(ours, theirs):
    for wanted in "read-write", "primary", "prefer-standby":
        psycopg.connect(ours, target_session_attrs=wanted).close()
    with pytest.raises(psycopg.OperationalError, match="not in hot standby"):
        psycopg.connect(ours, target_session_attrs="standby")

    names = ["in_hot_standby", "is_superuser", "session_authorization", "default_transaction_read_only"]
    with psycopg.connect(ours) as own, psycopg.connect(theirs) as real:
        assert list(map(own.info.parameter_status, names)) == list(map(real.info.parameter_status, names))


def test_arrays_as_untyped_text_parameters(ours):
    """This is how node-postgres sends them."""
    query = b"SELECT date '2024-01-02' = ANY ($1), 2.5 = ANY ($2), 'sad'::mood = ANY ($3)"
    with psycopg.connect(ours) as connection:
        result = connection.pgconn.exec_params(query, [b'{"2024-01-02"}', b'{"1","2.50"}', b'{"so so"}'])
        assert [result.get_value(0, at) for at in range(3)] == [b"t", b"t", b"f"]
