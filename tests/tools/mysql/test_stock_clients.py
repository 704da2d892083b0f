"""The programs that people already have."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pexpect
import pymysql
import pytest

ROWS = int(os.environ.get("WORKLOAD_ROWS", 2_000))
"""The workloads of ideas 3 and 4 have 1,000,000."""


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


def output(command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def mariadb_command(server):
    address = ["--host=127.0.0.1", f"--port={server.mysql_port}", "--user=ada"]
    return [program("mariadb"), "--no-defaults", *address, "--default-character-set=utf8mb4"]


@pytest.fixture
def mariadb(mariadb_command):
    return lambda script, *options: output([*mariadb_command, *options], script)


@pytest.fixture
def sysbench(server):
    address = ["--db-driver=mysql", "--mysql-host=127.0.0.1", f"--mysql-port={server.mysql_port}"]
    return lambda arguments: output([program("sysbench"), *address, *arguments.split()])


def events(report):
    return int(re.search(r"total number of events: +(\d+)", report)[1])


@pytest.mark.parametrize("server_options", [{"password": "secret"}])
def test_mariadb_in_batch(mariadb):
    script = r"""
        CREATE DATABASE shop; USE shop;
        CREATE TABLE item (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20)) ENGINE=InnoDB;
        INSERT INTO item (name) VALUES ('it\'s'), ("thé;"), (NULL);  # a comment
        SELECT * FROM item LIMIT 1, 2; SHOW TABLES;
    """
    assert mariadb(script, "--password=secret") == "id\tname\n2\tthé;\n3\tNULL\nTables_in_shop\nitem\n"


def test_mariadb_at_a_terminal(mariadb_command, run, tmp_path):
    run("CREATE TABLE student (surname TEXT)")
    name, *arguments = [*mariadb_command, "minidb"]
    environment = {**os.environ, "MYSQL_HISTFILE": str(tmp_path / "history"), "TERM": "xterm"}
    with pexpect.spawn(name, arguments, encoding="utf-8", timeout=30, env=environment) as client:
        client.expect(r"Server version: 10\.11\.0-MariaDB-minidb minidb .*\[minidb\]> ")
        client.send("SELECT count(surn\t) AS n FROM student;\n")  # only COM_FIELD_LIST can have told it the name
        client.expect(r"\| +0 \|.*1 row in set")
        client.sendline("SELECT 'begun', SLEEP(100);")
        while client.expect([r"ERROR 1317 \(70100\)", pexpect.TIMEOUT], timeout=1):
            client.sendintr()
        client.sendline("status")
        client.expect(r"Current database:\s+minidb.*Server characterset:\s+utf8mb4")
        client.sendline("quit")
        client.expect(pexpect.EOF)


@pytest.mark.parametrize("test", ["oltp_read_only", "oltp_read_write"])
def test_sysbench(sysbench, run, test):
    options = f"{test} --mysql-db=minidb --table-size=300 --threads=3 --events=12 --time=0"
    sysbench(f"{options} prepare")
    assert [events(sysbench(f"{options} --db-ps-mode={mode} run")) for mode in ("auto", "disable")] == [12, 12]
    assert run("SELECT count(*), count(DISTINCT id), max(id) FROM sbtest1") == [(300, 300, 300)]
    sysbench(f"{options} cleanup")
    assert run("SHOW TABLES") == []


def test_the_workload_of_idea_3(mariadb, sysbench):
    mariadb("CREATE DATABASE a CHARACTER SET utf8mb4; CREATE DATABASE b CHARACTER SET latin1")
    sysbench(f"oltp_read_only --mysql-db=b --table-size={ROWS} prepare")
    sysbench("oltp_read_only --mysql-db=a --table-size=0 prepare")
    mariadb("INSERT INTO a.sbtest1 SELECT * FROM b.sbtest1")
    ranges = [mariadb("SELECT c FROM sbtest1 WHERE id BETWEEN 7 AND 1006 ORDER BY c", "-N", name) for name in "ab"]
    assert ranges[0] == ranges[1] and len(ranges[0].split()) == 1000 and ranges[0].split() == sorted(ranges[0].split())
    assert [mariadb("SELECT @@character_set_database", "-N", name) for name in "ab"] == ["utf8mb4\n", "latin1\n"]
    for name in "ab":
        report = sysbench(f"""
            oltp_read_only --table-size={ROWS} --range-size=1000 --rand-type=uniform --skip-trx=on
            --point-selects=0 --simple-ranges=0 --sum-ranges=0 --distinct-ranges=0 --order-ranges=1
            --threads=36 --events={max(ROWS // 200, 50)} --time=0 --mysql-db={name} run
        """)
        assert events(report) == max(ROWS // 200, 50) and re.search(r"ignored errors: +0 ", report)


def test_the_workload_of_idea_4(mariadb):
    script = f"""
        CREATE OR REPLACE TABLE t1 (a BIGINT DEFAULT 100000000000) ENGINE=HEAP;
        INSERT INTO t1 VALUES (DEFAULT);   -- the original loops; we have no stored programs, so:
        INSERT INTO t1 SELECT a FROM t1, generate_series(2, {ROWS});
        SET NAMES utf8;
        SELECT * FROM t1;                  -- many times
    """
    for setting in "on", "off":
        assert mariadb(f"SET enable_direct_send = {setting}; {script}") == "a\n" + "100000000000\n" * ROWS


def test_the_cases_that_other_engines_got_wrong(shared, connector):
    cursor = connector(autocommit=True).cursor(prepared=True)
    cases = json.loads((shared / "cases.json").read_text())
    cases = [case for case in cases if case["client"] in ("any", "mysql-connector-python prepared")]
    cases = [case for case in cases if not re.search("NULL ordering|current_setting", case["fault"])]  # not MySQL's
    assert cases[-1]["client"] != "any"
    for number, case in enumerate(cases):
        for sql in f"CREATE DATABASE case{number}", f"USE case{number}", *case["setup"], case["query"]:
            cursor.execute(sql)
        assert json.loads(json.dumps(cursor.fetchall(), default=str)) == case["expected_rows"], case["fault"]


def test_the_variables_that_drivers_ask_for(shared, run):
    cases = json.loads((shared / "failing.json").read_text())
    cases = [case for case in cases if "@@" in json.dumps(case)]
    assert cases
    for case in cases:
        rows = [run(sql) for sql in [*case["setup"], case["query"]]][-1]
        assert [list(row) for row in rows] == case["expected_rows"]


SHOP = r"""
    CREATE TABLE office (code CHAR(3) PRIMARY KEY, city VARCHAR(20) NOT NULL DEFAULT '', area DECIMAL(10, 2));
    CREATE TABLE employee (
        id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) UNIQUE, boss INT, office CHAR(3), active BOOL DEFAULT TRUE,
        hired DATE, seen TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP, photo MEDIUMBLOB, notes MEDIUMTEXT COMMENT 'any',
        FOREIGN KEY (boss) REFERENCES employee (id), FOREIGN KEY (office) REFERENCES office (code) ON DELETE CASCADE
    );
    CREATE TABLE bonus (
        employee INT REFERENCES employee (id) ON DELETE CASCADE, n SMALLINT UNSIGNED, amount DOUBLE CHECK (amount > 0),
        reason VARCHAR(9), PRIMARY KEY (employee, n)
    ) CHARSET latin1;
    INSERT INTO office VALUES ('OSL', 'Oslo', 12.5), ('ŁDZ', 'Łódź', NULL);
    INSERT INTO employee VALUES (9, 'O''Neil', NULL, 'OSL', 1, '2003-04-05', '2024-01-02 03:04:05', X'00ff27', 'a\b
'),
        (2, 'Åse', 9, 'ŁDZ', 0, NULL, NULL, '', '"; --');
    INSERT INTO bonus SELECT 2, seq, seq / 8, 'café' FROM seq_1_to_20;
    CREATE VIEW staff AS SELECT e.id, upper(name) AS name, city FROM employee e JOIN office ON code = office;
    CREATE VIEW census AS SELECT city, count(*) AS n, max(id) + 1 AS next FROM staff WHERE id > 0 GROUP BY city;
"""
SHOP_QUERIES = """
    SHOW FULL TABLES;
    SELECT * FROM office ORDER BY 1; SELECT * FROM bonus ORDER BY 1, 2; SELECT * FROM staff ORDER BY 1;
    SELECT id, name, boss, office, active, hired, seen, photo = X'00ff27', notes FROM employee ORDER BY id;
    SELECT * FROM census ORDER BY 1;
    INSERT INTO employee (name) VALUES ('new'); SELECT id, active FROM employee WHERE seen > '2025-01-01';
    DELETE FROM office WHERE city = 'ŁÓDŹ'; SELECT count(*) FROM employee; SELECT count(*) FROM bonus;
"""


@pytest.mark.parametrize("options", [[], ["--databases", "--hex-blob"]])
def test_a_dump_of_mariadb_loads_whole(mariadb, mariadb_command, mariadb_port, options):
    """Its keys and views refer to tables that come later. The second load replaces what the first one made."""
    real = [*mariadb_command, f"--port={mariadb_port}"]
    output(real, f"DROP DATABASE IF EXISTS shop; CREATE DATABASE shop; USE shop; {SHOP}")
    dump = subprocess.check_output([program("mariadb-dump"), *real[1:], *options, "shop"])
    mariadb("CREATE DATABASE shop")
    for _ in range(2):
        loaded = subprocess.run([*mariadb_command, "shop"], input=dump, capture_output=True, check=False)
        assert loaded.returncode == 0, loaded.stderr
    assert mariadb(SHOP_QUERIES, "-N", "shop") == output([*real, "-N", "shop"], SHOP_QUERIES)


def test_the_command_opens_the_port():
    command = [sys.executable, "-m", "minidb", "serve", "--port=0", "--mysql-port=0", "--trace"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env={**os.environ, "MINIDB_PASSWORD": "secret"}, **pipes) as process:
        try:
            assert "psql" in process.stdout.readline()
            address = {"host": "127.0.0.1", "port": int(re.search(r"-P (\d+)", process.stdout.readline())[1])}
            with pytest.raises(pymysql.Error, match="1045"):
                pymysql.connect(**address, user="ada")
            with closing(pymysql.connect(**address, user="ada", password="secret")) as connection:
                assert connection.cursor().execute("SELECT * FROM generate_series(1, 2)") == 2
        finally:
            process.terminate()
        assert "COM_QUERY b'SELECT * FROM generate_series(1, 2)'" in process.communicate()[1]
    assert process.returncode == 0
