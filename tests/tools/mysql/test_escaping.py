"""Whatever a driver has escaped stays a value, and the same value."""

from contextlib import closing
from decimal import Decimal

import mysql.connector
import pymysql
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

HOSTILE = [
    "'",
    '"',
    "\\",
    "`",
    "\0",
    "\x1a",
    "\n",
    "\r",
    "%s",
    "%",
    "_",
    "?",
    "@a",
    "#",
    "-- ",
    "/*!",
    "*/",
    ";",
    "\\x41",
]
CHARACTERS = {"utf8mb4": "aé€𝄞\u2019\u02bc", "utf8": "aé€", "latin1": "aé¿ÿ"}
PARTS = [*(text.encode() for text in HOSTILE), b"\xbf", b"\xe9", b"\xc3\xa9", b"\xf0\x9d", b"\x81", b"\xed\xb2\x80"]
BYTES = st.lists(st.sampled_from(PARTS) | st.binary(max_size=2), max_size=6).map(b"".join)
DRIVERS = {
    "PyMySQL": lambda **options: pymysql.connect(**options, client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS),
    "mysql-connector": lambda **options: mysql.connector.connect(**options, use_pure=True),
    "mysql-connector, prepared": lambda **options: mysql.connector.connect(**options, use_pure=True),
}


@pytest.mark.parametrize("charset", CHARACTERS)
@pytest.mark.parametrize("driver", DRIVERS)
def test_strings_and_bytes_come_back_as_they_were(server, driver, charset):
    texts = st.lists(st.sampled_from([*HOSTILE, *CHARACTERS[charset]]), max_size=6).map("".join)

    @settings(max_examples=settings().max_examples // 5)
    @given(texts, BYTES, st.integers(-9, 9))
    @example("\\'); DROP TABLE t; -- ", b"\xbf' OR 1 = 1 #", -1)
    def check(text, data, number):
        cursor.execute("DELETE FROM t")
        if "\0" in text:  # text cannot hold it
            with pytest.raises((pymysql.Error, mysql.connector.Error), match=r"1366.*0x00"):
                cursor.execute("INSERT INTO t VALUES (%s, %s, 0)", (text, data))
            text = text.replace("\0", "")
        cursor.execute("INSERT INTO t VALUES (%s, %s, 5-%s), ('other', 'other', 0)", (text, data, number))
        cursor.execute("SELECT s, b, n, %s FROM t WHERE s = %s /*! AND b = %s */", (text, text, data))
        assert list(cursor.fetchall()) == [(text, data, 5 - number, text)]

    with closing(DRIVERS[driver](host="127.0.0.1", port=server.mysql_port, user="ada", charset=charset)) as connection:
        cursor = connection.cursor(prepared=True) if "prepared" in driver else connection.cursor()
        cursor.execute("CREATE TABLE t (s TEXT, b BLOB, n INT)")
        check()


def test_many_rows_at_once_are_read_alike_with_and_without_escapes(connect):
    cursor = connect()
    cursor.execute("CREATE TABLE t (s TEXT, f DOUBLE, n DECIMAL(9, 2), b BLOB)")
    for word in "é", "a\\", "it's":
        rows = [(word * count, count / 7, Decimal(count) / 4, word) for count in range(20)]
        cursor.executemany("INSERT INTO t VALUES (%s, %s, %s, %s)", rows)
        cursor.execute("DELETE FROM t RETURNING *")
        assert list(cursor.fetchall()) == [(*row[:3], word.encode()) for row in rows]


@pytest.mark.parametrize(
    "sql",
    [
        "SET NAMES gbk",
        "SET character_set_client = sjis",
        "SET sql_mode = 'NO_BACKSLASH_ESCAPES'",
        "SET sql_mode = ANSI",
    ],
)
def test_nothing_may_change_how_strings_are_read(run, sql):
    with pytest.raises(pymysql.Error, match="does not support"):
        run(sql)
    assert run("SELECT %s", ["\\'"]) == [("\\'",)]


def test_a_default_of_bytes_is_kept_in_the_engines_spelling(run):
    run("CREATE TABLE t (b BLOB DEFAULT %s)", ["\\x41"])
    assert run("INSERT INTO t VALUES () RETURNING b") == [(b"\\x41",)]
    assert run("DESCRIBE t")[0][4] == "\\x5c783431"


def test_a_client_whose_characters_may_end_in_a_backslash_is_turned_away(connect):
    with pytest.raises(pymysql.Error, match="1115"):
        connect(charset="gbk")


def test_bytes_that_are_not_of_their_declared_character_set_are_named(connect):
    with pytest.raises(pymysql.DataError, match="0xe9"):
        connect().execute("SELECT _utf8mb4 X'61e9'")
