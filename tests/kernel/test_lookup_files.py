"""A student who follows a lookup by key should have few files to read. Lower the limits when the counts fall."""

import gc
import sys
from pathlib import Path

import minidb
from minidb.kernel.session.session import Session

PACKAGE = Path(minidb.__file__).parent
MOST_KERNEL_FILES = 56
MOST_FEATURE_FILES = 6


def test_a_lookup_that_is_parsed_and_planned_afresh_runs_few_files(database):
    session = Session(database)

    def run(sql):
        return [len(batch) for result in session.run(sql) for batch in result]

    run("CREATE TABLE student (id int PRIMARY KEY, name text); SET enable_plan_cache = off")
    run("INSERT INTO student SELECT i, i::text FROM generate_series(1, 1000) i")
    run("SELECT name FROM student WHERE id = 2")  # it fills the caches that all statements share

    called = set()
    gc.disable()  # or a collection could run the finalizers of other tests' databases, and their files would count
    sys.setprofile(lambda frame, *_: called.add(frame.f_code.co_filename))
    try:
        counts = run("SELECT name FROM student WHERE id = 3")
    finally:
        sys.setprofile(None)
        gc.enable()
        session.close()

    def files_in(folder):
        paths = (PACKAGE / folder).rglob("*.py")
        return sorted(str(path.relative_to(PACKAGE)) for path in paths if str(path) in called)

    assert counts == [1]
    assert "kernel/binder/select.py" in files_in("kernel")
    assert len(files_in("kernel")) <= MOST_KERNEL_FILES, files_in("kernel")
    assert len(files_in("features")) <= MOST_FEATURE_FILES, files_in("features")
