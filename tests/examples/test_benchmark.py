"""Each workload runs at a tiny size, against the real peers. That shows that it works, and nothing about speed."""

import mmap
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from examples.benchmark import memory, servers
from examples.benchmark.__main__ import USUAL, main
from examples.benchmark.bench import Bench, Options
from examples.benchmark.results import BEYOND_THE_SPREAD, Bar, Heat, Results
from examples.timing import Contestant, Race, Spread

pytestmark = pytest.mark.slow
TINY = ["--scale=0.001", "--rounds=1"]


@pytest.fixture
def bench():
    with ExitStack() as cleanup:
        yield Bench(Options(rounds=1, allowance=1, scale=1, data=Path(), timeout=1), Results(), cleanup)


@pytest.mark.parametrize("workload", [workload.__name__ for workload in USUAL])
def test_each_workload_runs_and_the_rows_agree(workload, capsys):
    data = Path(__file__).parents[3] / "shared" / "data"
    slowest = ["--without=sqlite3"] if workload == "tpch" else []
    status = main([workload, *TINY, "--one-size", f"--data={data}", *slowest])
    tables = capsys.readouterr().out
    assert status == 0, tables
    if "not installed" in tables or "was skipped" in tables:
        pytest.skip(tables[tables.index("skipped") :].partition("\n")[0])
    assert {"updates": "| 100 |", "serializable": "| 8 | minidb | 0.0% |"}.get(workload, "× (") in tables


def test_the_catalog_workload_runs(capsys):
    assert main(["catalog", "--scale=0.0001"]) == 0
    assert "| load the dump |" in capsys.readouterr().out


def test_a_missing_peer_skips_its_rows_and_no_others(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(servers, "find_program", lambda name: None)
    assert main(["send", "pgbench", *TINY, f"--plot={tmp_path}/ratios.svg"]) == 0
    tables = capsys.readouterr().out
    assert "| PostgreSQL | skipped: PostgreSQL is not installed (it is in Debian's postgresql) | 2 |  |" in tables
    assert "`pgbench` was skipped: pgbench is not installed" in tables
    assert "## Peak memory" in tables and "## Growth" in tables
    assert "direct send off" in (tmp_path / "ratios.svg").read_text()


def test_rows_that_differ_stop_a_race(bench):
    contestants = {"minidb": Contestant(lambda: 1, lambda: [1]), "peer": Contestant(lambda: 1, lambda: [2])}
    with pytest.raises(RuntimeError, match=r"the rows of \[peer\] differ"):
        bench.race("work", contestants)


def test_a_peer_counts_with_its_better_plan_and_a_loss_is_marked(bench):
    times = {"minidb": [2, 2, 2], "PostgreSQL, serial": [9, 9, 9], "PostgreSQL, parallel": [1, 3, 4]}
    bench.results.heats.append(Heat("work", Race(times), cold=1, peaks={}))
    bench.compare("PostgreSQL", bar=2)
    assert bench.results.ratios[0].cells() == ["work", "PostgreSQL, parallel", "1.50× (0.500 to 2.00)", "2", "**no**"]


def test_a_win_beyond_the_spread_has_no_lost_round():
    assert Bar(1).is_met(Spread(2, 0.9, 3))
    assert not BEYOND_THE_SPREAD.is_met(Spread(2, 0.9, 3))
    assert BEYOND_THE_SPREAD.is_met(Spread(2, 1.1, 3))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells proportional set sizes")
def test_memory_covers_children_and_counts_what_they_share_once():
    script = f"""
import mmap, os, sys
shared = mmap.mmap(-1, 100_000_000)
own = b"x" * 50_000_000 if os.fork() == 0 else b""
for page in range(0, len(shared), {mmap.PAGESIZE}): shared[page] = 1
os.write(1, b"."); sys.stdin.read()"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout.read(2) == b".."
        assert 150e6 < memory.peak(psutil.Process(server.pid), lambda: None) < 200e6
