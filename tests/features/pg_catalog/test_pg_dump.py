"""The real pg_dump backs up a running minidb, and its script makes the same database in PostgreSQL and in minidb."""

import re
import subprocess
from pathlib import Path

import pytest

from examples.postgres import find_program

pytestmark = pytest.mark.slow
SCRIPTS = ["schema.sql", "more_objects.sql", "rows.sql"]


def run(program, *arguments):
    path = find_program(program) or pytest.skip(f"needs {program}")
    done = subprocess.run([path, *map(str, arguments)], capture_output=True)
    assert not done.returncode and not done.stderr, done.stderr.decode()
    return done.stdout


def lines_of(dump):
    """Leave out the comments, and the random key that each dump has."""
    return [line for line in dump.decode().splitlines() if line and not re.match(r"--|\\(un)?restrict", line)]


@pytest.fixture
def scripts():
    return [Path(__file__).with_name(name).read_bytes() for name in SCRIPTS]


def test_the_backup_is_what_postgres_would_have_given(minidb_address, postgres_address, new_database, scripts):
    def after_restoring(address):
        """PostgreSQL lays out views and checks in its own way, so both backups pass through it."""
        backup = run("pg_dump", new_database(address, *scripts))
        return lines_of(run("pg_dump", new_database(postgres_address, backup)))

    assert after_restoring(minidb_address) == after_restoring(postgres_address)


def test_the_backup_loads_into_minidb(minidb_address, new_database, scripts, tmp_path):
    source = new_database(minidb_address, *scripts)
    backup = run("pg_dump", source)
    second_backup = run("pg_dump", new_database(minidb_address, backup))
    assert lines_of(second_backup) == lines_of(backup)

    run("pg_dump", "--format=custom", "--create", "--inserts", f"--file={tmp_path / 'archive'}", source)
    copy = new_database(minidb_address, backup)
    run("pg_restore", "--clean", "--if-exists", f"--dbname={copy}", tmp_path / "archive")
    assert lines_of(run("pg_dump", copy)) == lines_of(backup)
