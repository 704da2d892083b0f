"""The file of a paged table opens only with the columns that it was made with."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
COLUMNS = "id integer, price numeric(5, 2), note text"
OTHER_COLUMNS = [
    "id text, price numeric(5, 2), note text",
    "id integer, price numeric(5, 1), note text",
    "id integer, price numeric(5, 2), note text NOT NULL",
    "price integer, id numeric(5, 2), note text",
    "id integer, price numeric(5, 2)",
    f"{COLUMNS}, more text",
]
REFUSAL = 'ERROR XX001: "t.pages" is not the file of a paged table with these columns'
PROGRAM = """
import os, sys, minidb
connection = minidb.connect(autocommit=True)
for step in sys.argv[1:]:
    try:
        if os.path.isfile(step):
            os.remove(step)
        elif (cursor := connection.execute(step)).description:
            print(*cursor.fetchone())
    except minidb.Error as error:
        print(str(error).splitlines()[0])
"""


@pytest.fixture
def run(made):
    """Take the steps in a new process, and return its rows and errors. A step is SQL, or a file to delete."""

    def steps(*arguments):
        command = [sys.executable, "-c", PROGRAM, *map(str, arguments)]
        ran = subprocess.run(command, cwd=made("recovery", solved=True), capture_output=True, text=True, check=True)
        return ran.stdout.splitlines()

    return steps


@pytest.mark.parametrize("options", ["file = '{0}/t.pages'", "file = '{0}/t.pages', log = '{0}/t.log'"])
def test_other_columns_are_refused_and_the_rows_are_kept(options, run, tmp_path):
    right, *wrong = (f"CREATE TABLE t ({each}) WITH ({options.format(tmp_path)})" for each in [COLUMNS, *OTHER_COLUMNS])
    refusals = [REFUSAL] * len(wrong)
    assert run(right, "INSERT INTO t VALUES (1, 2.25, NULL)", "DROP TABLE t", *wrong) == refusals
    assert run(*wrong, right, "SELECT * FROM t") == [*refusals, "1 2.25 None"]


def test_a_table_does_not_read_a_file_that_has_replaced_its_own(run, tmp_path):
    path = tmp_path / "t.pages"
    old = [f"CREATE TABLE t (id integer) WITH (file = '{path}')", "INSERT INTO t VALUES (1)", "SELECT new_pool('t', 1)"]
    new = [f"CREATE TABLE u (id text) WITH (file = '{path}')", "INSERT INTO u VALUES ('2')", "SELECT flush_pool('u')"]
    assert run(*old, path, *new, "SELECT * FROM t", "SELECT * FROM u")[2:] == [REFUSAL, "2"]


def test_a_file_that_is_named_by_mistake_is_left_alone(run, tmp_path):
    (path := tmp_path / "t.pages").write_bytes(contents := bytes(512))
    assert run(f"CREATE TABLE t (id integer) WITH (file = '{path}')") == [REFUSAL]
    assert path.read_bytes() == contents


def test_the_log_of_another_table_is_refused(run, tmp_path):
    def create(name, log):
        return f"CREATE TABLE {name} (id integer) WITH (file = '{tmp_path}/{name}.pages', log = '{tmp_path}/{log}.log')"

    run(create("t", "t"), create("u", "u"), "INSERT INTO t VALUES (1)", "INSERT INTO u VALUES (2), (3)")
    *refusals, total = run(
        create("t", "u"), create("t", "v"), create("v", "t"), create("t", "t"), "SELECT sum(id) FROM t"
    )
    assert [line.endswith("do not belong together") for line in refusals] == [True] * 3
    assert total == "1"
