"""Scripts that run on minidb and on MariaDB. Names, rows, counts, ids, status and error numbers must agree."""

import pymysql
import pytest

SCRIPTS = {
    "strings and comments": r"""
        SELECT 'it''s', "say ""hi"" \"x\"", 'a\nb\tc\Z\b\r\\\'\q', '\%\_', 'a"b', "a'b", N'é' AS n, _utf8mb4'é' AS u
        SELECT X'00ff41' AS x, x'' AS e, 0xfff AS h, _binary'a\0\\b' AS b, _binary X'41' AS c, _latin1 X'80e9' AS l
        SELECT 5--1 AS a, 2/* /* */*3 AS b, '#', '--  /*' -- , 4
        SELECT 1 AS a # , 2
        SELECT 1 /*! + 2 */ /*!40101 + 4*/ /*!80000 + 8 */ /*M!100100 + 16 */ /*!999999 + 32 */ /*+ hint */ AS a
        SELECT /*! '*/' AS a */, 1 AS `x``y`, 2 AS 'Two', 3 `Three 3`, 1+1, COUNT(*)
        SELECT 1.5e0, 2 != 3 && true AS t FROM DUAL
        SELECT IFNULL(NULL, 2) AS a, CAST(123 AS CHAR) AS b, CAST('12' AS SIGNED) AS c
        SELECT CURRENT_DATE() = CURRENT_DATE AS a, CURRENT_TIMESTAMP() = NOW() AS b, CURRENT_USER() = CURRENT_USER AS c
        /* nothing */
        SELECT 'open
        SELECT X'4'
        SELECT 1 /*! + 1
        SELECT ?
        SELECT 1; SELECT 2
    """,
    "types": r"""
        CREATE TABLE t (a TINYINT, b TINYINT(3) UNSIGNED, c MEDIUMINT, d INT(11) UNSIGNED, e BIGINT(20), f DOUBLE)
        INSERT INTO t VALUES (-128, 255, 8388607, 4294967295, -9223372036854775808, 1.5e0), (TRUE, 0, 0, 0, 0, -2e-3)
        SELECT * FROM t ORDER BY a
        CREATE TABLE u (a DATETIME, b DATETIME(3), c BLOB, d LONGTEXT, e VARBINARY(3), f CHAR(4), g BOOLEAN, h TIME)
        INSERT INTO u VALUES ('2024-01-02 3:4:5', '2024-01-02 03:04:05.5', 'a\\x41', _binary'é', X'00', 'a', 1, '1:2:3')
        INSERT INTO u (c, d, g) VALUES ('\\x41', X'41', FALSE), (concat('é', 'b'), 'é', 0)
        SELECT * FROM u
        SELECT d FROM u WHERE c = '\\x41'
        UPDATE u SET g = 1, d = _binary'b' WHERE d = 'A'
        SELECT g, d FROM u ORDER BY d
        CREATE TABLE flags (n INT, a BOOL DEFAULT 0, b BOOLEAN NOT NULL DEFAULT 1, c TINYINT(1) DEFAULT TRUE)
        INSERT INTO flags (n) VALUES (1), (2), (3)
        SELECT * FROM flags ORDER BY n LIMIT 1, 18446744073709551615
        INSERT INTO u (f) VALUES ('too long')
        INSERT INTO u (a) VALUES ('2024-02-30')
        INSERT INTO t (e) VALUES (9223372036854775808)
    """,
    "auto increment": """
        CREATE TABLE t (id INT NOT NULL AUTO_INCREMENT, v INT DEFAULT '0' NOT NULL, PRIMARY KEY (id)) ENGINE=MyISAM
        SELECT LAST_INSERT_ID()
        INSERT INTO t (v) VALUES (1), (2), (3)
        SELECT LAST_INSERT_ID(), ROW_COUNT()
        INSERT INTO t VALUES (NULL, 4), (10, 5), (0, 6), (DEFAULT, 7), (7, 8), (NULL, 9)
        INSERT INTO t VALUES (20, 10)
        SELECT last_insert_id()
        INSERT INTO t () VALUES ()
        INSERT INTO t SELECT NULL, v FROM t WHERE v < 3 ORDER BY id
        INSERT INTO t VALUES (0, 1), (0, 1), (NULL, 1), (50, 1), (0, 1), (0, 1), (-5, 1), (0, 1), (0, 1)
        INSERT INTO t VALUES (20, 0)
        SELECT LAST_INSERT_ID()
        SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'
        INSERT INTO t VALUES (0, 0)
        UPDATE t SET id = 9 WHERE id = 1
        INSERT INTO t (v) VALUES (11)
        SELECT * FROM t ORDER BY id
        TRUNCATE t
        INSERT INTO t (v) VALUES (1)
        CREATE OR REPLACE TABLE t (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT=500 COMMENT='x'
        INSERT INTO t VALUES (NULL)
    """,
    "transactions": """
        CREATE TABLE t (a INT PRIMARY KEY)
        BEGIN
        INSERT INTO t VALUES (1)
        INSERT INTO t VALUES (2), (1)
        SELECT nothing FROM t
        SELECT FROM FROM
        ROLLBACK TO SAVEPOINT missing
        SAVEPOINT s
        INSERT INTO t VALUES (3)
        INSERT INTO t VALUES (3)
        ROLLBACK TO s
        RELEASE SAVEPOINT s
        ROLLBACK TO s
        SET TRANSACTION READ ONLY
        INSERT INTO t VALUES (4)
        START TRANSACTION
        INSERT INTO t VALUES (5)
        SET time_zone = '+05:30'
        ROLLBACK
        SELECT @@time_zone
        SET autocommit = 0
        INSERT INTO t VALUES (6)
        CREATE TABLE u (a INT)
        INSERT INTO t VALUES (7)
        ROLLBACK
        INSERT INTO t VALUES (8)
        SET @@session.autocommit = ON
        ROLLBACK
        SET TRANSACTION READ ONLY
        INSERT INTO t VALUES (9)
        SELECT * FROM t ORDER BY a
    """,
    "tables": """
        CREATE TABLE user (id INT PRIMARY KEY, `key` INT, name VARCHAR(9) UNIQUE KEY COMMENT 'x', KEY k (`key`))
        CREATE TABLE b (id INT NOT NULL, u INT, UNIQUE KEY k (id, u) USING BTREE, INDEX (u), CHECK (id > 0))
        CREATE TABLE IF NOT EXISTS b (id INT, KEY k (id))
        CREATE TABLE b (id INT)
        ALTER TABLE b ADD FOREIGN KEY (u) REFERENCES user (id)
        INSERT INTO user VALUES (1, 2, 'a'), (2, 2, 'b'), (3, 3, 'c')
        INSERT INTO b VALUES (1, 1)
        INSERT INTO b VALUES (1, 1)
        INSERT INTO b VALUES (1, 9)
        INSERT INTO b VALUES (0, 1)
        INSERT INTO b VALUES (NULL, 1)
        DELETE FROM user WHERE id = 1
        SELECT ID, user.Name, user.*, user.key AS K FROM user ORDER BY k DESC, id LIMIT 1, 5
        SELECT id FROM user, b
        SELECT * FROM missing
        SELECT (SELECT id FROM user)
        DROP INDEX k ON user
        ALTER TABLE user ADD INDEX k (name)
        CREATE UNIQUE INDEX k2 ON user (`key`)
        CREATE TABLE rand (version INT DEFAULT 4)
        INSERT INTO rand () VALUES ()
        SELECT version FROM rand WHERE rand() < 1 AND version() LIKE '10.11%'
        CREATE TABLE version (a INT)
        INSERT INTO version () VALUES ()
        CREATE VIEW v AS SELECT 1 AS a
        SHOW FULL TABLES
        CREATE OR REPLACE TABLE b AS SELECT id FROM user
    """,
    "databases": """
        DROP DATABASE IF EXISTS other
        CREATE SCHEMA other
        CREATE DATABASE other
        CREATE TABLE other.t (id INT AUTO_INCREMENT PRIMARY KEY, w TEXT, KEY (id))
        INSERT INTO other.t (w) VALUES ('a')
        CREATE TABLE t AS SELECT * FROM other.t
        USE other
        INSERT INTO t SELECT id + 5, w FROM script.t
        INSERT INTO t (w) VALUES ('b')
        SELECT DATABASE(), other.t.id FROM other.t ORDER BY id
        SHOW TABLES FROM script
        USE missing
        DROP DATABASE other
    """,
    "character sets": """
        DROP DATABASE IF EXISTS old
        CREATE DATABASE IF NOT EXISTS old DEFAULT CHARSET = latin1 DEFAULT COLLATE latin1_swedish_ci
        USE old
        SELECT @@character_set_database, @@collation_database
        CREATE TABLE t (a TEXT, b VARCHAR(9) CHARSET utf8mb4, charset INT)
        INSERT INTO t VALUES ('€', 'ł', 1)
        INSERT INTO t VALUES ('ł', '', 2)
        CREATE TABLE script.u (a TEXT UNIQUE, b TEXT COLLATE 'utf8mb4_bin') CHARSET latin1 COLLATE=latin1_general_ci
        INSERT INTO script.u VALUES ('Café', 'Ł')
        INSERT INTO script.u VALUES ('CAFÉ', '')
        INSERT INTO script.u VALUES ('Ł', '')
        SELECT a = 'café', b = 'ł', b = 'ł' COLLATE utf8mb4_general_ci AS ci, 1 charset FROM script.u
        INSERT INTO script.u SELECT a, b FROM t
        SELECT octet_length(a) AS a, octet_length(b) AS b FROM script.u ORDER BY 1
    """,
    "variables": """
        SET @a = 1 + 2, @B := 'x', @mode = @@character_set_client
        SELECT @a + 1, @b, @unset, @mode, @@autocommit, @@SESSION.character_set_results
        SET NAMES utf16
        SET NAMES nonsense
        SET character_set_client = ucs2
        SELECT @@nonsense
        SET nonsense = 1
        SET version = 1
        SET autocommit = 7
        SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE
        SELECT @@tx_isolation
        SHOW VARIABLES LIKE 'autoc%'
        SET NAMES 'utf8mb4' COLLATE 'utf8mb4_general_ci', autocommit = DEFAULT
        KILL QUERY 999999
    """,
}


def outcome(cursor, sql):
    try:
        cursor.execute(sql)
    except pymysql.Error as error:
        return error.args[0]
    if cursor.description:
        return [column[0] for column in cursor.description], cursor.fetchall()
    is_write = sql.startswith(("INSERT", "UPDATE", "DELETE"))
    return is_write and (cursor.rowcount, cursor.lastrowid), cursor.connection.server_status & 3


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name, connect, mariadb_port):
    ours, theirs = connect(), connect(port=mariadb_port)
    for cursor in ours, theirs:
        for sql in "DROP DATABASE IF EXISTS script", "CREATE DATABASE script", "USE script":
            cursor.execute(sql)
    lines = [line.strip() for line in SCRIPTS[name].strip().splitlines()]
    outcomes = [(sql, outcome(ours, sql), outcome(theirs, sql)) for sql in lines]
    assert [each for each in outcomes if each[1] != each[2]] == []
