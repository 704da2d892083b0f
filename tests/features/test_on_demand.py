"""A statement pays only for the features that it uses: the others are neither imported nor run."""

import re
import sys
from contextlib import closing
from importlib import import_module

import pytest

from minidb.features import FEATURES
from minidb.kernel.on_demand import load_offered
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from tests.test_layout import PACKAGE, SYNTAX_OF, python

ON_DEMAND = [name for name in FEATURES if getattr(import_module(f"minidb.features.{name}"), "ON_DEMAND", False)]


def printed_by(program):
    """Run a program in a new process, in which no feature has been used yet."""
    output, errors = python(PACKAGE.parent, "-c", f"import sys, minidb\nif True:{program}").communicate()
    assert errors == ""
    return output.split()


def test_ordinary_statements_import_no_operator_of_a_leaf_feature():
    modules = printed_by("""
        connection = minidb.connect()
        connection.execute("CREATE TABLE t (id int PRIMARY KEY, name text, price numeric(8, 2), day date)")
        connection.execute("INSERT INTO t VALUES (1, 'pen', 1.5, '2024-01-01')")
        connection.execute("SELECT upper(name), sum(price) FROM t WHERE day > '2020-01-01' GROUP BY 1").fetchall()
        print(*sys.modules)
    """)
    assert "minidb.features.windows.grammar" in modules
    assert "minidb.kernel.server" not in modules
    late = {f"minidb.features.{name}.{part}" for name in ON_DEMAND for part in ("binder", "operator", "plan", "ddl")}
    assert late.intersection(modules) == set()


@pytest.mark.parametrize(
    ("sql", "state"), [("SELECT row_number()", "42809"), ("SELECT 1 GROUP BY sum(1) OVER ()", "42P20")]
)
def test_a_first_statement_gets_the_error_of_a_feature_that_was_not_imported(sql, state):
    assert printed_by(f"""
        try:
            minidb.connect().execute({sql!r})
        except minidb.Error as error:
            print(error.sqlstate)
    """) == [state]


def test_threads_can_use_features_for_the_first_time_together():
    assert printed_by(f"""
        from concurrent.futures import ThreadPoolExecutor
        minidb.connect()
        sys.setswitchinterval(1e-6)
        with ThreadPoolExecutor(8) as threads:
            print(len(list(threads.map(lambda sql: minidb.connect().execute(sql), {[*SYNTAX_OF.values()] * 3}))))
    """) == [str(len(SYNTAX_OF) * 3)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name FROM t WHERE id = 3",
        "SELECT name, count(*) FROM t WHERE id BETWEEN 1 AND 9 AND id IN (1, 3) GROUP BY name ORDER BY 1 LIMIT 3",
    ],
)
def test_an_ordinary_query_runs_no_code_of_the_clauses_that_it_lacks(sql):
    load_offered()
    files = set()
    with closing(Database()) as database, closing(Session(database)) as session:
        list(session.run("CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (3, 'c')"))
        sys.setprofile(lambda frame, event, argument: files.add(frame.f_code.co_filename))
        try:
            rows = [batch.column(0).to_list() for result in session.run(sql) for batch in result]
        finally:
            sys.setprofile(None)
    assert rows == [["c"]]
    assert str(PACKAGE / "kernel/binder/select.py") in files
    features = {name for file in files for name in re.findall(r"minidb/features/(\w+)", file)}
    assert "plan_cache" in features
    if "count(" in sql:
        features.discard("routines")  # any call may mean a function that a user has defined
    assert features.isdisjoint([*ON_DEMAND, *SYNTAX_OF, "common_tables", "rollup", "set_operations"])
