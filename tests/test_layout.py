"""The kernel runs with the features and tools deleted, and a feature can be deleted by itself."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import psycopg
import pytest

import minidb
from minidb.features import FEATURES
from tests.golden_scripts import FOLDER, agrees, differences, has_oracle, read_script, socket_runner

pytestmark = pytest.mark.slow
PACKAGE = Path(minidb.__file__).parent
KERNEL_SCRIPTS = sorted(FOLDER.glob("kernel/*.txt"))
OTHER_SCRIPTS = [path for path in sorted(FOLDER.glob("*.txt")) if has_oracle(path) and "BLOCKS" not in path.read_text()]
OTHER_SCRIPTS.remove(FOLDER / "evaluation_order.txt")  # SQL leaves this order open, and optional rewrites change it
SYNTAX_OF = {
    "windows": "SELECT sum(1) OVER ()",
    "upsert": "CREATE TABLE u (a int); INSERT INTO u VALUES (1) ON CONFLICT DO NOTHING",
    "cursors": "BEGIN; DECLARE c CURSOR FOR SELECT 1",
    "for_update": "SELECT 1 FOR UPDATE",
    "distinct_on": "SELECT DISTINCT ON (1) 1",
    "fetch_first": "SELECT 1 ORDER BY 1 FETCH FIRST 1 ROW WITH TIES",
    "lateral": "SELECT * FROM (SELECT 1 AS a) AS t, LATERAL (SELECT a) AS u",
    "ordinality": "SELECT * FROM generate_series(1, 2) WITH ORDINALITY",
    "using_joins": "SELECT * FROM (SELECT 1 AS a) AS t JOIN (SELECT 1 AS a) AS u USING (a)",
    "returning": "CREATE TABLE u (a int); INSERT INTO u VALUES (1) RETURNING a",
    "row_assignments": "CREATE TABLE u (a int, b int); UPDATE u SET (a, b) = (1, 2)",
}
DELETIONS = [
    ["windows"],
    ["upsert"],
    ["cursors", "lateral", "returning"],
    ["for_update", "ordinality", "row_assignments"],
    ["distinct_on", "fetch_first", "using_joins"],
]
"""Each deletion costs a build of the parser's tables, so some features are deleted together."""
BEFORE_RELATION = "table|view|index|sequence|into|update|from|truncate|copy|on|to|exists|references"
RELATION_NAME = rf'\b(?:{BEFORE_RELATION})\s+(?=(?:\w+\.)?"?(\w+))'
REFUSALS = ("0A000", "42601", "42704", "42883", "42P01")
"""Unsupported, no such syntax, no such type or setting, no such function, and no such system view."""


def copy_without(folder, *deleted):
    shutil.copytree(PACKAGE, folder / "minidb")
    for name in deleted:
        place = folder / "minidb" / name
        if (place / "__init__.py").exists():
            shutil.rmtree(place)
        else:
            place.with_suffix(".py").unlink()
    return folder


def source_of(feature):
    """Return all the code of a feature, which is a file or a folder."""
    files = [*PACKAGE.glob(f"features/{feature}.py"), *PACKAGE.glob(f"features/{feature}/*.py")]
    return "".join(file.read_text("utf-8") for file in files)


def python(folder, *arguments, **options):
    """Start Python so that it imports the copy in `folder`."""
    environment = os.environ | {"PYTHONPATH": str(folder), "XDG_CACHE_HOME": str(folder)}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, text=True, **pipes, **options)


@pytest.fixture(scope="module")
def kernel_alone(tmp_path_factory):
    return copy_without(tmp_path_factory.mktemp("kernel"), "features", "tools", "extend")


@contextmanager
def kernel_server(folder):
    with python(folder, "-m", "minidb.kernel", "--port", "0") as server:
        try:
            ready = re.search(r"(?:PGPASSWORD=(\w+) )?psql -h (\S+) -p (\d+)", server.stdout.readline())
            assert ready, server.stderr.read()
            yield f"host={ready[2]} port={ready[3]} dbname=minidb password='{ready[1] or ''}'"
        finally:
            server.terminate()


def test_the_kernel_reads_standard_input(kernel_alone):
    script = """CREATE TABLE t (a int, b text);
        INSERT INTO t VALUES (1, 'x;y'), (2, NULL); SELECT nosuch;
        SELECT * FROM t"""
    process = python(kernel_alone, "-m", "minidb.kernel")
    output, errors = process.communicate(script)
    assert output.splitlines() == ["CREATE TABLE", "INSERT 0 2", "a | b", "1 | x;y", "2 | NULL", "SELECT 2"]
    assert errors.startswith('ERROR 42703: column "nosuch" does not exist')
    assert process.returncode == 1


def test_the_kernel_names_the_feature_that_has_a_missing_type(kernel_alone):
    """It must not compute these as floats, which would give other answers."""
    features = {
        **dict.fromkeys(["1.5", "9223372036854775808", "avg(1)", "avg(1::smallint)", "sum(1::bigint)"], "numeric"),
        **dict.fromkeys(["date '2024-01-01'", "'1' + '2'", "- '1'", "sum('1')"], "dates"),
        "'a'::bytea": "bytea",
    }
    script = "".join(f"SELECT {expression};\n" for expression in features)
    output, errors = python(kernel_alone, "-m", "minidb.kernel").communicate(script)
    assert output == ""
    assert re.findall(r'ERROR 0A000: .* without the feature "(\w+)"', errors) == list(features.values())


def test_the_kernel_serves_psql(kernel_alone, psql_program):
    with kernel_server(kernel_alone) as address:
        assert subprocess.check_output([psql_program, address, "-XAtc", "SELECT 6 * 7"], text=True) == "42\n"


@pytest.mark.parametrize("workers", ["off", "on"])
@pytest.mark.parametrize("path", KERNEL_SCRIPTS, ids=lambda path: path.stem)
def test_the_kernel_runs_its_golden_scripts(kernel_alone, path, workers):
    with (
        kernel_server(kernel_alone) as address,
        socket_runner(address, lambda _: False, debug_parallel_query=workers) as run,
    ):
        assert differences(path, run) == []


def test_the_kernel_scans_in_workers(kernel_alone):
    with kernel_server(kernel_alone) as address, psycopg.connect(address) as connection:
        connection.execute("CREATE TABLE t (n int); INSERT INTO t SELECT n FROM generate_series(1, 100000) AS n")
        connection.execute("SET debug_parallel_query = on")
        plan = [line.strip() for (line,) in connection.execute("EXPLAIN ANALYZE SELECT count(*) FROM t")]
        assert "Workers Launched: 2" in plan


def test_the_kernel_refuses_what_needs_a_feature_and_never_answers_differently(kernel_alone):
    """Once the kernel has missed a change, it is given no statement that names the same relations."""
    answered = refused = 0
    different = []
    for path in OTHER_SCRIPTS:
        with kernel_server(kernel_alone) as address, socket_runner(address, lambda _: False) as run:
            is_in_block = False
            out_of_date = set()
            for step in read_script(path):
                sql = step.sql.lower()
                is_in_block = is_in_block or bool(re.search(r"\b(begin|start)\b", sql))
                if out_of_date.isdisjoint(re.findall(r"\w+", sql)):
                    output, message = run(step)
                    if agrees(step, output):
                        answered += 1
                        continue
                    if output[-1].removeprefix("ERROR ") not in REFUSALS:
                        different.append(f"{path.name}:{step.line_number} {output} {message}")
                    refused += 1
                if is_in_block or re.search(r"(^|; *)set\b|set_config|\bschema\b", sql):
                    break
                if re.search(r"\b(create|alter|drop|insert|update|delete|truncate|copy)\b", sql):
                    out_of_date.update(re.findall(RELATION_NAME, sql))
    assert not different, "\n".join(different)
    assert min(answered, refused) > 100


@pytest.mark.parametrize("deleted", DELETIONS, ids="+".join)
def test_deleting_a_feature_removes_its_syntax_and_nothing_else(tmp_path, deleted):
    listing = copy_without(tmp_path, *(f"features/{name}" for name in deleted)) / "minidb/features/__init__.py"
    for name in deleted:
        listing.write_text(listing.read_text().replace(f'    "{name}",\n', ""))
    program = f"""if True:
        import minidb, minidb.extend, minidb.tools.repl.shell, minidb.tools.server.server
        for sql in {[*SYNTAX_OF.values(), "SELECT upper('a'), 1.5, now(), count(*) FROM pg_class"]}:
            try:
                print(minidb.connect().execute(sql) and "ran")
            except minidb.Error as error:
                print(error.sqlstate)
    """
    output, errors = python(tmp_path, "-c", program).communicate()
    assert output.split() == ["42601" if name in deleted else "ran" for name in [*SYNTAX_OF, None]], errors


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_names_the_features_that_it_imports(feature):
    imported = set(re.findall(r"(?m)^ *from minidb\.features\.(\w+)", source_of(feature)))
    assert imported <= {feature, *getattr(import_module(f"minidb.features.{feature}"), "NEEDS", ())}


def test_features_do_not_need_each_other_in_a_circle():
    needs = {name: getattr(import_module(f"minidb.features.{name}"), "NEEDS", ()) for name in FEATURES}
    assert sorted(TopologicalSorter(needs).static_order()) == sorted(FEATURES)


def test_every_feature_is_in_the_list():
    assert sorted(module.name for module in iter_modules([str(PACKAGE / "features")])) == sorted(FEATURES)
