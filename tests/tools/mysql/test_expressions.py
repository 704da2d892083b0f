"""What expressions and queries mean on MySQL's port. Each expected value is MariaDB's, and is checked against it."""

import subprocess
import sys

import pymysql
import pytest
from pymysql.constants import FIELD_TYPE

from minidb.tools.dump.files import dump_pieces
from tests.tools.mysql.generated import SETUP

# Each line is an expression, and then its value as the text that a client receives.
VALUES = r"""
    7 / 2 => 3.5000;  1 / 3 * 3 => 1.0000;  1.00 / 8 => 0.125000;  1 / 0 => NULL;  5 MOD 0 => NULL;  -7 DIV 2 => -3
    1 / 3 = 0.3333 => 1;  1 / 3 IN (0.3333, 5) => 0;  2147483647 + 1 => 2147483648;  5.5 % 2 => 1.5;  '1.5kg' + 1 => 2.5
    0 || 1 => 1;  1 && 0 => 0;  6 ^ 3 => 5;  2 * 3 ^ 1 => 4;  1 | 2 & 0 => 1;  1 << 1 + 1 => 4;  !0 + 1 => 2
    NOT 0 + 1 => 0;  1 XOR 1 AND 0 => 1;  NULL <=> NULL => 1;  3 > 2 > 1 => 0;  (1 < 2) + (2 < 3) => 2;  'a' = 0 => 1
    'Oslo' = 'OSLO ' => 1;  'é' = 'E' => 1;  'Oslo' = BINARY 'oslo' => 0;  'Oslo' LIKE 'os%' => 1;  'a ' LIKE 'a' => 0
    'Oslo' RLIKE '^o' => 1;  'b' BETWEEN 'A' AND 'C' => 1;  'a' IN ('A', 'b') => 1;  '10' > 9 => 1;  '10' > '9' => 0
    GREATEST(1, NULL) => NULL;  GREATEST(3, 2.50) => 3.00;  IF(2, 1, 2.50) => 1.00;  IFNULL(NULL, 'a') => a
    CONCAT('a', NULL) => NULL;  CONCAT(1 = 1, 0.50, 1e15) => 10.501e15;  CONCAT_WS('-', 1, NULL, 2) => 1-2
    LENGTH('é') => 2;  CHAR_LENGTH('é') => 1;  UPPER('éß') => Éß;  SUBSTRING('hello', -3) => llo;  LEFT('abc', -1) =>
    TRIM(LEADING 'ab' FROM 'abba') => ba;  LOCATE('B', 'abc') => 2;  LOCATE('e', 'é') => 0;  LOCATE('', '', 1) => 0
    REPLACE('aA', 'a', 'b') => bA;  REPLACE('a', '', NULL) => a;  REGEXP_REPLACE('aaa', 'A', 'b') => bbb
    LOG(1) => 0;  LOG(0) => NULL;  LOG(2, 8) => 3;  SQRT(-1) => NULL;  ROUND(2.5) => 3;  ROUND(2.5e0) => 2
    CONCAT(ROUND(1.5e0, 2)) => 1.50;  TRUNCATE(1.99, 1) => 1.9;  FORMAT(1234567.891, 2) => 1,234,567.89
    PI() => 3.141593;  1e-7 => 0.0000001;  CAST('1.7' AS SIGNED) => 1;  CAST(2.5 AS DECIMAL) => 3
    ROUND(0.125e0, 3) * 1.25 => 0.156;  1e0 * 0.5 * 0.5 => 0.25
    CAST('03-04-05' AS DATE) => 2003-04-05;  YEAR('70-01-01') => 1970;  EXTRACT(WEEK FROM DATE '2021-01-03') => 1
    CAST('2003-04-05 10:11:12.7' AS DATETIME) => 2003-04-05 10:11:12;  DATEDIFF('2020-03-01', '2020-02-01 23:00') => 29
    DATE '2020-01-31' + INTERVAL 1 MONTH => 2020-02-29;  DATE_SUB('2020-01-01', INTERVAL 1 HOUR) => 2019-12-31 23:00:00
    '2020-01-01' + INTERVAL '2' SECOND => 2020-01-01 00:00:02.000000;  STR_TO_DATE('1/2/2003', '%d/%m/%Y') => 2003-02-01
    TIMESTAMPDIFF(YEAR, '2000-02-29', '2021-02-28') => 20;  DATE_FORMAT('2003-04-02', '%a %D %M') => Wed 2nd April
"""
# Each line is a query on the tables of `SETUP`, and then its rows.
QUERIES = """
    SELECT i FROM t ORDER BY i LIMIT 2 => NULL, -3
    SELECT i FROM t ORDER BY i DESC LIMIT 1 => 2000000
    SELECT COUNT(*) FROM t GROUP BY y => 1, 1, 1, 2, 2
    SELECT COUNT(*) AS i FROM t GROUP BY i => 1, 1, 1, 1, 2, 1
    SELECT IFNULL(flag, 'all'), SUM(id) FROM t WHERE id < 4 GROUP BY flag WITH ROLLUP => 0 2, 1 4, all 6
    SELECT y, COUNT(*) 'n' FROM t GROUP BY y HAVING n > 1 => 1 2, 2 2
    SELECT id * 2 AS twice FROM t HAVING twice > 11 ORDER BY 1 => 12, 14
    SELECT id FROM t WHERE v = 'OSLO' ORDER BY id => 1, 2
    SELECT id FROM t WHERE c LIKE 'osl_' ORDER BY id => 1, 2
    SELECT id FROM t WHERE 'é' NOT BETWEEN 'o' AND c AND id < 3 ORDER BY id => 1, 2
    SELECT id FROM t WHERE d = '03-04-05' AND i ORDER BY id => 1, 7
    SELECT COUNT(DISTINCT v), COUNT(DISTINCT IF(id > 3, 'a', 'A')) FROM t => 5 1
    SELECT 'a' UNION SELECT 'A' => a
    SELECT AVG(id), SUM(m), STDDEV(id), VARIANCE(id) FROM t WHERE id < 3 => 1.5000 12.45 0.5 0.25
    SELECT MAX(id / 3) * 3 FROM t WHERE id < 3 => 2.0000
    SELECT SUM(id / 3) * 3 FROM t WHERE id = 1 => 1.0000
    SELECT SUM(id / 3) * 3 FROM t WHERE id < 3 GROUP BY f => 2.0001, 0.9999
    SELECT GROUP_CONCAT(DISTINCT y ORDER BY y DESC SEPARATOR '/') FROM t => 2/1/0/-7
    SELECT GROUP_CONCAT(id ORDER BY i, id) FROM t => 2,3,4,7,1,6,5
    SELECT (SELECT AVG(k) FROM u) * 3 => 16.0000
    SELECT LENGTH(a) FROM (SELECT c AS a FROM t WHERE id = 1 UNION ALL SELECT v FROM t WHERE id = 2) AS s => 4, 5
    SELECT RANK() OVER (ORDER BY i) FROM t ORDER BY id LIMIT 4 => 5, 2, 3, 1
    SELECT r, r * 2 FROM t WHERE id IN (1, 5) ORDER BY id => 1.1 2.200000047683716, 1234570 2469134
    WITH RECURSIVE n (a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM n WHERE a < 4) SELECT SUM(a) FROM n => 10
"""
CASES = [f"SELECT {case}" for line in VALUES.strip().splitlines() for case in line.strip().split(";  ")]
CASES += QUERIES.strip().splitlines()


@pytest.fixture
def tables(run):
    for sql in SETUP:
        run(sql)


def check_cases(cursor):
    """MariaDB sends some doubles with zeros at their end, which are dropped here."""
    cursor.connection.decoders = {FIELD_TYPE.DOUBLE: lambda text: text.rstrip("0") if "." in text else text}
    found, expected = {}, {}
    for case in CASES:
        sql, _, rows = (part.strip() for part in case.rpartition(" =>"))
        cursor.execute(sql)
        found[sql] = ", ".join(" ".join("NULL" if value is None else value for value in row) for row in cursor)
        expected[sql] = rows
    assert found == expected


def test_the_values(connect, tables):
    check_cases(connect())


def test_the_values_are_mariadbs(connect, mariadb_port):
    cursor = connect(port=mariadb_port)
    for sql in "DROP DATABASE IF EXISTS meanings", "CREATE DATABASE meanings", "USE meanings", *SETUP:
        cursor.execute(sql)
    check_cases(cursor)


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("SELECT initcap('a')", "INITCAP"),
        ("SELECT 1 FROM t ORDER BY soundex(v)", "SOUNDEX"),
        ("CREATE TABLE other (a INT CHECK (gcd(a, 2) = 1))", "GCD"),
        ("CREATE TABLE other (a TEXT DEFAULT uuid())", "UUID"),
        ("CREATE VIEW other AS SELECT 'a' ILIKE 'A'", "ILIKE"),
        ("SET @a = ARRAY[1]", "arrays"),
        ("UPDATE t SET v = CAST(i AS TEXT)", "TEXT"),
        ("SELECT * FROM t FULL JOIN u ON TRUE", "FULL JOIN"),
        ("SELECT d - d FROM t", "DATEDIFF"),
        ("SELECT d + INTERVAL '1:2' HOUR_MINUTE FROM t", "HOUR_MINUTE"),
    ],
)
def test_the_rest_is_refused_by_name(run, tables, sql, named):
    with pytest.raises(pymysql.Error, match=f"1235.*{named}"):
        run(sql)


@pytest.mark.parametrize(("sql", "number"), [("UPDATE t SET i = 1 / 0", 1365), ("DELETE FROM t WHERE v = 0", 1292)])
def test_a_write_fails_where_a_query_would_go_on(run, tables, sql, number):
    with pytest.raises(pymysql.Error, match=str(number)):
        run(sql)
    assert run("SELECT COUNT(*), COUNT(i) FROM t") == [(7, 6)]


def test_a_prepared_statement_converts_each_value_anew(connector, tables):
    cursor = connector(autocommit=True).cursor(prepared=True)
    for value, count in [("7", 2)] * 4 + [("7.0", 2), ("7.5", 0), ("x", 1), (7, 2), (None, 0)]:
        cursor.execute("SELECT COUNT(*), ROUND(1.26, ?) FROM t WHERE i = ?", (1, value))
        assert [(found, str(rounded)) for found, rounded in cursor.fetchall()] == [(count, "1.3")]


def test_a_comparison_can_use_an_index(run):
    run("CREATE TABLE big (id INT PRIMARY KEY, name VARCHAR(9), day DATE, KEY (name), KEY (day))")
    run("INSERT INTO big SELECT g, CONCAT('n', g), DATE '2000-01-01' + INTERVAL g DAY FROM generate_series(1, 20000) g")
    run("ANALYZE big")
    for condition in "id = 5", "id = '5'", "id BETWEEN 5 AND '5'", "id IN (0, 5)", "name = 'N5 '", "day = '00-1-6'":
        assert run(f"SELECT id FROM big WHERE {condition}") == [(5,)]
        assert "Index" in str(run(f"EXPLAIN SELECT id FROM big WHERE {condition}")), condition


def test_now_moves_on_within_a_transaction(run):
    run("BEGIN")
    assert run("SELECT NOW(6)") < run("SELECT NOW(6)")


def test_a_view_keeps_its_meaning_on_the_other_port_and_in_workers(db, run, tables):
    run("CREATE VIEW halves AS SELECT id / 2 AS half, 'a' = 'A' AS same, LEFT(v, i) AS start FROM t WHERE id = 7")
    db.execute("SET debug_parallel_query = on")
    assert [tuple(map(str, row)) for row in db.execute("SELECT * FROM halves")] == [("3.5000", "1", "Sã")]


def test_a_dump_loads_in_a_process_that_has_no_mysql_port(db, run, tables, tmp_path):
    run("CREATE TABLE c (a INT DEFAULT (7 DIV 2) CHECK (a / 2 > 1))")
    run("CREATE VIEW s AS SELECT AVG(id), GROUP_CONCAT(DISTINCT y), MAX(d + INTERVAL 1 DAY), 1e0 <=> '1' FROM t")
    (tmp_path / "dump.sql").write_bytes(b"".join(dump_pieces(db._database)))
    command = [sys.executable, "-m", "minidb", "--csv", "-f", tmp_path / "dump.sql"]
    command += ["-c", "INSERT INTO c DEFAULT VALUES", "-c", "SELECT * FROM c, s"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == '3,4.0000,"-7,0,1,2",2024-02-01,1'
