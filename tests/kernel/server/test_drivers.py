"""asyncpg, pg8000 and psycopg's finer features."""

import asyncio
import io
from contextlib import asynccontextmanager, closing
from datetime import datetime
from decimal import Decimal

import asyncpg
import pg8000.dbapi
import psycopg
import pytest

from tests.kernel.server.test_conversations import SYNC, converse, describe, parse, query
from tests.kernel.server.test_stock_clients import VALUES

EVERY_TYPE = f"CREATE TABLE t ({', '.join(f'c{number} {name}' for number, name in enumerate(VALUES))})"
ROWS = [tuple(VALUES.values()), (None,) * len(VALUES)] * 5
NUMBERS = "CREATE TABLE t (n int PRIMARY KEY, word text); INSERT INTO t SELECT n, 'w' || n FROM generate_series(1, 9) n"


@asynccontextmanager
async def asyncpg_connection(address):
    connection = await asyncpg.connect(**address)
    try:
        yield connection
    finally:
        await connection.close()


@pytest.fixture(params=["minidb", "postgres"])
def address(request):
    """Each test runs on PostgreSQL too, which shows that what it expects is right."""
    if request.param == "minidb":
        return {
            "host": "127.0.0.1",
            "port": request.getfixturevalue("server").port,
            "user": "ada",
            "database": "minidb",
        }
    info = request.getfixturevalue("postgres").info
    return {"host": "127.0.0.1", "port": info.port, "user": info.user, "database": info.dbname}


@pytest.fixture
def pg(address):
    """A connection of psycopg's."""
    options = {"dbname" if name == "database" else name: value for name, value in address.items()}
    with psycopg.connect(**options, autocommit=True) as connection:
        yield connection


def test_asyncpg_has_its_types_inferred_and_sends_each_in_binary(address):
    async def play():
        async with asyncpg_connection(address) as connection:
            await connection.execute(EVERY_TYPE)
            await connection.executemany(f"INSERT INTO t VALUES ({', '.join(f'${n + 1}' for n in range(16))})", ROWS)
            assert await connection.copy_records_to_table("t", records=ROWS) == "COPY 10"
            assert list(map(tuple, await connection.fetch("TABLE t"))) == ROWS * 2
            for number, value in enumerate(VALUES.values()):
                assert await connection.fetchval(f"SELECT count(*) FROM t WHERE c{number} = $1", value) == 10
            saved = io.BytesIO()
            await connection.copy_from_table("t", output=saved, format="binary")
            await connection.copy_to_table("t", source=io.BytesIO(saved.getvalue()), format="binary")
            assert list(map(tuple, await connection.fetch("TABLE t"))) == ROWS * 4

    asyncio.run(play())


def test_asyncpg_cursors_savepoints_and_a_changed_table(address):
    async def play():
        async with asyncpg_connection(address) as connection:
            await connection.execute(NUMBERS)
            async with connection.transaction(isolation="repeatable_read"):
                query = "SELECT n FROM t WHERE n > $1 ORDER BY n"
                assert [n async for (n,) in connection.cursor(query, 4, prefetch=2)] == [5, 6, 7, 8, 9]
                cursor = await connection.cursor(query, 0)
                assert await cursor.forward(3) == 3
                with pytest.raises(asyncpg.UniqueViolationError):
                    async with connection.transaction():
                        await connection.execute("INSERT INTO t VALUES ($1)", 1)
                assert await cursor.fetch(2) == [(4,), (5,)]
            for _ in range(3):
                assert await connection.fetch("SELECT * FROM t WHERE n = $1", 1) == [(1, "w1")]
            await connection.execute("ALTER TABLE t DROP word")
            assert await connection.fetch("SELECT * FROM t WHERE n = $1", 1) == [(1,)]  # it prepares again by itself
            with pytest.raises(TimeoutError):
                await connection.execute("SELECT pg_sleep(30)", timeout=0.1)
            assert await connection.fetchval("SELECT 1") == 1

    asyncio.run(play())


def test_an_asyncpg_pool_resets_what_it_gets_back(address):
    async def play():
        async with asyncpg.create_pool(**address, min_size=1, max_size=1) as pool:
            async with pool.acquire() as connection:
                await connection.execute("SET application_name = 'left behind'")
                first = connection.get_server_pid()
            async with pool.acquire() as connection:
                assert (connection.get_server_pid(), await connection.fetchval("SHOW application_name")) == (first, "")

    asyncio.run(play())


def test_pg8000(address):
    with closing(pg8000.dbapi.connect(**address)) as connection:
        cursor = connection.cursor()
        cursor.execute(EVERY_TYPE)
        cursor.executemany(f"INSERT INTO t VALUES ({', '.join(['%s'] * len(VALUES))})", ROWS)
        connection.commit()
        with pytest.raises(pg8000.dbapi.DatabaseError, match="22012"):
            cursor.execute("SELECT 1 / %s", [0])
        connection.rollback()
        cursor.execute("COPY t TO STDOUT csv", stream=(saved := io.StringIO()))
        cursor.execute("COPY t FROM STDIN csv", stream=io.StringIO(saved.getvalue()))
        cursor.execute("SELECT * FROM t WHERE c13 IS NULL OR c13 < %s", [datetime(2030, 1, 1)])
        assert list(map(tuple, cursor.fetchall())) == ROWS * 2


def test_psycopg_pipelines_recover_at_sync(pg):
    pg.execute(NUMBERS)

    def pipelined():
        with pg.pipeline() as pipeline:
            pg.execute("DELETE FROM t WHERE n > %s", [2])
            pipeline.sync()
            pg.cursor().executemany("INSERT INTO t VALUES (%s)", [[20], [1], [21]])

    with pytest.raises(psycopg.errors.UniqueViolation):
        pipelined()
    with pg.pipeline():
        cursors = [pg.execute("SELECT sum(n) + %s FROM t", [number]) for number in range(8)]
    assert [cursor.fetchone() for cursor in cursors] == [(3 + number,) for number in range(8)]


def test_psycopg_nested_transactions(pg):
    pg.execute(NUMBERS)
    with pg.transaction():
        pg.execute("DELETE FROM t WHERE n > 2")
        with pytest.raises(psycopg.errors.DivisionByZero), pg.transaction():
            pg.execute("UPDATE t SET n = 10 / (n - 2)")
        with pg.transaction():
            pg.execute("INSERT INTO t VALUES (3)")
    assert pg.execute("SELECT sum(n) FROM t").fetchone() == (6,)


@pytest.mark.parametrize("form", ["text", "binary"])
def test_psycopg_copy(pg, form):
    pg.execute(EVERY_TYPE)
    types = ["text" if "char" in name else name for name in VALUES]
    with pg.cursor().copy(f"COPY t FROM STDIN (FORMAT {form})") as copy:
        copy.set_types(types)
        for row in ROWS:
            copy.write_row(row)
    with pg.cursor().copy(f"COPY t TO STDOUT (FORMAT {form})") as copy:
        copy.set_types(types)
        assert list(copy.rows()) == ROWS


def test_binary_copy_applies_modifiers_and_names_the_bad_row(pg):
    pg.execute("CREATE TABLE t (amount numeric(3, 1), code char(3))")

    def load(rows):
        with pg.cursor().copy("COPY t FROM STDIN BINARY") as copy:
            for row in rows:
                copy.write_row(row)

    load([(Decimal("1.26"), "a")])
    assert pg.execute("TABLE t").fetchall() == [(Decimal("1.3"), "a  ")]
    with pytest.raises(psycopg.errors.StringDataRightTruncation, match="COPY t, line 17001, column code"):
        load([(None, "a")] * 17_000 + [(None, "abcd")])


@pytest.mark.parametrize("binary", [False, True])
def test_psycopg_named_cursors(pg, binary):
    pg.execute(NUMBERS)
    with pg.transaction(), pg.cursor("reader", binary=binary) as cursor:
        cursor.itersize = 2
        cursor.execute("SELECT n FROM t WHERE n > %s ORDER BY n", [1])
        assert (cursor.description[0].name, cursor.fetchone()) == ("n", (2,))
        cursor.scroll(2)
        assert list(cursor) == [(n,) for n in range(5, 10)]


def test_psycopg_in_another_encoding(pg):
    pg.execute("CREATE TABLE t AS SELECT * FROM (VALUES ('€'), ('é')) AS v (word); SET client_encoding = latin1")
    assert pg.execute("SELECT nullif(word, chr(8364)) AS å, ascii(%s) FROM t", ["ü"]).fetchall() == [
        (None, 252),
        ("é", 252),
    ]
    assert pg.execute("SELECT %b::text[] AS a", [["é"]], binary=True).fetchone() == (["é"],)
    with pytest.raises(psycopg.errors.UndefinedColumn, match="größe"):
        pg.execute("SELECT größe")
    with pytest.raises(psycopg.errors.UntranslatableCharacter):
        pg.execute("TABLE t")


INFERRED = [
    "SELECT $1 + 1, $2 || 'a', $3 AND true, -$4::int, $5",
    "SELECT * FROM t WHERE c1 = $1 AND c6 > $2 AND c7 LIKE $3 AND c8 = $4 AND c9 = $5 LIMIT $6 OFFSET $7",
    "SELECT FROM t WHERE c2 IN ($1, $2) AND c3 BETWEEN $3 AND $4 AND $5 IN (c11, c11)",
    "SELECT coalesce($1, c4), CASE WHEN $2 THEN $3 ELSE c6 END, nullif(c2, $4), greatest($5, c11) FROM t",
    "SELECT substr($1, $2, $3), round($4, $5), date_trunc($6, c13), c14 - $7::interval, length($8) FROM t",
    "SELECT FROM t WHERE c2 = (SELECT max(c2) FROM t WHERE c0 = $1) AND (c1, c7) = ($2, $3)",
    "SELECT $1 IN (SELECT c3 FROM t)",
    "SELECT lag(c2, $1, $2) OVER (ROWS $3 PRECEDING), count(*) FILTER (WHERE $4) OVER () FROM t",
    "SELECT c2 FROM t UNION SELECT $1",
    "SELECT c2 FROM t GROUP BY c2 HAVING count(*) > $1 AND sum(c6) < $2",
    "SELECT $1::int, $1 + 1, $2::varchar(3), $3::numeric(5, 2)",
    "INSERT INTO t (c2, c8, c6) VALUES ($1, $2, $3), ($4, $5, $6) RETURNING c2 + $7",
    "INSERT INTO t (c2, c11) SELECT $1, $2",
    "UPDATE t SET c3 = c3 + $1, (c0, c12) = ($2, $3) WHERE c10 = $4",
    "WITH w AS (SELECT $1::date AS d) SELECT d + $2::int FROM w, generate_series(1, $3)",
    "SELECT FROM t WHERE c2 = ANY($1)",
    "EXPLAIN DELETE FROM t WHERE c5 < $1",
]


def test_parameters_get_postgresqls_types(wire, postgres):
    messages = [
        query(f"DROP TABLE t; {EVERY_TYPE}"),
        *(step for sql in INFERRED for step in (parse(sql), describe("S"), SYNC)),
    ]
    ours, theirs = (
        [each for each in converse(peer, messages) if each[0] in b"tE"] for peer in (wire(), wire(postgres.info.port))
    )
    assert list(zip(INFERRED, ours, strict=True)) == list(zip(INFERRED, theirs, strict=True))


@pytest.mark.parametrize(
    ("statement", "column", "constraint"),
    [
        ("INSERT INTO t VALUES (1, 1, NULL)", None, "t_pkey"),
        ("INSERT INTO t VALUES (3, NULL, NULL)", "size", None),
        ("INSERT INTO t VALUES (3, 0, NULL)", None, "t_size_check"),
        ("INSERT INTO t VALUES (3, 1, 9)", None, "t_parent_fkey"),
        ("DELETE FROM t WHERE id = 1", None, "t_parent_fkey"),
        ("ALTER TABLE t ADD UNIQUE (size)", None, "t_size_key"),
        ("ALTER TABLE t ALTER parent SET NOT NULL", "parent", None),
    ],
)
def test_an_error_names_the_broken_constraint(address, statement, column, constraint):
    async def violate():
        async with asyncpg_connection(address) as connection:
            await connection.execute(
                "CREATE TABLE t (id int PRIMARY KEY, size int NOT NULL CHECK (size > 0), parent int REFERENCES t);"
                "INSERT INTO t VALUES (1, 1, NULL), (2, 1, 1)"
            )
            await connection.execute(statement)

    with pytest.raises(asyncpg.IntegrityConstraintViolationError) as caught:
        asyncio.run(violate())
    error = caught.value
    assert (error.schema_name, error.table_name) == ("public", "t")
    assert (error.column_name, error.constraint_name) == (column, constraint)


def test_a_session_knows_the_number_that_its_driver_was_told(connect):
    connections = connect(), connect()
    numbers = [each.execute("SELECT pg_backend_pid()").fetchone()[0] for each in connections]
    assert numbers == [each.info.backend_pid for each in connections] and numbers[0] != numbers[1]
