"""Students who log in with their own passwords, on both ports."""

import subprocess

import psycopg
import pymysql
import pytest
from psycopg.errors import InsufficientPrivilege

WITH_PASSWORD = pytest.mark.parametrize("server_options", [{"password": "chalk"}])


def one(connection, sql):
    return connection.execute(sql).fetchone()[0]


def refused(connection, *statements):
    for sql in statements:
        with pytest.raises(InsufficientPrivilege):
            connection.execute(sql)


@WITH_PASSWORD
def test_each_student_has_a_schema_and_shares_the_course(log_in):
    ada, bob, teacher = log_in("ada"), log_in("bob"), log_in("teacher", "chalk")
    for student, answer in (ada, 1), (bob, 2):
        student.execute(f"CREATE TABLE homework (answer int); INSERT INTO homework VALUES ({answer})")
        assert one(student, "SELECT count(*) FROM course") == 1
    assert (one(ada, "TABLE homework"), one(bob, "TABLE homework"), one(teacher, "TABLE bob.homework")) == (1, 2, 2)
    refused(ada, "TABLE bob.homework", "DROP TABLE bob.homework", "DELETE FROM course", "CREATE TABLE public.t ()")


@WITH_PASSWORD
def test_a_password_opens_only_its_own_login(log_in, db):
    db.execute("CREATE DATABASE other")
    attempts = [("ada", "bob-secret"), ("ada", "chalk"), ("teacher", "ada-secret"), ("minidb", "ada-secret")]
    for user, password in attempts:
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            log_in(user, password)
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        log_in("ada", dbname="other")
    db.execute("ALTER ROLE ada NOLOGIN")
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        log_in("ada")
    db.execute("REVOKE CONNECT ON DATABASE minidb FROM PUBLIC")
    with pytest.raises(psycopg.OperationalError, match="permission denied"):
        log_in("bob")


def test_a_role_needs_its_password_on_a_server_that_has_none(log_in):
    assert one(log_in("ada"), "SELECT current_user") == "ada"
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        log_in("ada", "guess")


def test_a_role_changes_its_own_password_as_psql_does(log_in):
    ada = log_in("ada")
    verifier = ada.pgconn.encrypt_password(b"new", b"ada", b"scram-sha-256").decode()
    ada.execute(f"ALTER ROLE ada PASSWORD '{verifier}'")
    assert one(log_in("ada", "new"), "SELECT session_user") == "ada"
    refused(ada, "ALTER ROLE bob PASSWORD 'x'", "ALTER ROLE students PASSWORD 'x'")


def test_no_statement_takes_a_role_above_its_login(log_in):
    ada = log_in("ada")
    refused(ada, "SET ROLE minidb", "SET role = postgres", "SELECT set_config('role', 'bob', false)")
    refused(ada, "SET SESSION AUTHORIZATION minidb", "SET SESSION AUTHORIZATION students")
    for sql in "RESET ROLE", "SET ROLE NONE", "RESET SESSION AUTHORIZATION", "DISCARD ALL":
        ada.execute("SET ROLE students")
        ada.execute(sql)
        ada.execute("RESET ALL")
        assert one(ada, "SELECT current_user") == "ada"
        refused(ada, "DELETE FROM course")
    for options in "-c role=minidb", "-c session_authorization=minidb", "-c role_oid=0":
        with pytest.raises(psycopg.OperationalError):
            log_in("ada", options=options)


def test_what_only_the_administrator_may_do(log_in):
    ada = log_in("ada")
    refused(ada, "CREATE DATABASE own", "DROP DATABASE postgres", "CREATE ROLE friend", "VACUUM FULL", "VACUUM course")
    refused(ada, "SET max_query_memory = 0", "SET max_query_memory = '1TB'", "SET check_foreign_keys = off")
    ada.execute("SET max_query_memory = '8MB'; RESET max_query_memory")
    for options in "-c max_query_memory=0", "-c check_foreign_keys=off":
        with pytest.raises(psycopg.OperationalError, match="permission denied"):
            log_in("ada", options=options)


def test_a_session_follows_its_role_and_not_its_name(log_in, db):
    ada = log_in("ada")
    db.execute("ALTER ROLE ada RENAME TO first; ALTER ROLE bob RENAME TO ada; CREATE TABLE bob.own (a int)")
    db.execute("GRANT SELECT ON bob.own TO ada")
    ada.execute("RESET SESSION AUTHORIZATION")
    refused(ada, "TABLE bob.own")
    db.execute("GRANT SELECT ON course TO PUBLIC; DROP SCHEMA ada; DROP ROLE first")
    refused(ada, "TABLE public.course", "CREATE TEMP TABLE t ()")


@pytest.mark.parametrize("prepare", [False, True])
def test_a_cached_plan_does_not_outlive_a_revoke(log_in, db, prepare):
    ada = log_in("ada")
    for _ in range(4):
        ada.execute("SELECT title FROM course WHERE id = 1", prepare=prepare)
    db.execute("REVOKE students FROM ada")
    with pytest.raises(InsufficientPrivilege):
        ada.execute("SELECT title FROM course WHERE id = 1", prepare=prepare)


def test_an_error_shows_no_value_that_the_role_may_not_read(log_in, db):
    db.execute("""
        CREATE TABLE mark (id int PRIMARY KEY, secret text UNIQUE, points int CHECK (points > 0));
        CREATE TABLE appeal (secret text REFERENCES mark (secret) DEFERRABLE INITIALLY DEFERRED);
        INSERT INTO mark VALUES (1, 'hidden', 1); INSERT INTO appeal VALUES ('hidden');
        CREATE VIEW low AS SELECT points FROM mark WHERE points < 5 WITH CHECK OPTION;
        GRANT UPDATE (points), DELETE ON mark TO ada; GRANT ALL ON low, appeal TO ada""")
    ada = log_in("ada")

    def details():
        for sql in (
            "UPDATE mark SET points = 0",
            "UPDATE low SET points = 0",
            "UPDATE low SET points = 9",
            "DELETE FROM mark",
        ):
            with pytest.raises(psycopg.Error) as caught:
                ada.execute(sql)
            assert caught.value.sqlstate[:2] in ("23", "44")
            yield caught.value.diag.message_detail

    assert not any(details())
    db.execute("GRANT SELECT ON mark TO ada")
    assert all("hidden" in detail for detail in details())


def test_mysqls_port_takes_the_same_password_and_privileges(classroom, connect, db):
    db.execute("CREATE DATABASE other")
    teacher, ada = connect(user="teacher"), connect(user="ada", password="ada-secret")
    teacher.execute("CREATE TABLE other.t (a int)")
    for password in "", "bob-secret":
        with pytest.raises(pymysql.OperationalError, match="Access denied"):
            connect(user="ada", password=password)

    ada.execute("CREATE TABLE homework (id INT AUTO_INCREMENT PRIMARY KEY, answer VARCHAR(9))")
    ada.execute("INSERT INTO homework (answer) SELECT 'yes' FROM course")
    assert db.execute("TABLE ada.homework").fetchall() == [(1, "yes")]
    db.execute("GRANT INSERT ON course TO ada")
    for sql in [
        *("DELETE FROM course", "DROP TABLE minidb.course", "LOCK TABLES course WRITE", "USE other"),
        *(
            "REPLACE INTO course VALUES (1, 'x')",
            "INSERT INTO course VALUES (1, 'x') ON DUPLICATE KEY UPDATE title = 'y'",
        ),
        *("CREATE DATABASE own", "SET foreign_key_checks = 0", f"KILL {teacher.connection.thread_id()}"),
    ]:
        with pytest.raises(pymysql.OperationalError, match="1227"):
            ada.execute(sql)
    for sql in "SELECT * FROM other.t", "DROP TABLE other.t", "CREATE TABLE other.u (a int)", "SHOW TABLES FROM other":
        with pytest.raises(pymysql.Error, match="does not exist"):
            ada.execute(sql)


def test_psql_lists_roles_and_privileges(classroom, server, psql_program):
    address = f"host=127.0.0.1 port={server.port} user=ada password=ada-secret dbname=minidb"
    commands = [r"-c\du", r"-c\dp course", r"-c\dn+"]
    lines = subprocess.check_output([psql_program, address, "-XAt", *commands], text=True).splitlines()
    assert {"ada||{students}", "students|Cannot login|{}", "students=r/minidb||", "bob|bob||"} <= set(lines)
