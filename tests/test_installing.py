"""What `pip install` asks for on each platform, and how minidb works where ICU has no wheel."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize(
    ("platform", "kernel", "machine", "newest_python"),
    [
        ("linux", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1", "x86_64", 14),
        ("darwin", "Darwin Kernel Version 21.6.0:", "x86_64", None),
        ("darwin", "Darwin Kernel Version 22.6.0:", "arm64", None),
        ("darwin", "Darwin Kernel Version 22.6.0:", "x86_64", 13),
        ("darwin", "Darwin Kernel Version 23.6.0:", "arm64", 13),
        ("darwin", "Darwin Kernel Version 24.1.0:", "arm64", 14),
        ("freebsd14", "FreeBSD 14.1-RELEASE", "amd64", None),
    ],
)
def test_icu_is_required_just_where_it_has_a_wheel(platform, kernel, machine, newest_python):
    (icu,) = [Requirement(line) for line in PROJECT["dependencies"] if line.startswith("pyicu")]
    system = {"sys_platform": platform, "platform_version": kernel, "platform_machine": machine}
    required = [minor for minor in range(11, 17) if icu.marker.evaluate({**system, "python_version": f"3.{minor}"})]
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
    table = "CREATE TABLE t (w text COLLATE utf8mb4_general_ci UNIQUE); INSERT INTO t VALUES ('Zoo'), ('éß'), ('_')"
    assert without_icu("-c", table, "-c", f"\\dump {dump}").stderr == ""
    queries = [
        "SELECT string_agg(upper(w), ' ' ORDER BY w) AS general FROM t",
        "SELECT string_agg(w, ' ' ORDER BY w COLLATE \"C\") AS c FROM t",
        "SELECT w FROM t WHERE w = 'ES' AND w LIKE 'e%'",
    ]
    ran = without_icu("--demo", "-f", str(dump), "-c", "; ".join(queries))
    assert ran.stdout.splitlines()[-6:] == ["general", "Éß ZOO _", "c", "Zoo _ éß", "w", "éß"], ran.stderr
