"""Generated values of every type, stored in a table and read back in each way that there is."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minidb
from minidb.kernel.protocol.rows import to_cells
from minidb.kernel.protocol.writers import TextWriter
from minidb.kernel.types.names import BUILT_IN_TYPES
from tests.kernel.protocol.test_values import COLUMNS


def raw(connection, sql, form):
    result = connection.execute(sql, binary=form).pgresult
    return [result.get_value(row, 0) for row in range(result.ntuples)]


def copied_out(connection, form):
    with connection.cursor().copy(f"COPY t TO STDOUT (FORMAT {form})") as copy:
        return [bytes(piece) for piece in copy]


def copy_in(connection, form, pieces):
    with connection.cursor().copy(f"COPY t FROM STDIN (FORMAT {form})") as copy:
        copy.write(b"".join(pieces))


@pytest.mark.parametrize("sql_type", [each for each in BUILT_IN_TYPES if each.short_name in COLUMNS], ids=str)
def test_text_binary_and_local_results_are_equal(client, postgres, db, sql_type):
    name = sql_type.short_name
    for connection in client, postgres, db:
        connection.execute(f"SET timezone = 'UTC'; CREATE TABLE t (value {name})")

    @settings(max_examples=settings().max_examples // 20)
    @given(COLUMNS[name], st.sampled_from(["text", "csv", "binary"]))
    def check(values, form):
        texts = [text and text.decode() for text in to_cells(sql_type.column(values), TextWriter()).to_list()]
        rows = [["" if text == b"" else text] for text in texts]
        for connection in client, postgres, db:
            connection.execute("TRUNCATE t")
            connection.cursor().executemany(f"INSERT INTO t VALUES ({'?' if connection is db else '%s'})", rows)
        pieces = copied_out(client, form)
        assert pieces == copied_out(postgres, form)
        for connection in client, postgres:
            copy_in(connection, form, pieces)
        for code in False, True:
            assert raw(client, "TABLE t", code) == raw(postgres, "TABLE t", code)
        if name in ("xid", "tid"):  # psycopg makes no values of these
            return
        try:
            local = db.execute("TABLE t").fetchall() * 2
        except minidb.DataError:  # Python has no such date
            return
        for binary in False, True:
            assert comparable(client.execute("TABLE t", binary=binary).fetchall(), name) == comparable(local, name)

    check()


def comparable(rows, name):
    """A real that is read from its shortest text is the same only at its own precision."""
    return [repr(np.float32(value) if name == "float4" and value is not None else value) for (value,) in rows]
