"""What `pip install` asks for on each platform, what a wheel holds, and how minidb works where ICU has no wheel."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.platforms.requirements import requirements

CHECKOUT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("system", "kernel", "machine", "newest_python"),
    [
        ("linux", 0, "x86_64", 14),
        ("win32", 0, "AMD64", 14),
        ("darwin", 21, "x86_64", None),
        ("darwin", 22, "arm64", None),
        ("darwin", 22, "x86_64", 13),
        ("darwin", 23, "arm64", 13),
        ("darwin", 24, "arm64", 14),
        ("freebsd14", 0, "amd64", None),
    ],
)
def test_icu_is_required_just_where_it_has_a_wheel(system, kernel, machine, newest_python):
    required = [minor for minor in range(11, 17) if "pyicu" in str(requirements(system, machine, kernel, f"3.{minor}"))]
    assert max(required, default=None) == newest_python


def without_icu(*arguments):
    program = "import sys; sys.modules['icu'] = None; from minidb.tools.cli import main; sys.exit(main())"
    return subprocess.run([sys.executable, "-c", program, "--csv", *arguments], capture_output=True, text=True)


def test_without_icu_a_language_collation_says_what_to_install():
    ran = without_icu("-c", "SELECT 'a' < 'B' COLLATE \"sv_SE\"")
    assert "ERROR 0A000: language collations need ICU" in ran.stderr
    assert "pip install pyicu-wheels" in ran.stderr


def test_without_icu_the_demo_and_the_default_collations_work(tmp_path):
    dump = tmp_path / "dump.sql"
    table = (
        "CREATE TABLE t (w text COLLATE utf8_general_ci_mariadb UNIQUE); INSERT INTO t VALUES ('Zoo'), ('éß'), ('_')"
    )
    assert without_icu("-c", table, "-c", f"\\dump {dump}").stderr == ""
    queries = [
        "SELECT string_agg(upper(w), ' ' ORDER BY w) AS general FROM t",
        "SELECT string_agg(w, ' ' ORDER BY w COLLATE \"C\") AS c FROM t",
        "SELECT w FROM t WHERE w = 'ES' AND w LIKE 'e%'",
    ]
    ran = without_icu("--demo", "-f", str(dump), "-c", "; ".join(queries))
    assert ran.stdout.splitlines()[-6:] == ["general", "Éß ZOO _", "c", "Zoo _ éß", "w", "éß"], ran.stderr


def test_a_wheel_has_the_tables_of_both_grammars(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=CHECKOUT, check=True
    )
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path)
    program = """if True:
        import minidb
        from minidb.kernel.parser import tables
        tables.build_tables = None
        rows = minidb.connect().execute("SELECT 6 * 7").fetchall()
        from minidb.tools.mysql.dialect import MYSQL
        print(tables.__file__, rows, bool(MYSQL.machine))
    """
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "empty")}
    ran = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ran.stdout == f"{tmp_path}/minidb/kernel/parser/tables.py [(42,)] True\n", ran.stderr


def test_the_command_says_when_it_is_not_running_the_working_copy_around_it(tmp_path):
    def complaint(folder):
        command = [sys.executable, "-P", "-m", "minidb", "-c", ""]
        environment = {**os.environ, "PYTHONPATH": str(CHECKOUT)}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True).stderr

    (tmp_path / "minidb/tools").mkdir(parents=True)
    assert complaint(tmp_path) == complaint(CHECKOUT / "docs") == ""
    (tmp_path / "minidb/tools/cli.py").touch()
    assert f"and not the working copy in {tmp_path}/minidb." in complaint(tmp_path / "minidb/tools")
