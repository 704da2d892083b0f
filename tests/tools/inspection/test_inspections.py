"""The inspections, against what SQL says about the same things."""

import json
import subprocess
import sys
from contextlib import closing

import attrs
import pytest

from minidb.features.durability.database import DurableDatabase
from minidb.kernel.errors import SqlError
from minidb.kernel.session.session import Session
from minidb.tools.inspection.heap import inspect_heap
from minidb.tools.inspection.index import inspect_index
from minidb.tools.inspection.locks import Lock, inspect_locks
from minidb.tools.inspection.log import inspect_log
from minidb.tools.inspection.plan import PlanRecorder, inspect_plan
from minidb.tools.inspection.tables import Reference, inspect_tables


def run(session, sql, **options):
    rows = []
    for result in session.run(sql, **options):
        rows = [row for batch in result for row in zip(*(column.to_list() for column in batch.columns), strict=True)]
    return rows


@pytest.fixture
def a(tmp_path):
    with closing(DurableDatabase(str(tmp_path / "db"), None)) as database, closing(Session(database)) as session:
        run(session, "CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'a'), (2, NULL)")
        yield session


@pytest.fixture
def b(a):
    with closing(Session(a.database)) as session:
        yield session


def test_every_result_is_plain_data(a):
    run(a, "BEGIN; UPDATE t SET id = 3 WHERE id = 1")
    for result in [
        inspect_plan(a, "SELECT (SELECT max(id) FROM t) FROM t", runs=True),
        inspect_heap(a, "t", {"a": a}),
        inspect_index(a, "t", ["2"]),
        inspect_log(a),
        inspect_locks(a, {}),
        inspect_tables(a),
    ]:
        assert len(json.dumps(attrs.asdict(result))) > 100


def test_the_inspections_import_nothing_for_terminals():
    names = ["plan", "heap", "index", "log", "locks", "tables"]
    modules = ", ".join(f"minidb.tools.inspection.{name}" for name in names)
    check = f"import sys, {modules}; assert not {{'rich', 'prompt_toolkit', 'regex'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_recorder_runs_a_write_once_and_measures_that_run(a):
    recorder = PlanRecorder()
    run(a, "CREATE SEQUENCE s START 10", execution_class=recorder)
    assert recorder.plan() is None
    for first in (10, 12, 14):  # by the last time, the statement has a cached plan
        sql = "INSERT INTO t SELECT nextval('s') FROM t WHERE id < 1 + 2 RETURNING id"
        assert run(a, sql, execution_class=recorder) == [(first,), (first + 1,)]
        plan = recorder.plan()
        assert (plan.root.actual_rows, plan.root.loops) == (2, 1)
        assert plan.root.children[0].estimated_rows >= 1
        assert [step.rule for step in plan.steps[:2]] == ["the binder", "fold_constants"]
    assert inspect_plan(a, "DELETE FROM t", runs=True).root.children[0].actual_rows == 8
    assert run(a, "SELECT count(*) FROM t") == [(8,)]


def test_each_session_has_its_own_view_and_looking_fixes_no_snapshot(a, b):
    run(b, "BEGIN ISOLATION LEVEL REPEATABLE READ")
    run(a, "BEGIN; UPDATE t SET name = 'b' WHERE id = 1")
    old, other, new = inspect_heap(b, "t", {"a": a, "b": b}).pages[0].versions
    assert (old.states, new.states) == ({"a": "deleted", "b": "visible"}, {"a": "visible", "b": "too new"})
    assert (old.next, old.xmax, new.values, other.values) == (new.ctid, new.xmin, ("1", "b"), ("2", None))
    inspect_index(b, "t"), inspect_tables(b), inspect_locks(b, {}), inspect_log(b)
    run(a, "COMMIT")
    assert run(b, "SELECT name FROM t WHERE id = 1") == [("b",)]


def test_locks_are_named_and_many_rows_are_counted(a, b):
    run(a, "INSERT INTO t SELECT generate_series(3, 50)")
    run(a, "BEGIN; SELECT * FROM t FOR SHARE")
    locks = inspect_locks(b, {"a": a})
    assert Lock("a", "t", "(0,2)", "ForShare", True) in locks.locks
    assert sum(lock.ctid is not None for lock in locks.locks) + locks.more == 50 > len(locks.locks)


def test_tables_name_their_parents_as_inspections_take_them(a):
    run(a, 'CREATE SCHEMA "S"; CREATE TABLE "S"."a.b" (x int PRIMARY KEY, y int REFERENCES t)')
    child, parent = inspect_tables(a).tables
    assert child.foreign_keys == (Reference("a.b_y_fkey", ("y",), parent.sql_name, ("id",)),)
    assert inspect_heap(a, child.sql_name, {}).columns == ("x", "y")
    assert inspect_index(a, child.indexes[0].sql_name).columns == child.primary_key == ("x",)


def test_only_the_nodes_that_split_are_marked(a):
    run(a, "CREATE TABLE s (n int); CREATE INDEX ON s (n) WITH (fanout = 4)")
    before, most_splits = inspect_index(a, "s"), 0
    for n in range(40):
        run(a, f"INSERT INTO s VALUES ({n * 17 % 40})")
        tree = inspect_index(a, "s", before=before)
        changes = [node.change for node in tree.root.walk()]
        added = len(changes) - (len(list(before.root.walk())) if before.root else 0)
        assert changes.count("split") == 2 * (added - changes.count("new"))
        assert changes.count("changed") == (added == 0)
        before, most_splits = tree, max(most_splits, changes.count("split"))
    assert most_splits >= 4


def test_a_role_inspects_only_what_it_may_read(a):
    run(a, "CREATE ROLE ada; CREATE TABLE u (n int PRIMARY KEY); GRANT SELECT ON u TO ada")
    run(a, "GRANT SELECT (id) ON t TO ada; SET ROLE ada")
    for inspect in [
        lambda: inspect_heap(a, "t", {}),
        lambda: inspect_index(a, "t_pkey"),
        lambda: inspect_plan(a, "SELECT name FROM t"),
        lambda: inspect_log(a),
    ]:
        with pytest.raises(SqlError, match="permission denied"):
            inspect()
    assert inspect_heap(a, "u", {}).table == inspect_index(a, "u").table == "u"
    assert [table.name for table in inspect_tables(a).tables] == ["u"]
