"""Every golden script gives its expected output on minidb, through minidb's workers, and on PostgreSQL.

Those about queries also give it under every way of planning.
"""

import pytest

from tests.differential.plans import PLANS
from tests.golden_scripts import FOLDER, differences, has_oracle, minidb_runner, postgres_runner

SCRIPTS = sorted(FOLDER.rglob("*.txt"))
PORTABLE_SCRIPTS = [path for path in SCRIPTS if has_oracle(path)]
QUERY_SCRIPTS = ["joins", "subqueries", "set_operations", "common_tables", "grouping", "windows"]
QUERY_SCRIPTS += ["semi_joins", "lateral"]
REPORTS_SHOWN = 20


def script_name(path):
    return path.relative_to(FOLDER).with_suffix("").as_posix()


def check(path, runner):
    with runner as run:
        reports = differences(path, run)
    if reports:
        pytest.fail("\n\n".join([f"{len(reports)} statements differ", *reports[:REPORTS_SHOWN]]), pytrace=False)


@pytest.mark.parametrize("path", SCRIPTS, ids=script_name)
def test_minidb(path):
    check(path, minidb_runner())


@pytest.mark.parametrize("path", PORTABLE_SCRIPTS, ids=script_name)
@pytest.mark.slow
def test_workers(path):
    check(path, minidb_runner(debug_parallel_query="on", debug_expire_batches="on"))


@pytest.mark.parametrize("setting", ["enable_row_executor=off", "debug_row_executor=on"])
@pytest.mark.parametrize("path", PORTABLE_SCRIPTS, ids=script_name)
@pytest.mark.slow
def test_each_executor(path, setting):
    name, value = setting.split("=")
    check(path, minidb_runner(**{name: value}))


@pytest.mark.parametrize("plan", [name for name in PLANS if name not in ("default", "workers")])
@pytest.mark.parametrize("name", QUERY_SCRIPTS)
@pytest.mark.slow
def test_other_plans(name, plan):
    check(FOLDER / f"{name}.txt", minidb_runner(**PLANS[plan]))


@pytest.mark.parametrize("path", PORTABLE_SCRIPTS, ids=script_name)
def test_postgres(path, postgres_address):
    check(path, postgres_runner(postgres_address))
