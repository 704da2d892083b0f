"""The cases of cases.json, each through the client that it names. Each is a fault that another engine had."""

import asyncio
import json

import psycopg
import pytest

from tests.corpus.test_cases import ALL_CASES
from tests.kernel.server.test_drivers import asyncpg_connection


def cases(*clients):
    chosen = [case for case in ALL_CASES if case["client"] in clients]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["fault"][:50])


def as_json(rows):
    return json.loads(json.dumps(list(map(tuple, rows)), default=str))


def set_up(client, case):
    for number, sql in enumerate(case["setup"]):
        if state := case.get("setup_errors", {}).get(str(number)):
            with pytest.raises(psycopg.errors.lookup(state)):
                client.execute(sql)
        else:
            client.execute(sql)


@cases("any", "simple query protocol", "psycopg", "psycopg binary")
def test_with_psycopg(client, case):
    """Without parameters or binary results, psycopg sends a simple query."""
    set_up(client, case)
    if state := case.get("expected_sqlstate"):
        assert client.info.transaction_status.name == "INERROR"
        with pytest.raises(psycopg.errors.lookup(state)):
            client.execute(case["query"])
        return
    cursor = client.execute(case["query"], case.get("params"), binary="expected_hex" in case)
    assert as_json(cursor.fetchall() if cursor.description else []) == case["expected_rows"]
    assert psycopg.pq.ExecStatus(cursor.pgresult.status).name == case.get("expected_status", "TUPLES_OK")
    for index, expected in enumerate(case.get("expected_hex", [])):
        assert cursor.pgresult.get_value(0, index).hex() == expected


@cases("asyncpg", "asyncpg cursor")
def test_with_asyncpg(server, client, case):
    async def play():
        async with asyncpg_connection({"host": "127.0.0.1", "port": server.port, "user": "minidb"}) as connection:
            statement = await connection.prepare(case["query"])
            assert [each.oid for each in statement.get_parameters()] == case.get("expected_param_oids", [])
            if "fetch" not in case:
                return await statement.fetch(*case["params"])
            async with connection.transaction():
                return await (await statement.cursor()).fetch(case["fetch"])

    set_up(client, case)
    assert as_json(asyncio.run(play())) == case["expected_rows"]
