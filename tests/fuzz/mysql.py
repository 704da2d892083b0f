"""The target for MySQL's port: its decoders, and a whole connection on a small database, with no socket."""

import threading
from contextlib import closing, suppress

from minidb.kernel.errors import SqlError
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.session.database import Database
from minidb.tools.mysql import responses
from minidb.tools.mysql.channel import Channel
from minidb.tools.mysql.connection import Connection
from minidb.tools.mysql.dialect import MYSQL
from minidb.tools.mysql.packets import Decoder, packets
from minidb.tools.mysql.requests import decode_login
from minidb.tools.mysql.session import MysqlSession

assert MYSQL.machine  # building the tables during the first input would count as a hang

SCHEMA = rb"""
    CREATE TABLE one (id INT AUTO_INCREMENT PRIMARY KEY, n DECIMAL(8, 2), s TEXT, d DATE, b BOOLEAN, raw BLOB);
    INSERT INTO one VALUES (7, 1.5, 'a', '2024-02-29', 1, '\0'), (0, NULL, NULL, NULL, NULL, NULL);
"""
STATEMENTS = [
    r"""SELECT 1 `A`,'it\'s\n', "a""b" AS 'x', X'00ff', _binary'\0', _latin1 x'e9', 0x41, 1.5e0 LIMIT 0, 2 # end""",
    "SELECT /*!40101 1 + */ /* no */ 5--1, IFNULL(n, 0), LAST_INSERT_ID(), @@version, @a, one.* FROM minidb.one -- end",
    "CREATE OR REPLACE TABLE two (a TINYINT UNSIGNED AUTO_INCREMENT, at DATETIME, raw VARBINARY(9), s CHAR(3) CHARSET"
    " latin1, UNIQUE KEY k (a), INDEX (at)) ENGINE=HEAP DEFAULT CHARSET=utf8mb4 AUTO_INCREMENT=5; DESCRIBE two",
    "INSERT INTO one (id, b, raw, s) VALUES (NULL, 1, 'a', X'41'), (9, TRUE, s, 1e1); INSERT INTO one () VALUES ()",
    "SET NAMES latin1, @a = (SELECT max(d) FROM one), SESSION time_zone = '+05:30'; SELECT @a, now(), 'é' FROM DUAL",
    "SET character_set_results = utf16; SELECT * FROM one, generate_series(1, 9); SHOW VARIABLES LIKE 'c%'",
    "SET autocommit = OFF; UPDATE one SET b = 0; SAVEPOINT a; TRUNCATE one; ROLLBACK; KILL QUERY 1; SHOW WARNINGS",
    "CREATE SCHEMA two; USE two; SHOW FULL TABLES FROM minidb; DROP DATABASE two; DROP INDEX k ON one",
    "SET foreign_key_checks = 0; CREATE TABLE two (a INT REFERENCES three (a)); LOCK TABLES two WRITE, one READ;"
    " ALTER TABLE two DISABLE KEYS; UPDATE one SET n = '1.5', s = n, d = 240102; UNLOCK TABLES",
    "CREATE VIEW v AS SELECT id FROM one; DROP TABLE one; CREATE TABLE one (id FLOAT DEFAULT '1'); SELECT * FROM v",
    "SET TRANSACTION READ ONLY; START TRANSACTION; SELECT CAST(n AS CHAR) FROM one FOR UPDATE; COMMIT",
]
PARAMETERS = [
    b"\1\0\xff",
    b"\x08\x80" + bytes(8),
    b"\4\0\0\0\xc0\x7f",
    b"\xf6\0\x031.5",
    b"\xfe\0\2\xc3\xa9",
    b"\xfc\0\1\0",
]
PARAMETERS += [b"\x0c\0\x0b\xe8\7\1\2\3\4\5\6\0\0\0", b"\x0b\0\x08\1\1\0\0\0\1\2\3"]
QUERY, LOGIN, COMMANDS = b"q", b"l", b"c"


def seeds():
    yield from (QUERY + sql.encode() for sql in STATEMENTS)
    yield LOGIN + b"\x09\x82\x08\0\0\0\0\1\x2d" + bytes(23) + b"ada\0\2abminidb\0mysql_native_password\0"
    for parameter in PARAMETERS:
        commands = [b"\x16SELECT ?", b"\x17\1\0\0\0\0\1\0\0\0\0\1" + parameter, b"\x18\1\0\0\0\0\0a"]
        commands += [
            b"\x17\1\0\0\0\0\1\0\0\0\0\0",
            b"\x1a\1\0\0\0",
            b"\x19\1\0\0\0",
            b"\x04one\0",
            b"\2minidb",
            b"\x1f",
        ]
        yield COMMANDS + _framed(commands)


def mysql(data):
    """The first byte says what the rest is."""
    kind, rest = data[:1], data[1:]
    if kind == LOGIN:
        with suppress(SqlError):
            decode_login(rest)
    elif kind == COMMANDS:
        assert _messages([rest]) == _messages([rest[at : at + 1] for at in range(len(rest))])
        _converse(rest)
    else:
        _converse(_framed([b"\3" + rest]))


def _framed(payloads):
    return b"".join(packet for payload in payloads for packet in packets(payload, 0))


def _messages(pieces):
    decoder, found = Decoder(limit=2**20), []
    with suppress(SqlError):
        for piece in pieces:
            decoder.feed(piece)
            found += iter(lambda: decoder.next_message(0), None)
    return found


class _Peer:
    """It has said all that it has to say, and reads nothing."""

    def __getattr__(self, name):
        return lambda *arguments, **options: None

    serve = ClientSocket.serve

    def receive(self):
        raise EOFError


class _Channel(Channel):
    def send(self, *sent):
        super().send(*sent)
        assert not [each for each in sent if isinstance(each, responses.Error) and "internal error" in each.message]


def _converse(stream):
    channel = _Channel(_Peer())
    channel.decoder.feed(_framed([b"\3" + SCHEMA]) + stream)
    with closing(Database(2**27)) as database, closing(MysqlSession(database, "ada")) as session:
        is_over = threading.Event()

        def cancel_each_second():
            while not is_over.wait(1):
                session.engine.cancel()

        threading.Thread(target=cancel_each_second).start()
        try:
            with suppress(EOFError, SqlError):
                Connection(channel, session, allows_several=True).serve()
        finally:
            is_over.set()
