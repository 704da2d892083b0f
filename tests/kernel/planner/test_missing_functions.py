"""A call that PostgreSQL accepts runs or gives 0A000. Only one that PostgreSQL rejects too "does not exist"."""

import random

import pytest
from psycopg.pq import DiagnosticField

import minidb
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.types.names import BUILT_IN_TYPES
from tests.differential.engines import Failure, new_minidb
from tests.kernel.planner.postgres_calls import FILE, file_text, signatures, spelled

UNDEFINED = "42883"
STAND_INS = {"any": "int4", "anyelement": "int4", "anynonarray": "int4", "anyarray": "_int4"}
TYPES = [sql_type.short_name for sql_type in BUILT_IN_TYPES]


def query(name, types):
    arguments = ["NULL" if each == "?" else f'NULL::"{STAND_INS.get(each, each)}"' for each in types if each != "..."]
    if name.isidentifier():
        return f'SELECT "{name}"({", ".join(arguments)}) WHERE false'
    return f"SELECT {' '.join([*arguments[:-1], name, arguments[-1]])} WHERE false"


def states(postgres, queries):
    """Each query with PostgreSQL's SQLSTATE and minidb's. None means that it is accepted."""
    with new_minidb() as ours:
        for sql in sorted(queries):
            expected = postgres.pgconn.prepare(b"", sql.encode()).error_field(DiagnosticField.SQLSTATE)
            outcome = ours.run(sql)
            yield sql, expected and expected.decode(), outcome.state if isinstance(outcome, Failure) else None


def test_the_file_is_what_the_catalog_says(postgres):
    assert FILE.read_text(encoding="utf-8") == file_text(postgres)


def test_no_call_in_the_catalog_is_said_not_to_exist(postgres):
    queries = {query(name, map(spelled, types)) for name, types in signatures(postgres)}
    valid = {sql: got for sql, expected, got in states(postgres, queries) if expected is None}
    assert len(valid) > 2500
    assert [sql for sql, got in valid.items() if got in (UNDEFINED, "XX000")] == []


def test_other_argument_types_are_told_apart(postgres):
    choose = random.Random(1).choice
    queries = {
        query(name, [choose([spelled(each), choose(TYPES)]) for each in types if each != "..."])
        for name, types in sorted(set(signatures(postgres)))
        if OVERLOADS.get(name)
    }
    outcomes = list(states(postgres, queries))
    assert sum(expected == UNDEFINED for _, expected, _ in outcomes) > 200
    assert [sql for sql, *pair in outcomes if pair in ([None, UNDEFINED], [UNDEFINED, "0A000"])] == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("public.nosuch('a'::text)", "function public.nosuch(text) does not exist"),
        ('"no such"(1, 2)', "function no such(integer, integer) does not exist"),
        ("to_nothing(1)", "function to_nothing(integer) does not exist"),
        ("sind(true)", "function sind(boolean) does not exist"),
        ("unnest(ARRAY[1], 2)", "function unnest(integer[], integer) does not exist"),
        ("1 OPERATOR(public.+) 2", "operator does not exist: integer public.+ integer"),
        ("true * 2", "operator does not exist: boolean * integer"),
    ],
)
def test_what_postgres_lacks_too_does_not_exist(call, message):
    with new_minidb() as ours:
        assert ours.run(f"SELECT {call}") == Failure(UNDEFINED, message)


def test_a_missing_function_of_a_row_is_unsupported(db):
    with pytest.raises(minidb.NotSupportedError, match="row_to_json"):
        db.execute("SELECT row_to_json(r, true) FROM (SELECT 1) AS r")


@pytest.mark.parametrize(
    "expression",
    [
        "pg_snapshot_xmin(pg_current_snapshot())",
        "pg_snapshot_xip(pg_current_snapshot())",
        "txid_snapshot_xmax(txid_current_snapshot())",
        "pg_visible_in_snapshot(pg_current_xact_id(), pg_current_snapshot())",
        "txid_visible_in_snapshot(txid_current(), txid_current_snapshot())",
        "pg_xact_status(pg_current_xact_id())",
        "pg_snapshot_xmin('1:1:'::pg_snapshot)",
    ],
)
def test_a_missing_function_of_a_snapshot_is_unsupported(db, expression):
    with pytest.raises(minidb.NotSupportedError):
        db.execute(f"SELECT {expression}")
