"""COPY through a whole session. The formats' details are tested with the protocol."""

import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Client

EVERY_TYPE = """CREATE TABLE t (a boolean, b smallint, c integer, d bigint, e real, f double precision, g numeric(6, 2),
    h numeric, i text, j varchar(5), k char(3), l bytea, m date, n time, o timestamp, p interval)"""
ROWS = (
    b'yes, 1 ,-2,9223372036854775807,1.5,1e300,1.005,1.50,"a,""b""\n\tc",\xc3\xa9,x,\\x00ff00,'
    b"2024-02-29,12:34:56.5,2024-02-29T01:02:03,1 day 2 hours\n"
    b",,,,,,,,,,,,,,,\n"
    b'f,-32768,+7,0,NaN,-Infinity,-3,1e30,"","abcde  ","",a\\000,infinity,24:00,epoch,-1 mon\n'
)


class Pipe(Client):
    """A client whose STDIN and STDOUT are byte strings."""

    data = b""

    def copy_in(self, path, shape):
        return [self.data]

    def copy_out(self, path, shape, pieces):
        self.data = b"".join(pieces)


@pytest.fixture
def run():
    """Runs a statement with some input, and gives what COPY wrote."""
    database, pipe = Database(), Pipe()
    session = Session(database, pipe)

    def run(sql, data=b""):
        pipe.data = data
        for statement in session.parse(sql):
            session.execute(statement)
        session.commit_implicit()
        return pipe.data

    yield run
    session.close()
    database.close()


@pytest.mark.parametrize("options", ["", "CSV HEADER", "(FORMAT csv, FORCE_QUOTE *, NULL 'none', ENCODING 'LATIN1')"])
def test_every_type_goes_in_and_out_as_in_postgresql(run, postgres, options):
    postgres.execute(EVERY_TYPE)
    with postgres.cursor().copy("COPY t FROM STDIN CSV") as copy:
        copy.write(ROWS)
    with postgres.cursor().copy(f"COPY t TO STDOUT {options}") as copy:
        expected = b"".join(copy)
    run(f"{EVERY_TYPE}; COPY t FROM STDIN CSV", ROWS)
    assert run(f"COPY t TO STDOUT {options}") == expected


def test_columns_that_are_left_out_take_their_defaults(run):
    run("CREATE TABLE t (a integer DEFAULT 7, b text, c text); COPY t (c, b) FROM STDIN", b"x\t\\N\n")
    assert run("COPY t TO STDOUT") == b"7\t\\N\tx\n"
    assert run("COPY (SELECT a + 1 AS next, c FROM t) TO STDOUT (FORMAT csv, HEADER)") == b"next,c\n8,x\n"


@pytest.mark.parametrize(("last_line", "state"), [(b"x", "22P02"), (b"1\t2", "22P04"), (b"\\N", "23502")])
def test_a_late_fault_leaves_nothing_behind(run, last_line, state):
    run("CREATE TABLE t (a integer NOT NULL)")
    with pytest.raises(SqlError) as caught:
        run("COPY t FROM STDIN", b"1\n" * 40_000 + last_line)
    assert caught.value.state == state
    assert run("COPY t TO STDOUT") == b""
