"""Without a password, only the operating-system user who started a server gets in."""

import os
import pwd
import socket
import sys
import threading
from contextlib import closing, contextmanager

import psycopg
import pymysql
import pytest

from minidb.kernel.server import access
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.connection import converse
from minidb.kernel.server.listener import LOOPBACK, Listener
from minidb.tools.mysql.protocol import open_port
from minidb.tools.proxy import Address, Proxy
from minidb.tools.server.server import Server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who owns a connection")
REFUSAL = "only the operating-system user who started"


@pytest.fixture
def as_nobody():
    """Runs `client()` in a process of the user `nobody`, and gives its result or its error as text."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to run a client as another user")

    def as_nobody(client):
        reading, writing = os.pipe()
        if not (child := os.fork()):  # a new interpreter might be in a folder that this user cannot read
            try:
                os.setuid(pwd.getpwnam("nobody").pw_uid)
                os.write(writing, str(client()).encode())
            except Exception as error:
                os.write(writing, str(error).encode())
            finally:
                os._exit(0)
        os.close(writing)
        os.waitpid(child, 0)
        with open(reading) as answer:
            return answer.read()

    return as_nobody


@contextmanager
def serving(listener):
    with closing(listener):
        threading.Thread(target=listener.serve_forever).start()
        yield listener


def ask(port, **options):
    with psycopg.connect(host="127.0.0.1", port=port, **{"user": "ada", "dbname": "minidb"} | options) as client:
        return client.execute("SELECT 42").fetchone()[0]


def ask_mysql(port, password=""):
    with pymysql.connect(host="127.0.0.1", port=port, user="root", password=password) as client:
        cursor = client.cursor()
        cursor.execute("SELECT 42")
        return cursor.fetchone()[0]


@contextmanager
def three_ports(database, password=None, proxy_password=None):
    server = Server(database, port=0, password=password)
    mysql_port = open_port(server, 0)
    with serving(server), serving(Proxy(0, Address("127.0.0.1", server.port), password=proxy_password)) as proxy:
        yield server.port, mysql_port, proxy.port


def test_another_user_is_refused_on_every_port(database, as_nobody):
    with three_ports(database) as (port, mysql_port, proxy_port):
        assert (ask(port), ask_mysql(mysql_port), ask(proxy_port)) == (42, 42, 42)
        for refusal in (
            as_nobody(lambda: ask(port)),
            as_nobody(lambda: ask(proxy_port)),
            as_nobody(lambda: ask(port, dbname="missing")),  # that error would list the databases
            as_nobody(lambda: ask(proxy_port, dbname="missing")),
        ):
            assert REFUSAL in refusal and "--password" in refusal
        assert as_nobody(lambda: ask_mysql(mysql_port)).startswith(f"(1045, '{REFUSAL}")


def test_a_password_lets_another_user_in(database, as_nobody):
    with three_ports(database, "secret") as (port, mysql_port, proxy_port):
        for client in (
            lambda: ask(port, password="secret"),
            lambda: ask_mysql(mysql_port, "secret"),
            lambda: ask(proxy_port, password="secret"),
        ):
            assert client() == 42
            assert as_nobody(client) == "42"


def test_the_proxy_can_have_a_password_of_its_own(database, as_nobody):
    with three_ports(database, proxy_password="secret") as (_, _, port):
        assert ask(port, password="secret") == 42
        assert as_nobody(lambda: ask(port, password="secret")) == "42"
        assert "authentication failed" in as_nobody(lambda: ask(port, password="wrong"))


def test_a_platform_that_cannot_tell_gets_a_password(database, monkeypatch):
    monkeypatch.setattr(access, "is_own_user", lambda connection: False)
    with serving(Server(database, port=0)) as server, Proxy(0, Address("127.0.0.1", server.port)) as proxy:
        assert proxy.password not in (None, server.password)
        assert ask(server.port, password=server.password) == 42
        with pytest.raises(psycopg.OperationalError, match="no password supplied"):
            ask(server.port)


def test_the_kernel_alone_then_asks_for_its_password_too(database, monkeypatch):
    monkeypatch.setattr(access, "is_own_user", lambda connection: False)
    authenticator, listener = access.Authenticator(), Listener()
    port = listener.listen(LOOPBACK, 0, lambda peer: converse(Channel(peer), database, authenticator, listener))
    with serving(listener):
        assert ask(port, password=authenticator.password) == 42
        with pytest.raises(psycopg.OperationalError, match="authentication failed"):
            ask(port, password=authenticator.password[:-1])


@pytest.mark.parametrize(
    ("host", "target"), [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), ("::1", "::1")]
)
def test_only_an_open_socket_has_an_owner(host, target):
    with socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        client = socket.create_connection((target, listener.getsockname()[1]))
        with closing(listener.accept()[0]) as connection:
            assert access.is_own_user(connection)
            client.close()
            assert not access.is_own_user(connection)
