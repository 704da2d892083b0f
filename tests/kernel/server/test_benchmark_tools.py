"""pgbench and sysbench, with several clients. Their rates mean nothing here, but the money must add up."""

import os
import re
import shutil
import subprocess

import pytest

from examples.postgres import find_program


def run(*command):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not re.search("ERROR|FATAL|error:", done.stdout + done.stderr), done.stdout + done.stderr
    return done.stdout


def test_pgbench(server, client):
    pgbench = find_program("pgbench") or pytest.skip("needs pgbench")
    address = "-h", "127.0.0.1", "-p", server.port, "-U", "ada", "minidb"
    run(pgbench, "-i", *address)
    for mode in "simple", "extended", "prepared":
        assert "processed: 30/30" in run(pgbench, "-M", mode, "-c", 3, "-t", 10, *address)
        totals = client.execute("""
            SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
                   (SELECT sum(bbalance) FROM pgbench_branches), count(*), sum(delta) FROM pgbench_history
        """).fetchone()
        assert totals == (*[totals[-1]] * 3, 30, totals[-1])
        client.execute("""
            UPDATE pgbench_accounts SET abalance = 0 WHERE abalance <> 0;
            UPDATE pgbench_tellers SET tbalance = 0; UPDATE pgbench_branches SET bbalance = 0
        """)  # pgbench empties the history before each run
    assert "processed: 50/50" in run(pgbench, "-S", "-M", "prepared", "-t", 50, *address)


def test_sysbench(server, client):
    sysbench = shutil.which("sysbench") or pytest.skip("needs sysbench")
    options = "--db-driver=pgsql", "--pgsql-host=127.0.0.1", f"--pgsql-port={server.port}", "--pgsql-db=minidb"
    run(sysbench, "oltp_read_write", *options, "--table-size=3000", "prepare")
    for workload in "oltp_read_only", "oltp_read_write":
        report = run(sysbench, workload, *options, "--table-size=3000", "--threads=2", "--events=20", "run")
        assert re.search(r"transactions: +20 ", report)
    assert client.execute("SELECT count(*), count(DISTINCT id) FROM sbtest1").fetchone() == (3000, 3000)
    run(sysbench, "oltp_read_write", *options, "cleanup")
