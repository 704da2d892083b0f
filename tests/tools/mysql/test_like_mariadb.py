"""Scripts that run on minidb and on MariaDB. Names, rows, counts, ids, status and error numbers must agree."""

import pymysql
import pytest
from pymysql.constants import CLIENT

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
    "duplicate keys": """
        CREATE TABLE t (id INT PRIMARY KEY, k VARCHAR(5) UNIQUE, v INT NOT NULL DEFAULT 0, e ENUM('x', 'y'))
        INSERT INTO t VALUES (1, 'a', 1, 1), (2, 'b', 2, 1)
        INSERT IGNORE INTO t (id, k) VALUES (1, 'c'), (3, 'A'), (4, 'd'), (5, 'D'), (6, NULL), (7, NULL)
        INSERT INTO t (id, v) VALUES (1, 5), (8, 1), (1, 7), (8, 2) ON DUPLICATE KEY UPDATE v = v + VALUES(v)
        INSERT INTO t (id, k) VALUES (2, 'q'), (9, 'b') ON DUPLICATE KEY UPDATE v = t.v * 10, e = 2
        INSERT INTO t (id, k) VALUES (1, 'b') ON DUPLICATE KEY UPDATE v = 3, k = CONCAT(VALUE(k), v), e = 'Y'
        INSERT INTO t SET id = 1 ON DUPLICATE KEY UPDATE id = id
        INSERT INTO t SET id = 1 ON DUPLICATE KEY UPDATE k = 'B3'
        INSERT INTO t (id) VALUES (4), (40), (4) ON DUPLICATE KEY UPDATE id = id * 10
        INSERT INTO t (id) VALUES (10), (1) ON DUPLICATE KEY UPDATE k = 'b'
        INSERT INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE v = NULL
        INSERT INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE v = VALUES(nothing)
        INSERT INTO t (id) SELECT 6 UNION ALL SELECT 7 ON DUPLICATE KEY UPDATE v = '2.5', e = DEFAULT
        SELECT * FROM t ORDER BY id
        REPLACE INTO t (id, k) VALUES (1, 'b'), (11, 'new'), (11, 'newer'), (12, 'newer')
        REPLACE INTO t SET id = 6, v = 66
        REPLACE INTO t (id, v) SELECT id, v + 1 FROM t WHERE id > 6 ORDER BY id
        REPLACE INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE v = 1
        SELECT * FROM t ORDER BY id
        CREATE TABLE n (id INT AUTO_INCREMENT PRIMARY KEY, k INT UNIQUE, v INT)
        INSERT INTO n (k) VALUES (1) ON DUPLICATE KEY UPDATE v = 1
        INSERT INTO n (k) VALUES (1) ON DUPLICATE KEY UPDATE v = 1
        INSERT IGNORE INTO n (k) VALUES (1)
        SELECT LAST_INSERT_ID()
        REPLACE INTO n (k) VALUES (1)
        SELECT LAST_INSERT_ID(), ROW_COUNT(), id FROM n
        INSERT IGNORE INTO n (k) VALUES (2), (1)
        CREATE TABLE p (id INT PRIMARY KEY, up INT, v INT, FOREIGN KEY (up) REFERENCES p (id) ON DELETE CASCADE)
        CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id))
        INSERT INTO p VALUES (1, NULL, 0), (2, 1, 0), (9, NULL, 0)
        INSERT INTO c VALUES (9)
        REPLACE INTO p VALUES (1, NULL, 1), (3, 1, 1)
        REPLACE INTO p VALUES (9, NULL, 1)
        REPLACE INTO c VALUES (9), (3)
        SELECT * FROM p ORDER BY id
    """,
    "sets and years": """
        CREATE TABLE t (n INT, s SET('red', 'Dark Green', 'blue') DEFAULT 'BLUE,red', y YEAR DEFAULT 1999)
        INSERT INTO t VALUES (1, 'blue,RED,blue', 5), (2, '', '69'), (3, 3, 70), (4, 'dark green ', 2155), (5, NULL,
            NULL)
        INSERT INTO t (n) VALUES (6)
        INSERT INTO t (s) VALUES ('red,pink')
        INSERT INTO t (s) VALUES ('red, blue')
        INSERT INTO t (s) VALUES (8)
        INSERT INTO t (y) VALUES (1900)
        INSERT INTO t (y) VALUES ('soon')
        ALTER TABLE t ADD u SET('a', 'b') NOT NULL DEFAULT 'b,a'
        UPDATE t SET s = CONCAT('blue,', s), y = 1 WHERE n = 4
        SELECT *, s + 0, s = 'RED,blue', s = 5, FIND_IN_SET('Blue', s), s LIKE '%green%' FROM t ORDER BY s, n
        SELECT s, COUNT(*) FROM t GROUP BY s
        SELECT y, y = 5, y = '5', y IN (5, 70), y IN ('5', '1'), y BETWEEN 5 AND 69, y > 69, y > 0,
            y = n FROM t ORDER BY n
        SELECT CASE y WHEN 5 THEN 1 ELSE 0 END FROM t
        SELECT y - 2010 FROM t
        SELECT FIND_IN_SET('', 'a,,b'), FIND_IN_SET('b ', 'a,b'), FIND_IN_SET('É', 'x,e'), FIND_IN_SET('', '')
        CREATE TABLE copy AS SELECT s AS colours, y FROM t
        INSERT INTO copy VALUES (6, 6)
        SELECT * FROM copy ORDER BY colours, y
    """,
    "on update": """
        CREATE TABLE t (id INT PRIMARY KEY, v CHAR(1), a TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP,
            b DATETIME(3) DEFAULT '2001-01-01' ON UPDATE NOW(3))
        INSERT INTO t (id, v) VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e')
        UPDATE t SET v = 'a' WHERE id < 3
        UPDATE t SET v = 'C', a = '2002-02-02' WHERE id = 3
        INSERT INTO t (id, v) VALUES (4, 'd'), (5, 'x') ON DUPLICATE KEY UPDATE v = VALUES(v)
        SELECT id, v, a IS NULL, a > '2020-01-01', b > '2020-01-01' FROM t ORDER BY id
        CREATE TABLE u (a INT ON UPDATE CURRENT_TIMESTAMP)
        CREATE TABLE u (a DATETIME(2) ON UPDATE CURRENT_TIMESTAMP(1))
    """,
    "temporary tables": """
        CREATE TABLE t (a INT)
        INSERT INTO t VALUES (1)
        BEGIN
        INSERT INTO t VALUES (2)
        CREATE TEMPORARY TABLE t (Id INT AUTO_INCREMENT PRIMARY KEY, e ENUM('y', 'x'), KEY k (e))
        INSERT INTO script.t (e) VALUES ('X'), ('Y')
        SELECT * FROM t ORDER BY e
        SHOW CREATE TABLE t
        CREATE TEMPORARY TABLE IF NOT EXISTS t (b INT)
        CREATE TEMPORARY TABLE t (b INT)
        DROP TEMPORARY TABLE t
        ROLLBACK
        DROP TEMPORARY TABLE IF EXISTS t
        SELECT * FROM t
        CREATE TEMPORARY TABLE u AS SELECT a + 1 AS b FROM t
        CREATE OR REPLACE TEMPORARY TABLE t ENGINE=MEMORY AS SELECT * FROM u
        ALTER TABLE t ADD c INT DEFAULT 7
        SHOW TABLES
        SELECT * FROM t
        DROP TABLE t
        SELECT * FROM t
        CREATE DATABASE IF NOT EXISTS elsewhere
        USE elsewhere
        SELECT * FROM u
        SELECT * FROM script.u
    """,
    "show create table": r"""
        CREATE TABLE p (Id INT UNSIGNED AUTO_INCREMENT, Name VARCHAR(9) BINARY NOT NULL, y YEAR(4) DEFAULT 1999,
            s SET('a', 'b''c') DEFAULT 'a', e ENUM('x', 'y'), PRIMARY KEY (Id), KEY k (y, s),
            UNIQUE KEY u (Name)) AUTO_INCREMENT=5
        CREATE TABLE c (p INT UNSIGNED, KEY p (p), FOREIGN KEY (p) REFERENCES p (Id) ON DELETE CASCADE,
            CONSTRAINT small CHECK (p IN (1, 2)))
        CREATE TABLE m (a TIMESTAMP DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
            b DATETIME(3) NOT NULL DEFAULT NOW(3) ON UPDATE NOW(3), c DATE DEFAULT '2020-01-02', d TIME(2), e DATETIME)
        CREATE TABLE n (a BOOLEAN DEFAULT TRUE, b TINYINT(1), c TINYINT, d BIGINT DEFAULT -1, e DECIMAL(5,
            2) DEFAULT '1.50', f FLOAT, g DOUBLE, h FLOAT(7, 2), i INT DEFAULT (1 + 2), j MEDIUMINT UNSIGNED)
        CREATE TABLE s (a TEXT, b LONGTEXT, c BLOB, d LONGBLOB, e VARBINARY(3),
            f CHAR(2) CHARSET utf8mb4 DEFAULT 'a\', `g``h` INT) ENGINE=MyISAM CHARSET=latin1
        SHOW CREATE TABLE p
        SHOW CREATE TABLE c
        SHOW CREATE TABLE m
        SHOW CREATE TABLE n
        SHOW CREATE TABLE script.s
        SHOW CREATE TABLE nothing
        DESCRIBE p
        DESCRIBE m
        DESCRIBE n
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
        CREATE TABLE script.u (a TEXT UNIQUE, b TEXT COLLATE 'utf8mb4_bin') CHARSET latin1 COLLATE=latin1_swedish_ci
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
        SET SESSION TRANSACTION READ ONLY
        CREATE TABLE t (a INT)
        SET tx_read_only = 0, tx_isolation = DEFAULT, foreign_key_checks = OFF, unique_checks = 0, wait_timeout = 99
        SELECT @@tx_isolation, @@foreign_key_checks, @@global.foreign_key_checks, @@unique_checks, @@wait_timeout
        SET foreign_key_checks = 2
        SET sql_select_limit = DEFAULT, sql_safe_updates = 0, sql_auto_is_null = OFF, default_storage_engine = innodb
        SELECT @@sql_mode, @@sql_select_limit, @@sql_safe_updates, @@collation_server, @@lower_case_table_names
        SET NAMES latin1
        SELECT @@character_set_connection, @@collation_connection, @@default_storage_engine
        SHOW VARIABLES LIKE 'foreign_key%'
    """,
    "types that PostgreSQL has with another meaning": """
        CREATE TABLE t (r REAL, f FLOAT, d DECIMAL, e NUMERIC(5), b BOOLEAN, c CHAR(5), v VARCHAR(5), s TIMESTAMP NULL)
        INSERT INTO t VALUES (0.123456789012, 0.1, 2.5, -2.5, 7, 'a ', 'a ', '2024-01-01 00:00:00')
        INSERT INTO t (f, b) VALUES (0.5, TRUE)
        UPDATE t SET r = f WHERE b = 1
        INSERT INTO t (d) VALUES (12345678901)
        SET time_zone = '+02:00'
        UPDATE t SET s = '2024-01-01 00:00:00' WHERE b = 1
        SELECT * FROM t ORDER BY b
        SET time_zone = '+00:00'
        SELECT s FROM t ORDER BY b
        CREATE TABLE serious (a FLOAT, b DOUBLE)
        INSERT INTO serious VALUES (0.1, 0)
        UPDATE serious SET b = a
        SELECT b FROM serious
    """,
    "defaults": """
        CREATE TABLE t (n INT, d DATE DEFAULT '03-04-05', i INT DEFAULT '1.5', v VARCHAR(9) DEFAULT TRUE)
        ALTER TABLE t ADD m DATETIME DEFAULT '2024-01-02 03:04:05.9', ADD e DATE DEFAULT 20240102
        INSERT INTO t (n) VALUES (1)
        ALTER TABLE t ALTER d SET DEFAULT '70-1-2'
        INSERT INTO t (n) VALUES (2)
        SELECT * FROM t ORDER BY n
        ALTER TABLE t ADD k INT NOT NULL DEFAULT 4
        CREATE TABLE copied AS SELECT one.n, other.i AS j, one.k, one.k + 1 AS l FROM t one JOIN t other USING (d)
        INSERT INTO copied (n, l) VALUES (3, 0)
        INSERT INTO copied (k, l) VALUES (NULL, 0)
        SELECT * FROM copied ORDER BY n
    """,
    "default collations": """
        CREATE TABLE t (a VARCHAR(9) UNIQUE, b CHAR(3) CHARSET utf8mb4, c TEXT CHARSET latin1)
        INSERT INTO t VALUES ('Oslo', 'É', 'Ä')
        INSERT INTO t (a) VALUES ('OSLO')
        SELECT a FROM t WHERE a = 'oslo' AND b = 'e' AND c = 'ä' AND c <> 'a'
        CREATE TABLE u (n INT) COLLATE utf8mb4_bin
        ALTER TABLE u RENAME TO exact
        ALTER TABLE exact ADD a VARCHAR(9) UNIQUE
        INSERT INTO exact (a) VALUES ('a'), ('A')
        CREATE TABLE narrow (n INT) CHARSET latin1
        ALTER TABLE narrow ADD a TEXT
        INSERT INTO narrow (a) VALUES ('ł')
        CREATE TABLE wrong (a TEXT) CHARSET latin1 COLLATE utf8mb4_bin
        DROP DATABASE IF EXISTS old
        CREATE DATABASE old CHARACTER SET latin1
        USE old
        SELECT @@collation_database
    """,
    "collations": """
        CREATE TABLE t (n INT, b VARCHAR(9) COLLATE utf8mb4_bin UNIQUE, s VARCHAR(9) CHARSET latin1)
        INSERT INTO t VALUES (1, 'a', 'ß'), (2, 'A', 'ss'), (3, 'é ', '_'), (4, 'b', '9'), (5, 'c', 'Å'), (6, 'd', '€')
        INSERT INTO t VALUES (7, 'e', 'ü'), (8, 'f', 'Y '), (9, 'g', 'ÿ'), (10, 'h', 'ø'), (11, 'i', 'æ')
        INSERT INTO t (b) VALUES ('a ')
        SELECT n, b = 'é', b LIKE 'a', b REGEXP 'a', UPPER(b), INSTR(b, 'A'), s = 'y' FROM t ORDER BY b
        SELECT n FROM t ORDER BY s, n
        SELECT n FROM t ORDER BY s COLLATE latin1_bin
        SELECT 'ß' = 'ss', 'ß' = 's', 'a' = 'a ' COLLATE utf8mb4_bin AS padded
        SET NAMES utf8mb4 COLLATE utf8mb4_unicode_ci
        SELECT 'ß' = 'ss', 'ß' = 's', 'a' = 'A '
        SET collation_connection = utf8mb4_bin
        SELECT 'a' = 'A', 'a' = 'a '
    """,
    "unsigned": """
        CREATE TABLE t (u INT UNSIGNED, b BIGINT UNSIGNED, i INT, s TIMESTAMP NULL)
        INSERT INTO t VALUES (1, 2, 3, NULL), (NULL, NULL, NULL, NULL)
        CREATE VIEW v AS SELECT u AS x, u + 1 AS y FROM t
        CREATE TABLE copied AS SELECT u AS c FROM t
        SELECT i - u, -u, u - 1.5, u - 2e0, CAST(u AS SIGNED) - 2, IFNULL(u, 0) - 2, -7 MOD b FROM t ORDER BY i
        SELECT SUM(u) - 9, COUNT(u) - 9 FROM t
        SELECT u - b FROM t
        SELECT u * -1 FROM t
        SELECT b DIV -1 FROM t
        SELECT b MOD 5 - 9 FROM t
        SELECT ABS(u) - 9 FROM t
        SELECT ROUND(u) - 9 FROM t
        SELECT MIN(u) - MAX(u) - 1 FROM t
        SELECT COALESCE(u, b) - 9 FROM t
        SELECT GREATEST(u, b) - 9 FROM t
        SELECT IF(i, u, NULL) - 9 FROM t
        SELECT (SELECT MAX(u) FROM t) - 9
        SELECT x - 9 FROM v
        SELECT y - 9 FROM v
        SELECT u - 9 FROM (SELECT u FROM t UNION SELECT b FROM t) s
        SELECT c - 9 FROM copied
        WITH w AS (SELECT u FROM t) SELECT u - 9 FROM w
        UPDATE t SET i = u - 2
        INSERT INTO t (u) VALUES (-1)
        INSERT INTO t (s) VALUES ('2040-01-01')
    """,
    "enums": """
        CREATE TABLE t (n INT, e ENUM('small', 'Medium ', 'large', '') NOT NULL, f ENUM('y', 'n') DEFAULT 'N')
        INSERT INTO t VALUES (1, 'LARGE', 1), (2, 2, '2'), (3, 'medium ', NULL), (4, '', 'Y')
        INSERT INTO t (n) VALUES (5)
        INSERT INTO t (e) VALUES ('huge')
        INSERT INTO t (e) VALUES (5)
        INSERT INTO t (e) VALUES (NULL)
        SELECT *, e + 0, e = 2, e = 'SMALL', e < 'm', e IN (1, 3), CONCAT(e, f), CAST(f AS SIGNED) FROM t ORDER BY e, n
        SELECT f AS g, n FROM t ORDER BY g DESC, 2
        SELECT DISTINCT e FROM t ORDER BY 1 DESC
        SELECT e, COUNT(*) FROM t GROUP BY e WITH ROLLUP
        SELECT MIN(e), MAX(e), SUM(e), GROUP_CONCAT(n ORDER BY e, n) FROM t
        SELECT n FROM t ORDER BY CONCAT(e), n
        SELECT MAX(e) AS m FROM t GROUP BY n ORDER BY m
        SELECT n, RANK() OVER (ORDER BY e) FROM t ORDER BY n
        CREATE VIEW v AS SELECT e AS size FROM t ORDER BY e LIMIT 3
        SELECT * FROM v ORDER BY size DESC
        SELECT e FROM t UNION SELECT e FROM t ORDER BY 1
        SELECT n, (SELECT e FROM t WHERE n = o.n) + 0 FROM t o ORDER BY (SELECT e FROM t WHERE n = o.n), n
        CREATE TABLE sizes AS SELECT * FROM v
        SELECT * FROM sizes ORDER BY size
        SELECT e FROM t UNION SELECT f FROM t ORDER BY 1
        UPDATE t SET e = e + 1, f = 'Y' WHERE n > 4
        ALTER TABLE t RENAME COLUMN e TO d
        ALTER TABLE t ADD g ENUM('b', 'a') NOT NULL, ADD h ENUM('p', 'q') DEFAULT 'Q', ADD i FLOAT(4, 1) DEFAULT 1.26
        CREATE TABLE copied AS SELECT * FROM t
        SELECT * FROM copied ORDER BY d, n
    """,
    "floats with decimals": """
        CREATE TABLE t (n INT, f FLOAT(10, 2), g FLOAT(3, 1), d DOUBLE(6, 2), r FLOAT, s TEXT COLLATE utf8mb4_bin)
        INSERT INTO t VALUES (1, 1648195.126, 78.3, 1.005, 0.1, 'a'), (2, 0.4, 45.25, -2.5, 1234567, 'A')
        INSERT INTO t (g) VALUES (100)
        SELECT *, g = 78.3, g > 78.3, g IN (78.3, 1), g * 2, f / 3, CONCAT(f), ROUND(g, 5) FROM t ORDER BY n
        SELECT SUM(f), AVG(g), MAX(g), SUM(d) FROM t
        SELECT n FROM t WHERE g = (SELECT MAX(g) FROM t)
        SELECT n FROM t WHERE g <= (SELECT g FROM t WHERE n = 1) AND g IN (SELECT MAX(g) FROM t)
        SELECT n FROM t WHERE g IN ((SELECT MAX(g) FROM t), 1)
        SELECT n, CONCAT(m), m / 7 FROM t JOIN (SELECT MAX(g) m FROM t) s ON g = m
        SELECT n FROM t JOIN (SELECT g AS m FROM t UNION SELECT g FROM t) s ON g = m ORDER BY n
        CREATE TABLE copied AS SELECT * FROM (SELECT g AS m FROM t) s
        SELECT n FROM t JOIN copied ON g = m ORDER BY n
        SELECT r FROM t UNION SELECT 1234567 ORDER BY 1
        SELECT 0.25 UNION SELECT r FROM t ORDER BY 1
        SELECT r FROM t UNION SELECT r FROM t ORDER BY 1
        SELECT 'B' UNION SELECT s FROM t ORDER BY 1
    """,
    "names keep their case": """
        CREATE TABLE a (ID INT, `Full Name` TEXT, plain INT)
        CREATE TABLE b (Id INT)
        ALTER TABLE b ADD zipCode INT
        ALTER TABLE a RENAME COLUMN plain TO Fancy
        SELECT * FROM a, b
        SELECT b.*, 1 AS One, a.* FROM a JOIN b USING (id)
        SELECT * FROM (SELECT ZIPcode, COUNT(*), 1 AS N FROM b GROUP BY 1) s
        WITH w AS (SELECT * FROM b) SELECT * FROM w UNION SELECT 1, 2
        CREATE VIEW v AS SELECT *, 1 AS Extra FROM b
        CREATE TABLE c AS SELECT * FROM v
        CREATE OR REPLACE TABLE b (id INT, zipcode INT)
        SELECT * FROM v, c, b
    """,
    "keys are checked after each row": """
        CREATE TABLE t (a INT PRIMARY KEY, s VARCHAR(9) UNIQUE, n INT, m INT, UNIQUE KEY (n, m))
        INSERT INTO t VALUES (1, 'a', 1, NULL), (2, 'b', 2, NULL), (3, NULL, 3, 0)
        UPDATE t SET a = a + 1
        UPDATE t SET s = IF(a = 1, 'B ', 'c') WHERE a < 3
        UPDATE t SET a = a - 1, n = n + 1, s = UPPER(s)
        SELECT * FROM t ORDER BY a
    """,
    "updates": """
        CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, s VARCHAR(9), d DECIMAL(4, 1))
        INSERT INTO t (a, b, s) VALUES (1, 2, 'x'), (3, 3, 'X'), (NULL, NULL, NULL)
        UPDATE t SET a = b, b = a
        UPDATE t SET a = 1.6, d = a, b = (SELECT t.a + 10) WHERE id = 1
        SELECT * FROM t ORDER BY id
        UPDATE t SET s = 'x'
        UPDATE t SET s = 'x', d = 2.04
        UPDATE t SET a = a
        SELECT ROW_COUNT()
        UPDATE t SET id = 20 WHERE id = 3
        INSERT INTO t (a) VALUES (5)
        SELECT * FROM t ORDER BY id
    """,
    "foreign_key_checks": """
        CREATE TABLE parent (a INT, b INT, PRIMARY KEY (a, b))
        CREATE TABLE child (x INT, y INT, FOREIGN KEY (x, y) REFERENCES parent (a, b) ON DELETE CASCADE)
        INSERT INTO parent VALUES (1, 2), (3, 4)
        INSERT INTO child VALUES (1, 2), (3, 4)
        SET foreign_key_checks = 0
        DELETE FROM parent WHERE a = 1
        INSERT INTO child VALUES (8, 9)
        TRUNCATE parent
        DROP TABLE parent
        CREATE TABLE early (id INT, CONSTRAINT named FOREIGN KEY (id) REFERENCES late (id) ON UPDATE CASCADE)
        INSERT INTO early VALUES (1), (7)
        SET foreign_key_checks = 1
        INSERT INTO early VALUES (NULL)
        CREATE TABLE parent (a INT, b INT, PRIMARY KEY (a, b))
        CREATE TABLE late (id INT, UNIQUE KEY k (id))
        INSERT INTO parent VALUES (3, 4), (5, 6)
        INSERT INTO late VALUES (1)
        INSERT INTO child VALUES (5, 6)
        INSERT INTO child VALUES (6, 5)
        DELETE FROM parent WHERE a = 3
        UPDATE late SET id = 2
        SELECT * FROM child ORDER BY x
        SELECT * FROM early WHERE id > 0 ORDER BY id
        ALTER TABLE child DROP FOREIGN KEY child_ibfk_1
        INSERT INTO child VALUES (6, 5)
    """,
    "views outlive their tables": """
        CREATE TABLE t (a INT)
        CREATE ALGORITHM=UNDEFINED SQL SECURITY DEFINER VIEW low AS SELECT a FROM t WHERE a > 1
        CREATE VIEW high AS SELECT a + 1 AS b FROM low
        DROP TABLE t
        SHOW FULL TABLES
        CREATE TABLE t (z INT, a DECIMAL(3, 1))
        INSERT INTO t VALUES (0, 1.5), (0, 0)
        SELECT * FROM high
        CREATE OR REPLACE VIEW low AS SELECT 7 AS a
        SELECT * FROM high
    """,
    "locked tables": """
        CREATE TABLE t (a INT PRIMARY KEY)
        LOCK TABLES missing WRITE
        LOCK TABLES t WRITE
        ALTER TABLE t DISABLE KEYS
        INSERT INTO t VALUES (1)
        INSERT INTO t VALUES (2), (1)
        ROLLBACK
        ALTER TABLE t ENABLE KEYS
        INSERT INTO t VALUES (3)
        UNLOCK TABLES
        SET autocommit = 0
        LOCK TABLE t WRITE
        INSERT INTO t VALUES (4)
        UNLOCK TABLES
        ROLLBACK
        SELECT * FROM t ORDER BY a
    """,
}


def statements(script):
    """Each has a line, and perhaps more lines that are indented further."""
    return [line.strip() for line in script.replace("\n" + " " * 12, " ").strip().splitlines()]


def outcome(cursor, sql):
    try:
        cursor.execute(sql)
    except pymysql.Error as error:
        return error.args[0]
    if cursor.description:
        return [column[0] for column in cursor.description], cursor.fetchall()
    is_write = sql.startswith(("INSERT", "REPLACE", "UPDATE", "DELETE"))
    return is_write and (cursor.rowcount, cursor.lastrowid), cursor.connection.server_status & 3


@pytest.fixture
def both(connect, mariadb_port):
    """A function that opens a cursor on each server. Both are in a database that was empty when the test began."""
    for cursor in connect(), connect(port=mariadb_port):
        cursor.execute("DROP DATABASE IF EXISTS script")
        cursor.execute("CREATE DATABASE script")
    return lambda **options: [connect(database="script", **options, **port) for port in ({}, {"port": mariadb_port})]


def differences(steps):
    outcomes = [(sql, outcome(ours, sql), outcome(theirs, sql)) for (ours, theirs), sql in steps]
    return [each for each in outcomes if each[1] != each[2]]


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name, both):
    cursors = both()
    assert differences((cursors, sql) for sql in statements(SCRIPTS[name])) == []


def test_a_quotient_from_a_subquery_is_as_in_mariadbs_plan_that_does_not_merge_it(both):
    cursors = both()
    cursors[1].execute("SET optimizer_switch = 'derived_merge=off'")
    script = "CREATE TABLE t AS SELECT 1 AS a", "SELECT x * 3 FROM (SELECT a / 3 AS x FROM t) s"
    assert differences((cursors, sql) for sql in script) == []


def test_a_client_may_ask_for_the_rows_that_an_update_matched(both):
    cursors = both(client_flag=CLIENT.FOUND_ROWS)
    script = "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1), (2)", "UPDATE t SET a = 1"
    assert differences((cursors, sql) for sql in script) == []
    assert cursors[0].rowcount == 2


@pytest.mark.parametrize("name", ["duplicate keys", "on update"])
def test_script_that_counts_matched_rows(name, both):
    cursors = both(client_flag=CLIENT.FOUND_ROWS)
    assert differences((cursors, sql) for sql in statements(SCRIPTS[name])) == []


def test_a_temporary_table_is_private_and_ends_with_a_reset(connect, connector):
    owner = connector()
    owner.cursor().execute("CREATE TEMPORARY TABLE t (a INT)")
    assert outcome(connect(), "SELECT * FROM t") == 1146
    owner.cmd_reset_connection()
    owner.cursor().execute("CREATE TEMPORARY TABLE t (a INT)")


def test_a_transaction_keeps_the_snapshot_of_its_first_query(both):
    one, other, read = both(), both(), "SELECT * FROM t ORDER BY a"
    steps = [
        *[(one, "CREATE TABLE t (a INT PRIMARY KEY, b INT)"), (one, "INSERT INTO t VALUES (1, 0), (2, 0)")],
        *[(one, "BEGIN"), (one, "SELECT 1"), (one, "UPDATE t SET b = 1 WHERE a = 1")],
        *[(other, "UPDATE t SET b = 5 WHERE a = 2"), (one, "UPDATE t SET b = b + 1 WHERE a = 2"), (one, read)],
        *[(other, "INSERT INTO t VALUES (3, 0)"), (one, read), (one, "COMMIT"), (one, read)],
        *[(one, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"), (one, "BEGIN"), (one, read)],
        *[(other, "INSERT INTO t VALUES (4, 0)"), (one, read), (one, "COMMIT")],
    ]
    assert differences(steps) == []


COLUMN_TYPES = [
    *(
        "INT",
        "TINYINT UNSIGNED",
        "DECIMAL(20, 2)",
        "DOUBLE",
        "FLOAT(9, 2)",
        "VARCHAR(30)",
        "CHAR(4)",
        "TINYTEXT",
        "VARBINARY(4)",
    ),
    *("DATE", "DATETIME", "DATETIME(2)", "TIME", "TIME(1)"),
]
VALUES = """
    1 | -1 | 2.5 | -2.50 | 007 | 1.005 | 2.5e0 | 1e3 | 1e20 | 0.1e0 + 0.2e0 | 1.005e0 | TRUE | 1 < 2 | NULL | X'41'
    '' | ' 7' | '7 ' | '2.5' | '-.5' | '1e2' | '12abc' | 'NaN' | 'Infinity' | '0x10' | 'abc     ' | 'now' | 'today'
    '03-04-05' | '69-1-2' | '70/1/2' | '2024.1.2 3:4' | '20240102' | '240102' | 20240102 | 20240102030405 | 101112
    '2024-02-30' | '2024-01-02T03:04:05' | '2024-12-31 23:59:59.999' | '2024-01-02 24:00:00' | '2024-01-02 03:04:60'
    '2024-01-02 03:04:05+02' | 'Jan 2 2024' | '1/2/2024' | '10:11:12' | '10:11' | '23:59:59.96' | '10:11 pm'
    DATE '2024-01-02' | TIMESTAMP '2024-01-02 03:04:05.678' | TIME '03:04:05.67' | concat('03-04', '-05')
    2 / 3 | 1 / 2 | round(2 / 3, 2) | round(1.5, 3) | 1.50 * 2 | coalesce(1, 2.50)
"""


@pytest.mark.parametrize("kind", COLUMN_TYPES)
def test_a_value_is_stored_as_in_mariadb_or_not_at_all(both, kind):
    def stored(cursor, value, copies):
        """Many rows of literals take the shortcut."""
        rows = outcome(cursor, f"INSERT INTO t VALUES {', '.join([f'({value})'] * copies)} RETURNING a")
        return None if isinstance(rows, int) else rows[1][0]

    ours, theirs = both()
    for cursor in ours, theirs:
        cursor.execute(f"CREATE TABLE t (a {kind})")
    values = [value.strip() for line in VALUES.strip().splitlines() for value in line.split("|")]
    expected = {value: stored(theirs, value, 1) for value in values}
    found = [(value, stored(ours, value, copies), expected[value]) for value in values for copies in (1, 8)]
    assert [each for each in found if each[1] not in (None, each[2])] == []
    assert sum(mine is not None for _, mine, _ in found) >= 12
