"""Schemas in the shape of the `world`, `classicmodels`, Sakila and `employees` samples, with made-up rows.

MariaDB holds each, mariadb-dump writes it out, and minidb loads the file. Both then answer a first course's queries.
"""

import subprocess
import threading
from contextlib import closing, contextmanager

import pytest

from minidb import connect as open_file
from minidb.tools.dump.files import dump_pieces
from minidb.tools.mysql.protocol import open_port
from minidb.tools.server.server import Server
from tests.tools.dump.conftest import real  # noqa: F401 - a fixture
from tests.tools.dump.systems import minidb
from tests.tools.mysql.test_like_mariadb import differences, statements
from tests.tools.mysql.test_stock_clients import output, program

WORLD = """
    CREATE TABLE country (
        Code CHAR(3) NOT NULL DEFAULT '' PRIMARY KEY, Name CHAR(52) NOT NULL DEFAULT '',
        Continent ENUM('Asia', 'Europe', 'North America', 'Africa', 'Oceania') NOT NULL DEFAULT 'Asia',
        Region CHAR(26) NOT NULL DEFAULT '', SurfaceArea FLOAT(10, 2) NOT NULL DEFAULT '0.00', IndepYear SMALLINT(6),
        Population INT(11) NOT NULL DEFAULT '0', LifeExpectancy FLOAT(3, 1), GNP DECIMAL(10, 2), Capital INT(11)
    ) ENGINE=MyISAM CHARSET=latin1;
    CREATE TABLE city (
        ID INT(11) NOT NULL AUTO_INCREMENT PRIMARY KEY, Name CHAR(35) NOT NULL DEFAULT '',
        CountryCode CHAR(3) NOT NULL DEFAULT '', Population INT(11) NOT NULL DEFAULT '0', KEY CountryCode (CountryCode)
    ) CHARSET=latin1;
    CREATE TABLE countrylanguage (
        CountryCode CHAR(3) NOT NULL DEFAULT '', Language CHAR(30) NOT NULL DEFAULT '',
        IsOfficial ENUM('T', 'F') NOT NULL DEFAULT 'F', Percentage FLOAT(4, 1) NOT NULL DEFAULT '0.0',
        PRIMARY KEY (CountryCode, Language)
    ) CHARSET=latin1;
    INSERT INTO country SELECT CONCAT('C', seq), CONCAT(ELT(1 + seq % 4, 'Åland', 'zed', 'Côte d''', 'Cote ['), seq),
        1 + seq % 5, CONCAT('Region ', seq % 3), seq * 412345.67, NULLIF(seq % 7, 0) + 1900, seq * seq * 100003,
        NULLIF(seq % 9, 0) * 7.3 + 20, seq * 1234.5, seq FROM seq_1_to_40;
    INSERT INTO city SELECT seq, CONCAT(ELT(1 + seq % 3, 'Örebro', 'oslo', 'São'), seq), CONCAT('C', seq % 30),
        seq * 9973 FROM seq_1_to_90;
    INSERT INTO countrylanguage SELECT CONCAT('C', seq DIV 3), ELT(1 + seq % 3, 'English', 'Ainu', 'french'),
        1 + seq % 2, seq * 1.1 FROM seq_1_to_80;
    CREATE VIEW Density AS SELECT Name, Continent, Population / SurfaceArea AS PerKm FROM country;
"""
WORLD_QUERIES = """
    SELECT * FROM country ORDER BY Continent, Name
    SELECT * FROM Density ORDER BY Continent DESC, PerKm
    SELECT DISTINCT Continent FROM country ORDER BY Continent
    SELECT Continent, COUNT(*), SUM(Population), AVG(LifeExpectancy), SUM(SurfaceArea) FROM country GROUP BY Continent
    SELECT Continent, Region, MAX(LifeExpectancy) m FROM country GROUP BY 1, 2 HAVING m > 71.1
    SELECT Name FROM country WHERE Continent IN ('asia', 'EUROPE') AND Name LIKE 'co%' ORDER BY Name
    SELECT Name FROM country WHERE LifeExpectancy = 41.9 OR LifeExpectancy BETWEEN 70 AND 78.4 ORDER BY Code
    SELECT Name, ROUND(GNP / Population, 4) FROM country WHERE IndepYear IS NULL ORDER BY 2, 1
    SELECT c.Name, y.Name, Continent FROM city c JOIN country y ON c.ID = y.Capital ORDER BY Continent, c.Name LIMIT 9
    SELECT * FROM country LEFT JOIN city ON Code = CountryCode WHERE ID IS NULL ORDER BY Code
    SELECT Name FROM country WHERE LifeExpectancy > (SELECT AVG(LifeExpectancy) FROM country) ORDER BY Name DESC
    SELECT Language, IsOfficial, ROUND(SUM(Population * Percentage / 100)) FROM countrylanguage, country GROUP BY 1, 2
    SELECT CountryCode, GROUP_CONCAT(Language ORDER BY IsOfficial, Language) FROM countrylanguage GROUP BY CountryCode
    SELECT SUM(IsOfficial = 'T'), COUNT(DISTINCT IsOfficial), MIN(Percentage) FROM countrylanguage
    UPDATE country SET Continent = 'africa', LifeExpectancy = LifeExpectancy * 1.01 WHERE Continent = 'Oceania'
    SELECT Continent, LifeExpectancy FROM country ORDER BY 1, 2
"""
MODELS = """
    CREATE TABLE offices (officeCode VARCHAR(10) PRIMARY KEY, city VARCHAR(50) NOT NULL, state VARCHAR(50));
    CREATE TABLE employees (
        employeeNumber INT(11) PRIMARY KEY, lastName VARCHAR(50) NOT NULL, reportsTo INT REFERENCES employees
        (employeeNumber), officeCode VARCHAR(10) NOT NULL REFERENCES offices (officeCode)
    );
    CREATE TABLE customers (
        customerNumber INT(11) PRIMARY KEY, customerName VARCHAR(50) NOT NULL, creditLimit DECIMAL(10, 2),
        salesRepEmployeeNumber INT(11) REFERENCES employees (employeeNumber)
    );
    CREATE TABLE productlines (productLine VARCHAR(50) PRIMARY KEY, htmlDescription MEDIUMTEXT, image MEDIUMBLOB);
    CREATE TABLE products (
        productCode VARCHAR(15) PRIMARY KEY, productLine VARCHAR(50) NOT NULL REFERENCES productlines (productLine),
        productDescription TEXT NOT NULL, quantityInStock SMALLINT(6) NOT NULL, MSRP DOUBLE NOT NULL
    );
    CREATE TABLE orders (
        orderNumber INT(11) PRIMARY KEY, orderDate DATE NOT NULL, shippedDate DATE, status VARCHAR(15) NOT NULL,
        customerNumber INT(11) NOT NULL REFERENCES customers (customerNumber),
        noted TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP
    );
    CREATE TABLE orderdetails (
        orderNumber INT(11) REFERENCES orders (orderNumber), productCode VARCHAR(15) REFERENCES products (productCode),
        quantityOrdered INT(11) NOT NULL CHECK (quantityOrdered > 0), priceEach DECIMAL(10, 2) NOT NULL,
        PRIMARY KEY (orderNumber, productCode)
    );
    CREATE TABLE payments (
        customerNumber INT(11) REFERENCES customers (customerNumber), checkNumber VARCHAR(50),
        paymentDate DATE NOT NULL, amount DECIMAL(10, 2) NOT NULL, PRIMARY KEY (customerNumber, checkNumber)
    );
    INSERT INTO offices VALUES ('1', 'Tromsø', NULL), ('2', 'Boston ', 'MA');
    INSERT INTO employees SELECT seq, CONCAT('O''Name', seq), NULLIF(seq DIV 2, 0), 1 + seq % 2 FROM seq_1_to_6;
    INSERT INTO customers SELECT seq, CONCAT('Shop ', seq, ' '), seq * 999.5, NULLIF(seq % 7, 0) FROM seq_1_to_20;
    INSERT INTO productlines VALUES ('Ships', NULL, NULL), ('Classic Cars', 'a\\r\\nb', X'ff00');
    INSERT INTO products SELECT CONCAT('S1_', seq), IF(seq % 2, 'ships', 'Classic Cars'), '"x"', seq * 70, seq * 9.95
        FROM seq_1_to_9;
    INSERT INTO orders SELECT seq, '2003-11-01' + INTERVAL seq * 9 DAY, IF(seq % 5, '2005-01-02', NULL),
        IF(seq % 5, 'Shipped', 'On Hold'), 1 + seq % 15, NULL FROM seq_1_to_30;
    INSERT INTO orderdetails SELECT 1 + seq DIV 3, CONCAT('S1_', 1 + seq % 9), seq, seq * 1.37 FROM seq_1_to_80;
    INSERT INTO payments SELECT 1 + seq % 11, seq, '2004-01-01' + INTERVAL seq MONTH, seq * 77.7 FROM seq_1_to_25;
    CREATE VIEW totals AS SELECT orderNumber, SUM(quantityOrdered * priceEach) total FROM orderdetails GROUP BY 1;
    CREATE VIEW allTotals AS SELECT * FROM totals;
"""
MODELS_QUERIES = """
    SELECT * FROM customers WHERE customerName = 'shop 3' OR creditLimit > '18000' ORDER BY customerName
    SELECT * FROM orders JOIN allTotals USING (orderNumber) ORDER BY total DESC LIMIT 2, 5
    SELECT * FROM products NATURAL JOIN productlines ORDER BY MSRP
    SELECT e.*, m.lastName FROM employees e LEFT JOIN employees m ON m.employeeNumber = e.reportsTo ORDER BY 1
    SELECT YEAR(orderDate) y, status, COUNT(*), AVG(DATEDIFF(shippedDate, orderDate)) FROM orders GROUP BY y, status
    SELECT productLine, FORMAT(SUM(priceEach), 2) FROM orderdetails JOIN products USING (productCode) GROUP BY 1
    SELECT DATE_FORMAT(paymentDate, '%Y') AS y, SUM(amount) FROM payments GROUP BY y WITH ROLLUP
    SELECT customerName FROM customers WHERE customerNumber NOT IN (SELECT customerNumber FROM payments) ORDER BY 1
    SELECT CONCAT(city, ', ', state) FROM offices WHERE officeCode IN (1, 2) ORDER BY 1
    DELETE FROM offices WHERE city = 'boston'
"""
RENTALS = """
    SET @saved_keys = @@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS = 0, SQL_MODE = 'TRADITIONAL';
    DROP SCHEMA IF EXISTS rentals;
    CREATE SCHEMA rentals;
    USE rentals;
    CREATE TABLE movie (
        movie_id SMALLINT UNSIGNED NOT NULL AUTO_INCREMENT, title VARCHAR(99) NOT NULL, made YEAR DEFAULT NULL,
        tongue_id TINYINT UNSIGNED NOT NULL, price DECIMAL(4,2) NOT NULL DEFAULT 1.25,
        audience ENUM('all','12+','18+') DEFAULT 'all', extras SET('Bloopers','Cut Scenes','Songs') DEFAULT NULL,
        /*!50705 place GEOMETRY NOT NULL, */ in_stock BOOLEAN NOT NULL DEFAULT TRUE, code VARCHAR(9) BINARY,
        touched TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
        PRIMARY KEY (movie_id), KEY by_tongue (tongue_id), UNIQUE KEY by_title (title, made),
        CONSTRAINT spoken FOREIGN KEY (tongue_id) REFERENCES tongue (tongue_id) ON DELETE RESTRICT ON UPDATE CASCADE,
        CONSTRAINT sane CHECK (price BETWEEN 0 AND 50 AND NOT (LENGTH(title) < 2 OR title LIKE '%!'))
    ) ENGINE=InnoDB DEFAULT CHARSET=utf8;
    CREATE TABLE tongue (tongue_id TINYINT UNSIGNED PRIMARY KEY, name CHAR(9) NOT NULL, flag BLOB DEFAULT NULL);
    SET AUTOCOMMIT = 0;
    INSERT INTO movie VALUES (1,'Up North',2006,1,'0.75','18+','Songs,Bloopers',1,'a','2007-01-02 03:04:05'),
        (2,'Down South',1999,2,'2.00','12+','Cut Scenes',0,'A','2007-01-02 03:04:05');
    INSERT INTO tongue VALUES (1,'Sami',0x00FF),(2,'Maori',NULL);
    COMMIT;
    SET AUTOCOMMIT = 1, FOREIGN_KEY_CHECKS = @saved_keys;
    SELECT 'NOW THE STAFF' as 'INFO';
    /*!50503 set default_storage_engine = InnoDB */;
    CREATE TABLE worker (no INT NOT NULL, shift ENUM ('D','N') NOT NULL, hired DATE NOT NULL, PRIMARY KEY (no));
    CREATE OR REPLACE VIEW newest AS SELECT shift, MAX(hired) AS hired FROM worker GROUP BY shift;
    flush /*!50503 binary */ logs;
    INSERT INTO `worker` VALUES (7,'N','1990-05-06'),(8,'D','1991-07-08');
"""
RENTALS_QUERIES = """
    SELECT * FROM movie WHERE FIND_IN_SET('songs', extras) OR code = 'A' ORDER BY extras
    UPDATE movie SET extras = 'songs,cut scenes', made = 7 WHERE movie_id = 2
    INSERT INTO movie (title, tongue_id, extras) VALUES ('West', 1, 'Jokes')
    INSERT INTO movie (title, tongue_id) VALUES ('West!', 1)
    SELECT title, made, extras, extras + 0, touched > '2020-01-01' FROM movie ORDER BY audience
    SELECT * FROM newest ORDER BY shift
"""


@pytest.mark.parametrize(
    ("script", "queries", "table", "count"),
    [(WORLD, WORLD_QUERIES, "country", 40), (MODELS, MODELS_QUERIES, "orderdetails", 80)],
    ids=["world", "classicmodels"],
)
def test_a_sample(db, server, connect, mariadb_port, real, script, queries, table, count):  # noqa: F811
    options = ["--no-defaults", "--host=127.0.0.1", "--user=ada", "--default-character-set=utf8mb4"]
    theirs = [*options, f"--port={mariadb_port}"]
    output([program("mariadb"), *theirs], f"CREATE OR REPLACE DATABASE sample CHARSET latin1; USE sample; {script}")
    dump = subprocess.check_output([program("mariadb-dump"), *theirs, "--databases", "sample"])
    ours = [*options, f"--port={server.mysql_port}"]
    loaded = subprocess.run([program("mariadb"), *ours], input=dump, capture_output=True)
    assert loaded.returncode == 0, loaded.stderr

    cursors = connect(database="sample"), connect(database="sample", port=mariadb_port)
    assert differences((cursors, sql) for sql in statements(queries)) == []

    own_dump = b"".join(dump_pieces(db._database, keeps_names=True))
    with minidb() as copy:
        copy.load(own_dump)
        assert copy.dump() == own_dump
    real.clear()
    real.load(own_dump)
    counted = real.try_load(f"\\connect sample\nCOPY (SELECT count(*) FROM {table}) TO STDOUT;".encode())
    assert counted.stdout == b"%d\n" % count


@contextmanager
def serving(database):
    """Open MySQL's port on a database, and give its number."""
    with Server(database, port=0) as server:
        port, thread = open_port(server, 0), threading.Thread(target=server.serve_forever)
        thread.start()
        yield port
    thread.join()


def load(script, port):
    output([program("mariadb"), "--no-defaults", "--host=127.0.0.1", "--user=ada", f"--port={port}"], script)


def test_a_sample_as_its_authors_write_it_loads_and_can_be_kept(connect, mariadb_port, tmp_path):
    def check(port):
        load(RENTALS, mariadb_port)
        cursors = [connect(database="rentals", port=each) for each in (port, mariadb_port)]
        assert differences((cursors, sql) for sql in statements(RENTALS_QUERIES)) == []
        return cursors

    with closing(open_file(tmp_path / "rentals.db")) as first, serving(first._database) as port:
        load(RENTALS, port)
        dump = b"".join(dump_pieces(first._database, keeps_names=True))
    with closing(open_file(tmp_path / "rentals.db")) as reopened, serving(reopened._database) as port:
        check(port)
    with minidb() as copy:
        copy.load(dump)
        with serving(copy.database) as port:
            ours, theirs = check(port)
            ours.execute("SHOW CREATE TABLE movie")
            _, definition = ours.fetchone()
            for cursor in ours, theirs:
                cursor.execute("DROP TABLE movie")
                cursor.execute(definition)
            ours.execute("SHOW CREATE TABLE movie")
            assert ours.fetchone() == ("movie", definition)
