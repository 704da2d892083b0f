"""A seeded sample of each sqllogictest file. `python -m tests.corpus.sqllogictest` runs them whole."""

import pytest

from tests.corpus import sqllogictest
from tests.corpus.sqllogictest import CORPUS, FAIL, FOLLOW, PASS, REFUSED, UNCHECKED, run_records, sample, show_faults
from tests.corpus.sqllogictest_records import parse_records, read_records
from tests.differential.engines import new_minidb, new_postgres

pytestmark = pytest.mark.slow
NAMES = [str(path.relative_to(CORPUS)) for path in sqllogictest.corpus_files(CORPUS)]
QUERIES = 120
STATEMENTS = 150

SCRIPT = """\
statement ok
CREATE TABLE t AS VALUES (2, 'b'), (1, '')

query IT rowsort label-1
SELECT * FROM t
----
1
(empty)
2
b

skipif mysql # a comment
skipif postgresql
statement ok
This does not apply.

query IR nosort
SELECT -1.9, 2
----
2 values hashing to 4394847b7e53d0e1828ba9a7c09b2772

statement error
SELECT 1 / 0

onlyif postgresql
halt

statement ok
Nor does this.
"""


@pytest.mark.parametrize("name", NAMES or ["no corpus"])
def test_sample(name, shared, postgres_address):
    path = shared / "data" / "sqllogictest" / name
    records = sample(read_records(path), QUERIES, STATEMENTS)
    differing = sqllogictest.lines_where_postgres_differs(path, CORPUS)
    with new_minidb() as engine, new_postgres(postgres_address) as oracle:
        report = run_records(name, records, differing, engine, oracle)
    if report.faults:
        pytest.fail(show_faults(report.faults), pytrace=False)
    assert report.counts[PASS] == sum(record.line not in differing for record in records) > 0


def test_every_record_is_read(shared):
    assert sum(len(read_records(CORPUS / name)) for name in NAMES) == 103_576


@pytest.mark.parametrize(
    ("right", "wrong", "kinds"),
    [
        ("", "", []),
        ("(2, 'b')", "(2, 'c')", ["wrong result"]),
        ("rowsort", "nosort", ["wrong result"]),
        ("-1.9", "-2", ["wrong result"]),
        ("-1.9, 2", "-1.9", ["wrong number of columns"]),
        ("1 / 0", "1 / 1", ["no error"]),
        ("statement error", "statement ok", ["ERROR 22012: division by zero"]),
    ],
)
def test_the_runner_notices_faults(right, wrong, kinds):
    with new_minidb() as engine:
        report = run_records("script", parse_records(SCRIPT.replace(right, wrong)), set(), engine)
    assert [fault.kind for fault in report.faults] == kinds
    assert report.counts.total() == 4


def test_a_missing_feature_is_excused_only_where_postgres_fails_too(postgres_address):
    records = parse_records("query I\nSELECT length(B'1')\n----\n1\n\nquery I\nSELECT B'1' + 1\n----\n2")
    with new_minidb() as engine, new_postgres(postgres_address) as oracle:
        assert list(run_records("script", records, set(), engine, oracle).counts) == [FAIL, REFUSED]


def test_postgres_decides_where_it_differs(postgres_address):
    records = list(parse_records("query T nosort\nSHOW application_name\n----\nsqlite"))
    with new_postgres(postgres_address) as oracle:

        def verdicts(name, oracle):
            with new_minidb(application_name=name) as engine:
                return list(run_records("script", records, {1}, engine, oracle).counts)

        oracle.must("SET application_name = 'postgres'")
        assert verdicts("postgres", oracle) == [FOLLOW]
        assert verdicts("sqlite", oracle) == verdicts("other", oracle) == [FAIL]
        assert verdicts("other", None) == [UNCHECKED]
