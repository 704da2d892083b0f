"""The row executor's tuples go straight into messages. A client must get the same bytes as it does from columns."""

import pytest

from tests.kernel.executor.rows.edge_values import LITERALS


@pytest.mark.parametrize("binary", [False, True])
def test_both_executors_send_the_same_bytes(client, binary):
    def sent(executor):
        client.execute(f"SET enable_row_executor = {executor == 'row'}")
        assert client.execute("EXPLAIN SELECT * FROM t").fetchall()[-1] == (f"Executor: {executor}",)
        result = client.execute("SELECT * FROM t", binary=binary, prepare=False).pgresult
        return [result.get_value(row, 0) for row in range(result.ntuples)]

    client.execute("SET timezone = 'Asia/Kolkata'")
    for sql_type, texts in LITERALS.items():
        rows = ", ".join(f"('{text}')" for text in texts)
        client.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (x {sql_type}); INSERT INTO t VALUES (NULL), {rows}")
        assert sent("row") == sent("batch"), sql_type
