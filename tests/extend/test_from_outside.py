"""Extensions and imports as a user meets them: through the command line, and through the server's ports."""

import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pymysql
import pytest

ROOT = Path(__file__).parents[2]
MINIDB = [sys.executable, "-m", "minidb"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
LOADS = [f"--load={ROOT}/examples/extensions/{name}.py" for name in ("semver", "filenames", "trigram", "initials")]


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.stdout.decode()


def transcripts(page, folder):
    """Each command on a page, with what the page says that it prints and what it does print."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    (folder / "examples").symlink_to(ROOT / "examples")
    for language, name, content in re.findall(r"(?s)```(python|csv)\n# (\S+)\n(.*?)```", text):
        (folder / name).write_text(f"# {name}\n" * (language == "python") + content, "utf-8")
    programs = f'python() {{ "{sys.executable}" "$@"; }}; minidb() {{ python -m minidb "$@"; }}; '
    for command, said in re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", text):
        printed = run("sh", "-c", programs + command.replace("\n>", "\n"), folder=folder)
        yield command, said, printed.replace(str(folder.resolve()), "/course").rstrip() + "\n"


@pytest.mark.parametrize("page", ["extending.md", "importing.md"])
def test_the_manual(page, tmp_path):
    results = list(transcripts(page, tmp_path))
    assert len(results) >= 2
    assert [said for _, said, _ in results] == [printed for _, _, printed in results]


def test_a_scripts_own_function_runs_in_the_leader(tmp_path):
    script = """if True:
        import os, minidb
        from minidb.extend import scalar_function
        @scalar_function
        def here(n: int) -> int: return os.getpid()
        connection = minidb.connect()
        connection.execute("CREATE TABLE t AS SELECT 1 AS n; SET debug_parallel_query = on")
        print(connection.execute("SELECT here(n) = ? FROM t", [os.getpid()]).fetchall())
    """
    assert run(sys.executable, "-c", script, folder=tmp_path) == "[(True,)]\n"


def test_a_file_does_not_hide_a_module_of_its_name(tmp_path):
    source = "import json\nfrom minidb.extend import *\n@scalar_function\ndef f(s: str) -> str: return json.dumps(s)"
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "json.py").write_text(source)
    sql = "CREATE TABLE t AS SELECT 'a' AS s; SET debug_parallel_query = on; SELECT length(f(s)) FROM t"
    assert run(*MINIDB, "--load", "mine/json.py", "--csv", "-c", sql, folder=tmp_path) == "length\n3\n"
    assert "No such file" in run(*MINIDB, "--load", "absent.py", "-c", "SELECT 1", folder=tmp_path)


def test_both_protocols_copy_and_a_dump(tmp_path):
    command = [*MINIDB, "serve", *LOADS, "--port=0", "--mysql-port=0", "--dump-on-exit=saved.sql"]
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            port, mysql_port = (int(re.search(r"(?i)-p (\d+)", server.stdout.readline())[1]) for _ in range(2))
            with psycopg.connect(host="127.0.0.1", port=port, dbname="minidb", user="ada", autocommit=True) as client:
                use_postgres_protocol(client, tmp_path)
            with closing(pymysql.connect(host="127.0.0.1", port=mysql_port, user="ada", database="minidb")) as client:
                cursor = client.cursor()
                cursor.execute("SELECT v, major(v) FROM t WHERE v < %s ORDER BY v", ["2"])
                assert cursor.fetchall() == (("1.9.0", 1), ("1.10.0", 1))
        finally:
            server.terminate()
    queries = "SET enable_seqscan = off; SELECT * FROM t ORDER BY s; EXPLAIN SELECT v FROM t WHERE s LIKE '%ge1%'"
    printed = run(*MINIDB, *LOADS, "--csv", "-f", "saved.sql", "-c", queries, folder=tmp_path)
    assert "v,s\n1.9.0,page9\n1.10.0,page10\n3.0.0,\n" in printed
    assert "Index Scan using t_s_idx" in printed


def use_postgres_protocol(client, folder):
    client.execute("CREATE TABLE t (v semver PRIMARY KEY DEFAULT '3', s text COLLATE filenames)")
    client.execute("CREATE INDEX ON t USING trigram (s); INSERT INTO t DEFAULT VALUES")
    cursor = client.cursor()
    with cursor.copy("COPY t FROM STDIN") as copy:
        copy.write("v1.10\tpage10\n1.9\tpage9\n")
    for form in "text", "binary":
        with cursor.copy(f"COPY t TO STDOUT (FORMAT {form})") as copy:
            data = b"".join(copy)
        assert b"1.10.0" in data
        client.execute("TRUNCATE t")
        with cursor.copy(f"COPY t FROM STDIN (FORMAT {form})") as copy:
            copy.write(data)
    query = "SELECT v, initials(s) FROM t WHERE v > %s ORDER BY v"
    assert client.execute(query, ["1.9"]).fetchall() == [("1.10.0", "p"), ("3.0.0", None)]
    assert client.execute(query, ["1.9"], binary=True).fetchall() == [(b"1.10.0", "p"), (b"3.0.0", None)]
    assert client.execute("SELECT 'semver'::regtype::oid").fetchone() == (client.execute("TABLE t").description[0][1],)
    (folder / "mine.py").write_text("open('ran', 'w')")
    for attempt in "LOAD 'mine.py'", "CREATE EXTENSION mine", "SELECT mine()", "SELECT 1::mine":
        with pytest.raises(psycopg.Error):
            client.execute(attempt)
    assert not (folder / "ran").exists()


def test_what_a_function_prints_is_seen_at_once(tmp_path):
    source = "from minidb.extend import *\n@scalar_function\ndef f(n: int) -> int: print('given', n); return 1 // n"
    (tmp_path / "mine.py").write_text(source)
    assert run(*MINIDB, "--load=mine.py", "-c", "SELECT f(0)", folder=tmp_path).startswith("given 0\n")
    command = [*MINIDB, "serve", "--load=mine.py", "--port=0"]
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = re.search(r"-p (\d+)", server.stdout.readline())[1]
            with psycopg.connect(host="127.0.0.1", port=port, dbname="minidb", user="ada") as client:
                client.execute("SELECT f(1)")
        finally:
            server.kill()  # so that nothing is flushed on the way out
        assert server.stdout.readline() == "given 1\n"
